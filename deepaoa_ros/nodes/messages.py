"""The library's frames and measurements as ROS messages. `recordings.decoding` is the way back."""

import array
import math

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Quaternion
from sensor_msgs.msg import Imu, NavSatFix, NavSatStatus
from std_msgs.msg import Header

import deepaoa_ros.msg as msg
from deepaoa_ros.dsp.frames import Covariance, FrontEnd, IqFrame, Sweep, Tuning
from deepaoa_ros.geo.angles import swap_yaw_and_compass
from deepaoa_ros.geo.bearings import Measurement
from deepaoa_ros.geo.locator import Transmitter
from deepaoa_ros.geo.pose import Fix, Heading

MAP_FRAME = "map"


def header(stamp_ns: int, frame_id: str) -> Header:
    return Header(stamp=Time(sec=stamp_ns // 10**9, nanosec=stamp_ns % 10**9), frame_id=frame_id)


def duration(duration_ns: int) -> Duration:
    return Duration(sec=duration_ns // 10**9, nanosec=duration_ns % 10**9)


def floats(values: np.ndarray | None) -> "array.array[float]":
    """A float32[] field. Assigning an ndarray would check each number in Python."""
    if values is None:
        return array.array("f")
    return array.array(
        "f", values.astype(np.complex64 if np.iscomplexobj(values) else np.float32, copy=False).tobytes()
    )


def front_end_to_msg(front_end: FrontEnd) -> msg.FrontEnd:
    tuning = front_end.tuning or Tuning(math.nan, math.nan)
    return msg.FrontEnd(
        source=front_end.source,
        frequency=float(front_end.frequency_hz),
        bandwidth=float(front_end.bandwidth_hz),
        sample_rate=float(front_end.sample_rate_hz or math.nan),
        tuner_frequency=float(tuning.frequency_hz),
        tuner_sample_rate=float(tuning.sample_rate_hz),
        gain_db=math.nan if tuning.gain_db is None else float(tuning.gain_db),
        element_positions=[Point(x=x, y=y) for x, y in front_end.array.positions_m],
    )


def iq_to_msg(frame: IqFrame, frame_id: str) -> msg.IqFrame:
    return msg.IqFrame(
        header=header(frame.stamp_ns, frame_id),
        sequence=frame.sequence,
        front_end=front_end_to_msg(frame.front_end),
        samples=floats(frame.samples),
        independent_samples=float(frame.independent_samples),
        band_covariance=floats(frame.band_covariance),
        clipped=floats(frame.clipped),
    )


def covariance_to_msg(frame: Covariance, frame_id: str) -> msg.Covariance:
    return msg.Covariance(
        header=header(frame.stamp_ns, frame_id),
        sequence=frame.sequence,
        duration=duration(frame.duration_ns),
        front_end=front_end_to_msg(frame.front_end),
        windows=floats(frame.windows),
        independent_samples=float(frame.independent_samples),
        active=frame.active.tolist(),
        noise=floats(frame.noise.covariance if frame.noise else None),
        noise_samples=float(frame.noise.samples if frame.noise else 0),
        clipped=floats(frame.clipped),
    )


def measurement_to_msg(measurement: Measurement, frame_id: str) -> msg.BearingArray:
    return msg.BearingArray(
        header=header(measurement.stamp_ns, frame_id),
        duration=duration(measurement.duration_ns),
        frequency=float(measurement.frequency_hz),
        method=measurement.method,
        bearings=[
            msg.Bearing(
                azimuth=b.azimuth,
                variance=b.sigma**2,
                mirror_ambiguous=b.mirror_ambiguous,
                snr_db=b.snr_db,
                range=b.range_m,
                id=b.id,
            )
            for b in measurement.bearings
        ],
    )


def sweep_to_msg(sweep: Sweep, frame_id: str, source: str = "") -> msg.Sweep:
    unknown = dict.fromkeys(["sample_rate", "tuner_frequency", "tuner_sample_rate", "gain_db"], math.nan)
    return msg.Sweep(
        header=header(sweep.stamp_ns, frame_id),
        sequence=sweep.sequence,
        duration=duration(sweep.duration_ns),
        front_end=msg.FrontEnd(source=source, frequency=sweep.frequency_hz, bandwidth=sweep.bandwidth_hz, **unknown),
        times=floats(sweep.times_s),
        azimuths=floats(sweep.azimuths),
        power_db=floats(sweep.power_db),
        noise_db=sweep.noise_db,
    )


def fix_to_msg(fix: Fix, frame_id: str) -> NavSatFix:
    return NavSatFix(
        header=header(fix.stamp_ns, frame_id),
        status=NavSatStatus(status=NavSatStatus.STATUS_FIX, service=NavSatStatus.SERVICE_GPS),
        latitude=fix.latitude_deg,
        longitude=fix.longitude_deg,
        altitude=fix.altitude_m,
        position_covariance=np.diag([1.0, 1.0, 4.0]).ravel() * fix.sigma_m**2,
        position_covariance_type=NavSatFix.COVARIANCE_TYPE_APPROXIMATED,
    )


def heading_to_msg(heading: Heading, frame_id: str) -> Imu:
    """Its yaw is from true east. A covariance that starts with -1 marks a part as not measured."""
    message, yaw = Imu(header=header(heading.stamp_ns, frame_id)), swap_yaw_and_compass(heading.heading)
    message.orientation = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    message.orientation_covariance[::4] = 1.0, 1.0, heading.sigma**2
    message.angular_velocity_covariance[0] = message.linear_acceleration_covariance[0] = -1.0
    return message


def transmitters_to_msg(transmitters: list[Transmitter], stamp_ns: int) -> msg.TransmitterArray:
    return msg.TransmitterArray(
        header=header(stamp_ns, MAP_FRAME),
        transmitters=[
            msg.Transmitter(
                id=own.id,
                frequency=float(own.frequency_hz),
                latitude=own.position.latitude_deg,
                longitude=own.position.longitude_deg,
                position_covariance=own.position.covariance.ravel(),
                num_bearings=min(own.position.num_bearings, 2**32 - 1),
                last_heard=header(own.position.last_heard_ns, "").stamp,
            )
            for own in transmitters
        ],
    )
