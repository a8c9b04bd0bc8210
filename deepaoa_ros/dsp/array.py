"""Array geometry, and how a plane wave looks to it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from deepaoa_ros.errors import InputError

SPEED_OF_LIGHT_M_S = 299_792_458.0
MAX_ELEMENTS = 16
PAPER_FREQUENCY_HZ = 868e6
PAPER_SPACING_M = 0.069
SAME_PLACE_M = 1e-4


def nearest_spacing(positions: np.ndarray) -> float:
    """The distance between the two nearest of elements at (M, 2)."""
    return float(np.linalg.norm(positions[:, None] - positions, axis=-1)[np.triu_indices(len(positions), 1)].min())


@dataclass(frozen=True)
class Array:
    """Where the elements stand, in channel order: (x ahead, y left) in metres."""

    positions_m: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        if not 2 <= len(self) <= MAX_ELEMENTS:
            raise InputError(f"An array has 2 to {MAX_ELEMENTS} elements, a channel each, and this has {len(self)}.")
        if len(set(self.positions_m)) < len(self) or not np.isfinite(self.positions_m).all():
            raise InputError("Each element of the array needs a finite position of its own.")
        offsets = np.subtract(self.positions_m, self.positions_m[0])
        if np.linalg.matrix_rank(offsets, tol=SAME_PLACE_M) < 2 and not self.is_line:
            raise InputError("A line array must lie from left to right, along y, so that azimuth 0 is its broadside.")

    @classmethod
    def line(cls, num_elements: int = 4, spacing_m: float = PAPER_SPACING_M) -> Array:
        """A uniform line, channel 0 on the left."""
        return cls(tuple((0.0, ((num_elements - 1) / 2 - m) * spacing_m) for m in range(num_elements)))

    @classmethod
    def circle(cls, num_elements: int, radius_m: float) -> Array:
        """A uniform circle, channel 0 ahead, numbered clockwise from above."""
        angles = (-2 * math.pi * m / num_elements for m in range(num_elements))
        return cls(tuple((radius_m * math.cos(angle), radius_m * math.sin(angle)) for angle in angles))

    def __len__(self) -> int:
        return len(self.positions_m)

    @cached_property
    def is_line(self) -> bool:
        """Whether front and back look the same."""
        return bool(np.ptp([x for x, _ in self.positions_m]) < SAME_PLACE_M)

    @cached_property
    def spacing_m(self) -> float | None:
        """The spacing of a uniform line with channel 0 on the left, or None for any other array."""
        steps = -np.diff([y for _, y in self.positions_m])
        return float(steps.mean()) if self.is_line and steps[0] > 0 and np.ptp(steps) < SAME_PLACE_M else None

    def in_wavelengths(self, frequency_hz: float) -> np.ndarray:
        """The positions, (M, 2)."""
        return np.array(self.positions_m) * frequency_hz / SPEED_OF_LIGHT_M_S


@dataclass(frozen=True)
class ArrayOptions:
    """What a person said about the array, which may be nothing."""

    kind: str | None = None
    spacing_m: float | None = None
    radius_m: float | None = None
    positions_m: str | None = None  # "x,y x,y ..."

    @classmethod
    def of_settings(cls, settings: Mapping[str, Any]) -> ArrayOptions:
        return cls(settings["array"], settings["spacing"], settings["radius"], settings["positions"])

    def resolve(self, num_elements: int, frequency_hz: float, recorded: Array | None = None) -> Array:
        """The array as described, else as recorded, else the paper's where that is a fair assumption."""
        array = self._described(num_elements) or recorded
        if array is None:
            if num_elements != 4 or abs(frequency_hz / PAPER_FREQUENCY_HZ - 1) > 0.02:
                raise InputError(
                    f"The default array is for 4 channels near 868 MHz and this input has {num_elements} at "
                    f"{frequency_hz / 1e6:g} MHz, so give array ula with a spacing, or array uca with a radius."
                )
            array = Array.line()
        if len(array) != num_elements:
            raise InputError(f"The array has {len(array)} elements, but the input has {num_elements} channels.")
        return array

    def _described(self, num_elements: int) -> Array | None:
        sizes = {"ula": self.spacing_m, "uca": self.radius_m, "custom": self.positions_m}
        given = [kind for kind, size in sizes.items() if size]
        if not given and not self.kind:
            return None
        if len(given) != 1 or (self.kind and given != [self.kind]):
            raise InputError("Give array ula with a spacing, uca with a radius, or custom with positions, in metres.")
        if self.spacing_m:
            return Array.line(num_elements, self.spacing_m)
        if self.radius_m:
            return Array.circle(num_elements, self.radius_m)
        try:
            pairs = (pair.split(",") for pair in str(self.positions_m).split())
            positions = tuple((float(x), float(y)) for x, y in pairs)
        except ValueError:
            raise InputError(f"Positions go as 'x,y x,y ...' in metres, not {self.positions_m!r}.") from None
        return Array(positions)
