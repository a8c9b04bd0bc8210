"""Angles in radians. An azimuth runs counter-clockwise from ahead; a bearing or heading, clockwise from north."""

import numpy as np
from numpy.typing import ArrayLike

GRID = np.radians(np.arange(-180.0, 180.0))  # the rows of a calibration's tables too, so part of its format


def wrap(angle: ArrayLike) -> np.ndarray:
    """The same direction, from -pi up to pi."""
    return (np.asarray(angle) + np.pi) % (2 * np.pi) - np.pi


def mirror(azimuth: ArrayLike) -> np.ndarray:
    """The direction that a line array can't tell from this one."""
    return wrap(np.pi - np.asarray(azimuth))


def fold_to_front(azimuth: ArrayLike) -> np.ndarray:
    """Whichever of an azimuth and its mirror image lies ahead."""
    return np.arcsin(np.sin(azimuth))


def to_compass(azimuth: ArrayLike, heading: ArrayLike) -> np.ndarray:
    """The bearing, clockwise from true north and from 0 up to 2 pi, of an azimuth on a mount with that heading."""
    return np.subtract(heading, azimuth) % (2 * np.pi)


def to_azimuth(bearing: ArrayLike, heading: ArrayLike) -> np.ndarray:
    return wrap(np.subtract(heading, bearing))


def swap_yaw_and_compass(angle: float) -> float:
    """ROS's yaw runs counter-clockwise from east. The conversion is its own inverse."""
    return np.pi / 2 - angle
