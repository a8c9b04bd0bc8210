"""Power against azimuth, for display."""

import numpy as np

from deepaoa_ros.dsp.array import steering
from deepaoa_ros.dsp.frames import Covariance
from deepaoa_ros.estimators.subspace import Subspaces

GRID = np.radians(np.arange(-180.0, 180.0))


def spectrum_db(frame: Covariance) -> np.ndarray:
    """Capon's spectrum of a detected frame at each azimuth of GRID, relative to its peak."""
    subspaces = Subspaces.of_frames([frame])
    projections = abs(steering(frame.front_end.positions, GRID).conj() @ subspaces.eigenvectors[0]) ** 2
    inverse_power = projections @ (1 / subspaces.eigenvalues[0])
    return 10 * np.log10(inverse_power.min() / inverse_power)
