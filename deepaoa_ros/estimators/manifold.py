"""How an array responds to each azimuth, and the search over azimuths that estimators share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from deepaoa_ros.dsp.array import Array, nearest_spacing
from deepaoa_ros.geo.angles import fold_to_front, wrap
from deepaoa_ros.kernels.sources import find_dips, steering


@dataclass(frozen=True, eq=False)
class Manifold:
    respond: Callable[[np.ndarray], np.ndarray]  # azimuths (..., K) to responses (..., K, M) of mean power 1
    is_line: bool
    spacing: float  # between the nearest elements, in wavelengths
    is_circle: bool = False  # a turn by one element's place only renumbers the elements

    @classmethod
    def nominal(cls, positions: np.ndarray) -> Manifold:
        """Ideal elements at (M, 2), in wavelengths."""
        centred = positions - positions.mean(axis=0)
        is_line, radius = Array(tuple(map(tuple, centred.tolist()))).is_line, float(np.linalg.norm(centred[0]))
        is_circle = (
            not is_line
            and radius > 0
            and np.allclose(centred, Array.circle(len(centred), radius).positions_m, atol=1e-3)
        )
        return cls(partial(steering, centred), is_line, nearest_spacing(centred), is_circle)

    def fold(self, azimuths: np.ndarray) -> np.ndarray:
        """Each azimuth as it is reported: a line's are all in front."""
        return fold_to_front(azimuths) if self.is_line else wrap(azimuths)


@dataclass(frozen=True, eq=False)
class Dips:
    """The lowest minima of curves over azimuth, lowest first, each (..., K)."""

    azimuths: np.ndarray
    depths: np.ndarray
    curvatures: np.ndarray  # zero where a curve has too few


class Scan:
    """A manifold on a grid, which has a spare point at each end."""

    def __init__(self, manifold: Manifold, step_deg: int = 1) -> None:
        last_deg = 90 + step_deg if manifold.is_line else 180
        self.azimuths = np.radians(np.arange(-(90 if manifold.is_line else 180) - step_deg, last_deg + 1, step_deg))
        self.responses = manifold.respond(self.azimuths)
        self._manifold = manifold
        self._outers = np.ascontiguousarray(flatten(outer(self.responses)).T)

    def power(self, flattened: np.ndarray) -> np.ndarray:
        """a^H X a at each point of the grid, for flattened Hermitian matrices X: (..., M M) gives (..., grid)."""
        rows = flattened.reshape(-1, flattened.shape[-1])
        return (rows @ self._outers).reshape(*flattened.shape[:-1], -1)

    def dips(self, curves: np.ndarray, count: int) -> Dips:
        """Each is refined between the grid's points, as a parabola."""
        found = find_dips(curves.reshape(-1, curves.shape[-1]), self.azimuths, count)
        found = found.reshape(3, *curves.shape[:-1], count)
        return Dips(self._manifold.fold(found[0]), found[1], found[2])


def outer(vectors: np.ndarray) -> np.ndarray:
    return vectors[..., :, None] * vectors[..., None, :].conj()


def flatten(hermitian: np.ndarray) -> np.ndarray:
    """Hermitian matrices (..., M, M) as real rows. Real plus imaginary part loses nothing, and keeps inner products."""
    return (hermitian.real + hermitian.imag).reshape(*hermitian.shape[:-2], -1)
