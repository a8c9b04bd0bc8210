"""Which arrays a model or a calibration is good for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from deepaoa_ros.dsp.array import Array, nearest_spacing
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.estimators.manifold import Manifold

TOLERANCE = 0.01  # of the spacing


def shape_of(positions: np.ndarray) -> np.ndarray:
    """Positions about their middle, with the nearest two one apart."""
    return (positions - positions.mean(axis=0)) / nearest_spacing(positions)


def describe(positions: np.ndarray) -> str:
    shape = shape_of(positions)
    line = np.stack([np.zeros(len(shape)), (len(shape) - 1) / 2 - np.arange(len(shape))], axis=1)
    if np.allclose(shape, line, atol=TOLERANCE):
        return f"a line of {len(shape)}"
    return f"a circle of {len(shape)}" if Manifold.nominal(shape).is_circle else f"a custom array of {len(shape)}"


@dataclass(frozen=True)
class Coverage:
    """One shape of array, over a range of sizes."""

    shape: tuple[tuple[float, float], ...]
    spacings: tuple[float, float]  # least and greatest between the nearest elements, in wavelengths

    @classmethod
    def of(cls, positions: np.ndarray, spacings: tuple[float, float] | None = None) -> Coverage:
        """For elements at (M, 2) in wavelengths: by default, at that size alone."""
        shape = tuple((x, y) for x, y in shape_of(positions).round(6).tolist())
        return cls(shape, spacings or (round(nearest_spacing(positions), 6),) * 2)

    @classmethod
    def of_json(cls, content: dict[str, Any]) -> Coverage:
        low, high = map(float, content["spacings"])
        return cls(Array(tuple((float(x), float(y)) for x, y in content["shape"])).positions_m, (low, high))

    def positions(self, spacing: float) -> np.ndarray:
        return np.array(self.shape) * spacing

    def mismatch(self, front_end: FrontEnd) -> str | None:
        """The end of a sentence that says why a front end isn't covered, or None if it is."""
        positions, (low, high), own = front_end.positions, self.spacings, describe(np.array(self.shape))
        if len(positions) != len(self.shape) or not np.allclose(shape_of(positions), self.shape, atol=TOLERANCE):
            found = describe(positions)
            return f"is for {own}, and this is {found if found != own else 'another'}"
        if (1 - TOLERANCE) * low <= (spacing := nearest_spacing(positions)) <= (1 + TOLERANCE) * high:
            return None
        span = f"{low:.3g}" if low == high else f"{low:.3g} to {high:.3g}"
        return f"is for {own} with elements {span} wavelengths apart, and these are {spacing:.3g} apart"
