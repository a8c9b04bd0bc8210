"""The default estimator for a calibrated array."""

from dataclasses import replace

import numpy as np

from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.classical import MaximumLikelihood
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.geo.angles import wrap

STEP_DEG = 0.5
TAIL = 4.0  # a misfit's likelihood is Student's, since the size to expect of it is itself uncertain


class Calibrated(MaximumLikelihood):
    """Maximum likelihood on the measured response.

    A lone source's deviation is its posterior's spread about the answer, which allows for how well the response is
    known at each azimuth, and for other azimuths that look alike.
    """

    name = "calibrated"

    def __init__(self, front_end: FrontEnd, calibration: Calibration) -> None:
        super().__init__(front_end, replace(calibration, usual_sigma=0.0))
        last_deg = 90 if self.manifold.is_line else 180
        self._grid = np.radians(np.arange(-last_deg + STEP_DEG / 2, last_deg, STEP_DEG))
        self._responses = self.manifold.respond(self._grid).conj().T / len(front_end.array) ** 0.5
        self._misfits, self._stretch = calibration.at(self._grid, calibration.misfits), calibration.stretch

    def _sigmas(self, subspaces: Subspaces, azimuths: np.ndarray) -> np.ndarray:
        sigmas = self._spread(subspaces, azimuths) if azimuths.shape[1] == 1 else super()._sigmas(subspaces, azimuths)
        return np.minimum(self._stretch * sigmas, np.pi / 2)

    def _spread(self, subspaces: Subspaces, azimuths: np.ndarray) -> np.ndarray:
        freedom, ratios = len(self._responses) - 1, subspaces.eigenvalues[:, 0] / subspaces.eigenvalues[:, -1]
        sampling = freedom * ratios / np.maximum(ratios - 1, 1e-3) ** 2 / subspaces.samples
        expected = (self._misfits + sampling[:, None]) * TAIL / freedom
        found = np.maximum(1 - abs(subspaces.eigenvectors[..., 0] @ self._responses) ** 2, 0)
        weights = expected**TAIL / (found + expected) ** (TAIL + freedom)
        variances = (weights * wrap(self._grid - azimuths) ** 2).sum(axis=1) / weights.sum(axis=1)
        return np.sqrt(variances + np.radians(STEP_DEG) ** 2 / 12)[:, None]
