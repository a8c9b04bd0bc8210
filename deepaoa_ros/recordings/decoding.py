"""From messages, whether rclpy's or a bag's, to the library's own types."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import Covariance, FrontEnd, IqFrame, Noise, Sweep, Tuning
from deepaoa_ros.geo.angles import swap_yaw_and_compass
from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.geo.locator import Transmitter
from deepaoa_ros.geo.pose import Fix, Heading
from deepaoa_ros.geo.triangulation import Position

UNSTATED_SIGMA_M = 3.0
UNSTATED_SIGMA = math.radians(3)


def nanoseconds(time: Any) -> int:
    return time.sec * 10**9 + time.nanosec


def front_end(message: Any) -> FrontEnd:
    tuning = Tuning(message.tuner_frequency, message.tuner_sample_rate, _known(message.gain_db))
    return FrontEnd(
        _array_at(tuple((point.x, point.y) for point in message.element_positions)),
        message.frequency,
        message.bandwidth,
        _known(message.sample_rate),
        tuning if _known(message.tuner_frequency) else None,
        message.source,
    )


def iq(message: Any) -> IqFrame:
    size = len(message.front_end.element_positions)
    return IqFrame(
        nanoseconds(message.header.stamp),
        message.sequence,
        front_end(message.front_end),
        _complex(message.samples, size, -1),
        message.independent_samples,
        _complex(message.band_covariance, size, size) if len(message.band_covariance) else None,
        np.frombuffer(message.clipped, np.float32) if len(message.clipped) else None,
    )


def covariance(message: Any) -> Covariance:
    size = len(message.front_end.element_positions)
    return Covariance(
        nanoseconds(message.header.stamp),
        message.sequence,
        nanoseconds(message.duration),
        front_end(message.front_end),
        _complex(message.windows, len(message.active), size, size),
        message.independent_samples,
        np.array(message.active, bool),
        Noise(_complex(message.noise, size, size), message.noise_samples) if len(message.noise) else None,
        np.frombuffer(message.clipped, np.float32) if len(message.clipped) else None,
    )


def measurement(message: Any) -> Measurement:
    """Less any bearing that is not a finite number."""
    bearings = tuple(
        Bearing(b.azimuth, math.sqrt(b.variance), b.snr_db, b.mirror_ambiguous, b.range, b.id)
        for b in message.bearings
        if math.isfinite(b.azimuth) and 0 <= b.variance < math.inf
    )
    stamp_ns, duration_ns = nanoseconds(message.header.stamp), nanoseconds(message.duration)
    return Measurement(stamp_ns, duration_ns, message.frequency, message.method, bearings)


def sweep(message: Any) -> Sweep:
    return Sweep(
        np.array(message.azimuths, float),
        np.array(message.power_db, float),
        np.array(message.times, float),
        nanoseconds(message.header.stamp),
        message.sequence,
        nanoseconds(message.duration),
        message.front_end.frequency,
        message.front_end.bandwidth,
        message.noise_db,
    )


def power_pattern(message: Any) -> tuple[np.ndarray, np.ndarray]:
    """A Spectrum's azimuths, and its power at each in dB."""
    power_db = np.array(message.power_db, float)
    return message.azimuth_min + message.azimuth_increment * np.arange(len(power_db)), power_db


def fix(message: Any) -> Fix | None:
    """From a NavSatFix, unless it has none."""
    place = message.latitude, message.longitude
    if message.status.status < 0 or not (any(place) and abs(place[0]) <= 90 and abs(place[1]) <= 360):
        return None
    variance = (message.position_covariance[0] + message.position_covariance[4]) / 2
    sigma_m = math.sqrt(variance) if variance > 0 else UNSTATED_SIGMA_M
    return Fix(nanoseconds(message.header.stamp), *place, sigma_m, message.altitude)


def heading(message: Any) -> Heading | None:
    """From an Imu, unless it has no orientation."""
    q, variance = message.orientation, message.orientation_covariance[8]
    east, north = q.w**2 + q.x**2 - q.y**2 - q.z**2, 2 * (q.w * q.z + q.x * q.y)
    if message.orientation_covariance[0] < 0 or not math.hypot(east, north) > 0.1:
        return None
    sigma = math.sqrt(variance) if variance > 0 else UNSTATED_SIGMA
    return Heading(nanoseconds(message.header.stamp), swap_yaw_and_compass(math.atan2(north, east)) % math.tau, sigma)


def transmitters(message: Any) -> list[Transmitter]:
    return [
        Transmitter(
            own.id,
            own.frequency,
            Position(
                own.latitude,
                own.longitude,
                np.reshape(own.position_covariance, (2, 2)),
                own.num_bearings,
                nanoseconds(own.last_heard),
            ),
        )
        for own in message.transmitters
    ]


_array_at = lru_cache(maxsize=16)(Array)


def _complex(field: Any, *shape: int) -> np.ndarray:
    return np.frombuffer(field, np.complex64).reshape(shape)


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value


# Each topic's type, and what reads it.
TOPICS: dict[str, tuple[str, Any]] = {
    "iq": ("deepaoa_ros/msg/IqFrame", iq),
    "covariance": ("deepaoa_ros/msg/Covariance", covariance),
    "yagi/sweep": ("deepaoa_ros/msg/Sweep", sweep),
    "yagi/bearings": ("deepaoa_ros/msg/BearingArray", measurement),
    "bearings": ("deepaoa_ros/msg/BearingArray", measurement),
    "labels": ("deepaoa_ros/msg/BearingArray", measurement),
    "fix": ("sensor_msgs/msg/NavSatFix", fix),
    "heading": ("sensor_msgs/msg/Imu", heading),
}


def split_topic(name: str, type_name: str) -> tuple[str, str] | None:
    """The station's namespace and the topic within it, if it is one of TOPICS."""
    for topic, (own_type, _) in TOPICS.items():
        if type_name == own_type and f"/{name}".endswith(f"/{topic}"):
            return name.removesuffix(topic).rstrip("/"), topic
    return None
