"""What every estimator takes and gives."""

from collections.abc import Sequence
from typing import Protocol

from deepaoa_ros.dsp.frames import Covariance
from deepaoa_ros.geo.bearings import Bearing


class Estimator(Protocol):
    """An estimator is made for one front end, and keeps nothing from frame to frame."""

    name: str

    def estimate(self, frames: Sequence[Covariance]) -> list[tuple[Bearing, ...]]:
        """The bearings in each detected frame, strongest first. Many frames at once cost less than one by one."""
