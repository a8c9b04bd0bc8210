"""The network's input and output. Training and live inference share this module.

The covariance is first turned until its strongest direction is ahead, and the network gives each source's offset from
there, so it need not learn each direction separately. It is also shown MUSIC's answers for one, two and three sources.
It keeps them where the scene is clean, and so is as precise; among reflections it overrules them.

Offsets are in azimuth or, for a line, which sees nothing else, in the azimuth's sine.
"""

import numpy as np

from deepaoa_ros.estimators.manifold import Manifold, Scan
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.kernels import features

# The input starts with MUSIC's offset in each slot. The output is a logit for each count, each slot's offset, and its
# log standard deviation.
MAX_SOURCES, NUM_SLOTS = int(features.SLOT_COUNTS.max()), len(features.SLOT_COUNTS)
NUM_OUTPUTS = MAX_SOURCES + 2 * NUM_SLOTS
SCAN_STEP_DEG = 2


class Codec:
    """Covariances to features, and outputs to bearings, for one array."""

    def __init__(self, manifold: Manifold) -> None:
        self._manifold, self._scan = manifold, Scan(manifold, SCAN_STEP_DEG)
        self._most = min(MAX_SOURCES, self._scan.responses.shape[1] - 1)

    def coordinates(self, azimuths: np.ndarray) -> np.ndarray:
        return np.sin(azimuths) if self._manifold.is_line else azimuths

    def encode(self, subspaces: Subspaces) -> tuple[np.ndarray, np.ndarray]:
        """Features (B, F), and the coordinate (B,) that was turned to the front."""
        nulls = features.music_nulls(subspaces.eigenvectors, self._scan.responses, self._most)
        dips = self._scan.dips(nulls, MAX_SOURCES)
        strongest = dips.azimuths[:, 0, 0]
        ahead = self._manifold.respond(strongest)
        return features.encode(subspaces, dips, ahead, self._manifold), self.coordinates(strongest)

    def decode(self, outputs: np.ndarray, centres: np.ndarray, least_sigma: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """Azimuths and standard deviations for the likeliest count, each (B, 3). Absent sources' azimuths are NaN."""
        decoded = features.decode(outputs, centres, self._most, self._manifold.is_line, least_sigma)
        return decoded[0], decoded[1]
