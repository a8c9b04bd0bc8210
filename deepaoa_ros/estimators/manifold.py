"""How an array responds to each azimuth, and the search over azimuths that estimators share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from deepaoa_ros.dsp.array import Array, nearest_spacing, steering
from deepaoa_ros.geo.angles import fold_to_front, wrap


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
    curvatures: np.ndarray
    present: np.ndarray  # false where a curve has too few


class Scan:
    """A manifold on a grid, which has a spare point at each end."""

    def __init__(self, manifold: Manifold, step_deg: int = 1) -> None:
        last_deg = 90 + step_deg if manifold.is_line else 180
        self.azimuths = np.radians(np.arange(-(90 if manifold.is_line else 180) - step_deg, last_deg + 1, step_deg))
        self.responses = manifold.respond(self.azimuths)
        self._manifold, self._step = manifold, np.radians(step_deg)
        self._outers = np.ascontiguousarray(flatten(outer(self.responses)).T)

    def power(self, flattened: np.ndarray) -> np.ndarray:
        """a^H X a at each point of the grid, for flattened Hermitian matrices X: (..., M M) gives (..., grid)."""
        rows = flattened.reshape(-1, flattened.shape[-1])
        return (rows @ self._outers.astype(rows.dtype, copy=False)).reshape(*flattened.shape[:-1], -1)

    def dips(self, curves: np.ndarray, count: int) -> Dips:
        """Each is refined between the grid's points, as a parabola."""
        inner = curves[..., 1:-1]
        candidates = np.where((inner <= curves[..., :-2]) & (inner < curves[..., 2:]), inner, np.inf)
        candidates = candidates.reshape(-1, inner.shape[-1])
        rows = np.arange(len(candidates))
        picks, present = np.empty((len(rows), count), int), np.empty((len(rows), count), bool)
        for order in range(count):  # cheaper than sorting
            picks[:, order] = pick = candidates.argmin(axis=1)
            present[:, order] = candidates[rows, pick] < np.inf
            candidates[rows, pick] = np.inf
        places = picks + rows[:, None] * curves.shape[-1]
        before, lowest, after = curves.reshape(-1)[places + np.arange(3)[:, None, None]]
        slopes = present * (after - before) / (2 * self._step)
        curvatures = np.maximum((after + before - 2 * lowest) / self._step**2, 1e-12)
        azimuths = self._manifold.fold(self.azimuths[picks + 1] - slopes / curvatures)
        found = azimuths, lowest - slopes**2 / (2 * curvatures), curvatures, present
        return Dips(*(part.reshape(*curves.shape[:-1], count) for part in found))


def outer(vectors: np.ndarray) -> np.ndarray:
    return vectors[..., :, None] * vectors[..., None, :].conj()


def flatten(hermitian: np.ndarray) -> np.ndarray:
    """Hermitian matrices (..., M, M) as real rows. Real plus imaginary part loses nothing, and keeps inner products."""
    return (hermitian.real + hermitian.imag).reshape(*hermitian.shape[:-2], -1)
