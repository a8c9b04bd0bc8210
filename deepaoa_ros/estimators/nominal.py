"""What the estimators that trust the array's nominal geometry have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from deepaoa_ros.dsp.array import steering
from deepaoa_ros.dsp.frames import Covariance, FrontEnd
from deepaoa_ros.estimators.interface import Bearing
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.geo.angles import wrap

GRID = np.radians(np.arange(-180.0, 180.0))
# An element that is far too weak has an unknown phase too, and no one frame can show that. On real recordings
# with such a fault, bearings are 30 to 65 degrees out.
UNBALANCED_SIGMA = np.radians(45.0)
ALIAS_LIKENESS = 0.99


class NominalEstimator(ABC):
    """Conditions the covariances, lets a subclass find the sources, then adds the doubts that are the array's."""

    name: str

    def __init__(self, front_end: FrontEnd) -> None:
        self.positions = front_end.positions
        self.is_line = front_end.array.is_line
        self.grid_steering = steering(self.positions, GRID)
        self._alias_sigmas = self._find_aliases()

    @abstractmethod
    def find_sources(self, subspaces: Subspaces) -> tuple[np.ndarray, np.ndarray]:
        """Azimuths and their standard deviations, each (B, K), with NaN azimuths for sources that aren't there."""

    def estimate(self, frames: Sequence[Covariance]) -> list[tuple[Bearing, ...]]:
        subspaces = Subspaces.of_frames(frames)
        azimuths, sigmas = self.find_sources(subspaces)
        present = ~np.isnan(azimuths)
        azimuths = np.where(present, azimuths, 0.0)
        sigmas = np.maximum(sigmas, np.interp(azimuths, GRID, self._alias_sigmas))
        sigmas = np.maximum(sigmas, UNBALANCED_SIGMA * subspaces.unbalanced[:, None])
        snrs_db = 10 * np.log10(subspaces.snr[:, None] * self._shares(subspaces, azimuths, present))
        rows = np.stack([snrs_db, azimuths, sigmas, present], axis=-1).tolist()
        return [
            tuple(Bearing(azimuth, sigma, snr_db, self.is_line) for snr_db, azimuth, sigma, there in row if there)
            for row in (sorted(row, reverse=True) for row in rows)
        ]

    def _shares(self, subspaces: Subspaces, azimuths: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Each source's share of the signal power, by least squares: (B, K)."""
        waves = steering(self.positions, azimuths) * present[..., None]
        signal = subspaces.covariances - subspaces.eigenvalues[:, -1, None, None] * np.eye(len(self.positions))
        received = ((waves.conj() @ signal) * waves).sum(axis=-1).real
        overlap = abs(waves.conj() @ waves.swapaxes(1, 2)) ** 2 + 1e-3 * np.eye(azimuths.shape[1])
        power = np.maximum(np.linalg.solve(overlap, received[..., None])[..., 0], 1e-6 * subspaces.eigenvalues[:, :1])
        return power / power.sum(axis=1, keepdims=True)

    def _find_aliases(self) -> np.ndarray:
        """For each azimuth on the grid, the error to expect from other lobes that look the same to the array."""
        likeness = abs(self.grid_steering.conj() @ self.grid_steering.T) / len(self.positions)
        lobes = (likeness >= np.roll(likeness, 1, axis=1)) & (likeness >= np.roll(likeness, -1, axis=1))
        lobes &= likeness > ALIAS_LIKENESS
        if self.is_line:  # its mirror image is reported as such
            lobes &= np.cos(GRID) > -1e-9
        distances = wrap(GRID[:, None] - GRID)
        return np.sqrt((lobes * distances**2).sum(axis=1) / np.maximum(lobes.sum(axis=1), 1))
