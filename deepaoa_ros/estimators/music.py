"""MUSIC (the paper's equations 7 to 10), refined between grid points, with error bars."""

import numpy as np

from deepaoa_ros.estimators.nominal import GRID, NominalEstimator
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.geo.angles import fold_to_front, wrap

RESIDUAL_ERROR = 0.03  # how far each element's response is off on a well-built array
UNKNOWN_NOISE_ERROR = 0.15  # how far correlated noise pulls it, at an SNR of 1, until the noise has been learned
# Most of what a reflection does to a small array looks like a turn, and only the rest shows as misfit.
MISFIT_FACTOR = 8.0
MAX_SIGMA = np.radians(60.0)
STEP = GRID[1] - GRID[0]


class Music(NominalEstimator):
    """Works on any array. It counts sources from the eigenvalues."""

    name = "music"

    def find_sources(self, subspaces: Subspaces, counts: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        counts = subspaces.count_sources() if counts is None else counts
        num_elements = len(self.positions)
        is_signal = np.arange(num_elements) < counts[:, None]
        projections = abs(self.grid_steering.conj() @ subspaces.eigenvectors) ** 2  # (B, grid, M)
        null = (projections @ ~is_signal[..., None])[..., 0]

        before, after = np.roll(null, 1, axis=1), np.roll(null, -1, axis=1)
        dips = (null <= before) & (null < after)
        if self.is_line:
            dips &= np.cos(GRID) > -1e-9
        picks = np.argsort(np.where(dips, null, np.inf), axis=1)[:, : counts.max()]
        rows = np.arange(len(null))[:, None]
        present = dips[rows, picks] & is_signal[:, : counts.max()]

        # Near a dip the null spectrum is a parabola.
        slope = (after - before)[rows, picks] / (2 * STEP)
        curvature = np.maximum((after + before - 2 * null)[rows, picks] / STEP**2, 1e-9)
        azimuths = GRID[picks] - slope / curvature
        depth = np.maximum(null[rows, picks] - slope**2 / (2 * curvature), 0)

        # Sampling error (Stoica and Nehorai, 1989) and errors in the elements' responses share one denominator.
        ratios = subspaces.eigenvalues / subspaces.eigenvalues[:, -1:]
        weights = is_signal * ratios / np.maximum(ratios - 1, 1e-3) ** 2 / subspaces.samples[:, None]
        sampling = (projections[rows, picks] @ weights[..., None])[..., 0]
        misfit = MISFIT_FACTOR * depth / (num_elements - counts[:, None] - 0.5)
        noise = ~subspaces.noise_known * (UNKNOWN_NOISE_ERROR / subspaces.snr) ** 2
        sigmas = np.sqrt((sampling + misfit + noise[:, None] + RESIDUAL_ERROR**2) / curvature)

        azimuths = fold_to_front(azimuths) if self.is_line else wrap(azimuths)
        return np.where(present, azimuths, np.nan), np.minimum(sigmas, MAX_SIGMA)
