"""Directions, estimated or true."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Bearing:
    """One transmitter's azimuth and its standard deviation, in radians."""

    azimuth: float
    sigma: float
    snr_db: float = math.nan
    mirror_ambiguous: bool = False
    range_m: float = math.nan
    id: str = ""


@dataclass(frozen=True)
class Measurement:
    """The bearings that hold on one channel for one span of time, strongest first. A NaN frequency is any channel."""

    stamp_ns: int
    duration_ns: int
    frequency_hz: float
    method: str
    bearings: tuple[Bearing, ...]

    @property
    def middle_ns(self) -> int:
        return self.stamp_ns + self.duration_ns // 2
