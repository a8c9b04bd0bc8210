"""What every array estimator takes and gives, and the work that they share."""

import math
from collections.abc import Sequence

import numpy as np

from deepaoa_ros.dsp.frames import Covariance, FrontEnd
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.manifold import Manifold, Scan
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.geo.angles import wrap
from deepaoa_ros.geo.bearings import Bearing
from deepaoa_ros.kernels.sources import power_shares

# An element that is far too weak has an unknown phase too, and no one frame can show that. On real recordings
# with such a fault, bearings are 30 to 65 degrees out.
UNBALANCED_SIGMA = math.radians(45.0)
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
        sigmas = np.maximum(sigmas, np.interp(azimuths, self.scan.azimuths, self._least_sigmas))
        shares = power_shares(subspaces.covariances, subspaces.eigenvalues, self.manifold.respond(azimuths))
        columns = shares, azimuths, sigmas, subspaces.snr, subspaces.unbalanced
        return [self._bearings(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]

    def _bearings(
        self, shares: list[float], azimuths: list[float], sigmas: list[float], snr: float, unbalanced: bool
    ) -> tuple[Bearing, ...]:
        least_sigma = UNBALANCED_SIGMA * unbalanced
        return tuple(
            Bearing(azimuth, max(sigma, least_sigma), 10 * math.log10(snr * share), self.manifold.is_line)
            for share, azimuth, sigma in sorted(zip(shares, azimuths, sigmas, strict=True), reverse=True)
            if share > FAINTEST_SHARE and math.isfinite(azimuth + sigma)
        )

    def _find_aliases(self) -> np.ndarray:
        """For each azimuth on the grid, the error to expect from other lobes that look the same to the array."""
        azimuths, responses = self.scan.azimuths, self.scan.responses
        likeness = abs(responses.conj() @ responses.T) / responses.shape[1]
        inner = likeness[:, 1:-1]
        lobes = (inner >= likeness[:, :-2]) & (inner >= likeness[:, 2:]) & (inner > ALIAS_LIKENESS)
        distances = wrap(azimuths[:, None] - azimuths[1:-1])
        return np.sqrt((lobes * distances**2).sum(axis=1) / np.maximum(lobes.sum(axis=1), 1))
