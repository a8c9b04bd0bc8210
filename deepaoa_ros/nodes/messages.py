"""The library's frames and measurements as ROS messages, and back."""

import array
import math
from functools import lru_cache

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point
from std_msgs.msg import Header

import deepaoa_ros.msg as msg
from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import Covariance, FrontEnd, IqFrame, Noise, Tuning
from deepaoa_ros.pipeline import Measurement


def nanoseconds(time: Time | Duration) -> int:
    return time.sec * 10**9 + time.nanosec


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
                range=math.nan,
            )
            for b in measurement.bearings
        ],
    )


def front_end_from_msg(message: msg.FrontEnd) -> FrontEnd:
    tuning = Tuning(message.tuner_frequency, message.tuner_sample_rate, _known(message.gain_db))
    return FrontEnd(
        _array_at(tuple((point.x, point.y) for point in message.element_positions)),
        message.frequency,
        message.bandwidth,
        _known(message.sample_rate),
        tuning if _known(message.tuner_frequency) else None,
        message.source,
    )


def iq_from_msg(message: msg.IqFrame) -> IqFrame:
    front_end = front_end_from_msg(message.front_end)
    size = len(front_end.array)
    return IqFrame(
        nanoseconds(message.header.stamp),
        message.sequence,
        front_end,
        _complex(message.samples, size, -1),
        message.independent_samples,
        _complex(message.band_covariance, size, size) if len(message.band_covariance) else None,
        np.frombuffer(message.clipped, np.float32) if len(message.clipped) else None,
    )


def covariance_from_msg(message: msg.Covariance) -> Covariance:
    front_end = front_end_from_msg(message.front_end)
    size = len(front_end.array)
    return Covariance(
        nanoseconds(message.header.stamp),
        message.sequence,
        nanoseconds(message.duration),
        front_end,
        _complex(message.windows, len(message.active), size, size),
        message.independent_samples,
        np.array(message.active, bool),
        Noise(_complex(message.noise, size, size), message.noise_samples) if len(message.noise) else None,
        np.frombuffer(message.clipped, np.float32) if len(message.clipped) else None,
    )


_array_at = lru_cache(maxsize=16)(Array)


def _complex(field: "array.array[float]", *shape: int) -> np.ndarray:
    return np.frombuffer(field, np.complex64).reshape(shape)


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value
