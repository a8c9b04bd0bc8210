"""Power against azimuth, for display."""

import numpy as np

from deepaoa_ros.dsp.frames import Covariance
from deepaoa_ros.estimators.base import Estimator
from deepaoa_ros.geo.angles import GRID


def spectrum_db(frame: Covariance, estimator: Estimator) -> np.ndarray:
    """Capon's spectrum of a detected frame at each azimuth of GRID, relative to its peak."""
    subspaces = estimator.condition([frame])
    projections = abs(estimator.manifold.respond(GRID).conj() @ subspaces.eigenvectors[0]) ** 2
    inverse_power = projections @ (1 / subspaces.eigenvalues[0])
    return 10 * np.log10(inverse_power.min() / inverse_power)
