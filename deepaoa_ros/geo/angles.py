"""Azimuths in radians: 0 straight ahead (+x), positive counter-clockwise."""

import numpy as np
from numpy.typing import ArrayLike


def wrap(angle: ArrayLike) -> np.ndarray:
    """The same direction, from -pi up to pi."""
    return (np.asarray(angle) + np.pi) % (2 * np.pi) - np.pi


def mirror(azimuth: ArrayLike) -> np.ndarray:
    """The direction that a line array can't tell from this one."""
    return wrap(np.pi - np.asarray(azimuth))


def fold_to_front(azimuth: ArrayLike) -> np.ndarray:
    """Whichever of an azimuth and its mirror image lies ahead."""
    return np.arcsin(np.sin(azimuth))
