"""What every array estimator takes and gives, and the work that they share."""

from collections.abc import Sequence

import numpy as np

from deepaoa_ros.dsp.frames import Covariance, FrontEnd
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.manifold import Manifold, Scan
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.geo.angles import wrap
from deepaoa_ros.geo.bearings import Bearing

# An element that is far too weak has an unknown phase too, and no one frame can show that. On real recordings
# with such a fault, bearings are 30 to 65 degrees out.
UNBALANCED_SIGMA = np.radians(45.0)
ALIAS_LIKENESS = 0.99
FAINTEST_SHARE = 10 ** (-25 / 10)  # below this, a second source is the first one's distortion or a neighbour's skirts


class Estimator:
    """Conditions the covariances, lets a subclass find the sources, then adds the doubts that are the array's.

    An estimator is made for one front end, and keeps nothing from frame to frame.
    """

    name: str

    def __init__(self, front_end: FrontEnd, calibration: Calibration | None = None) -> None:
        self.manifold = calibration.manifold(front_end) if calibration else Manifold.nominal(front_end.positions)
        self.scan, self._whitener = Scan(self.manifold), calibration.whitener if calibration else None
        self._least_sigmas = self._find_aliases()
        if calibration:
            unknown = calibration.at(self.scan.azimuths, calibration.least_sigmas.clip(calibration.usual_sigma))
            self._least_sigmas = np.maximum(self._least_sigmas, unknown)

    def condition(self, frames: Sequence[Covariance]) -> Subspaces:
        return Subspaces.of_frames(frames, self._whitener)

    def find_sources(self, subspaces: Subspaces) -> tuple[np.ndarray, np.ndarray]:
        """Azimuths and their standard deviations, each (B, K), with NaN azimuths for sources that aren't there."""
        raise NotImplementedError

    def _find(self, frames: Sequence[Covariance], subspaces: Subspaces) -> tuple[np.ndarray, np.ndarray]:
        """For a subclass that needs more of the frames than their subspaces."""
        return self.find_sources(subspaces)

    def estimate(self, frames: Sequence[Covariance]) -> list[tuple[Bearing, ...]]:
        """The bearings in each detected frame, strongest first. Many frames at once cost less than one by one."""
        subspaces = self.condition(frames)
        azimuths, sigmas = self._find(frames, subspaces)
        present = ~np.isnan(azimuths)
        azimuths = np.where(present, azimuths, 0.0)
        sigmas = np.maximum(sigmas, np.interp(azimuths, self.scan.azimuths, self._least_sigmas))
        sigmas = np.maximum(sigmas, UNBALANCED_SIGMA * subspaces.unbalanced[:, None])
        shares = self._shares(subspaces, azimuths, present)
        present &= shares > FAINTEST_SHARE
        snrs_db = 10 * np.log10(subspaces.snr[:, None] * shares)
        rows, is_line = np.stack([snrs_db, azimuths, sigmas, present], axis=-1).tolist(), self.manifold.is_line
        return [
            tuple(Bearing(azimuth, sigma, snr_db, is_line) for snr_db, azimuth, sigma, there in row if there)
            for row in (sorted(row, reverse=True) for row in rows)
        ]

    def _shares(self, subspaces: Subspaces, azimuths: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Each source's share of the signal power, by least squares: (B, K)."""
        waves = self.manifold.respond(azimuths) * present[..., None]
        signal = subspaces.covariances - subspaces.eigenvalues[:, -1, None, None] * np.eye(waves.shape[2])
        received = ((waves.conj() @ signal) * waves).sum(axis=-1).real
        overlap = abs(waves.conj() @ waves.swapaxes(1, 2)) ** 2 + 1e-3 * np.eye(azimuths.shape[1])
        power = np.maximum(np.linalg.solve(overlap, received[..., None])[..., 0], 1e-6 * subspaces.eigenvalues[:, :1])
        return power / power.sum(axis=1, keepdims=True)

    def _find_aliases(self) -> np.ndarray:
        """For each azimuth on the grid, the error to expect from other lobes that look the same to the array."""
        azimuths, responses = self.scan.azimuths, self.scan.responses
        likeness = abs(responses.conj() @ responses.T) / responses.shape[1]
        inner = likeness[:, 1:-1]
        lobes = (inner >= likeness[:, :-2]) & (inner >= likeness[:, 2:]) & (inner > ALIAS_LIKENESS)
        distances = wrap(azimuths[:, None] - azimuths[1:-1])
        return np.sqrt((lobes * distances**2).sum(axis=1) / np.maximum(lobes.sum(axis=1), 1))
