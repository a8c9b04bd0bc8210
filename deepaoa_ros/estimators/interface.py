"""What every estimator takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from deepaoa_ros.dsp.frames import Covariance


@dataclass(frozen=True)
class Bearing:
    """One transmitter's direction and its standard deviation, in radians."""

    azimuth: float
    sigma: float
    snr_db: float
    mirror_ambiguous: bool = False


class Estimator(Protocol):
    """An estimator is made for one front end, and keeps nothing from frame to frame."""

    name: str

    def estimate(self, frames: Sequence[Covariance]) -> list[tuple[Bearing, ...]]:
        """The bearings in each detected frame, strongest first. Many frames at once cost less than one by one."""
