"""The network's input and output. Training and live inference share this module.

The covariance is first turned until its strongest direction is ahead, and the network gives each source's offset from
there, so it need not learn each direction separately. It is also shown MUSIC's answers for one, two and three sources.
It keeps them where the scene is clean, and so is as precise; among reflections it overrules them.

Offsets are in azimuth or, for a line, which sees nothing else, in the azimuth's sine.
"""

import numpy as np

from deepaoa_ros.estimators.manifold import Dips, Manifold, Scan, flatten, outer
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.geo.angles import wrap

MAX_SOURCES = 3
# There is a slot for the one source of one, for each of two, and for each of three. The input starts with MUSIC's
# offset in each slot. The output is a logit for each count, each slot's offset, and its log standard deviation.
SLOT_COUNTS = np.array([1, 2, 2, 3, 3, 3])
SLOT_ORDERS = np.array([0, 0, 1, 0, 1, 2])
NUM_SLOTS = len(SLOT_COUNTS)
NUM_OUTPUTS = MAX_SOURCES + 2 * NUM_SLOTS
SCAN_STEP_DEG = 2
DOUBT = 1.4  # a further source must be four times as likely as not: one split in two is worse than two merged


class Codec:
    """Covariances to features, and outputs to bearings, for one array."""

    def __init__(self, manifold: Manifold) -> None:
        self._manifold, self._scan = manifold, Scan(manifold, SCAN_STEP_DEG)
        self._num_elements = self._scan.responses.shape[1]
        self._most = min(MAX_SOURCES, self._num_elements - 1)

    def coordinates(self, azimuths: np.ndarray) -> np.ndarray:
        return np.sin(azimuths) if self._manifold.is_line else azimuths

    def encode(self, subspaces: Subspaces) -> tuple[np.ndarray, np.ndarray]:
        """Features (B, F), and the coordinate (B,) that was turned to the front."""
        size, num_elements = len(subspaces.samples), self._num_elements
        vectors = subspaces.eigenvectors[..., : self._most].swapaxes(1, 2).astype(np.complex64)
        nulls = num_elements - self._scan.power(flatten(outer(vectors)).cumsum(axis=1))
        dips = self._scan.dips(nulls, MAX_SOURCES)
        strongest = dips.azimuths[:, 0, 0]
        centres = self.coordinates(strongest)

        ahead = self._manifold.respond(strongest).astype(np.complex64)
        vectors *= (ahead.conj() * np.float32(num_elements**0.5) / (abs(ahead) + 1e-9))[:, None]
        if self._manifold.is_circle:
            steps = np.rint(-strongest * num_elements / (2 * np.pi)).astype(int)
            vectors = np.take_along_axis(vectors, (steps[:, None, None] + np.arange(num_elements)) % num_elements, 2)
            place = strongest * num_elements / np.pi + 2 * steps
            where = [place, np.cos(np.pi * place)]
        else:
            where = [np.sin(strongest), np.cos(strongest)]
        # A projector doesn't depend on its eigenvector's arbitrary phase.
        projectors = flatten(outer(vectors))
        misfit = projectors[:, 0] - flatten(outer(abs(ahead)))  # zero for a plane wave on a perfect array
        # Under these floors, whatever there is to see is sampling error.
        scatter = (0.3 / np.sqrt(subspaces.samples))[:, None]
        excess = subspaces.eigenvalues[:, : self._most] / subspaces.eigenvalues[:, -1:] - 1 + scatter
        misfit_floor = 1e-3 + scatter / np.sqrt(excess[:, :1])
        misfit_size = np.sqrt((misfit**2).sum(axis=1, keepdims=True)) / num_elements + misfit_floor
        shares = excess[:, 1:] / excess[:, :1]

        scalars = [np.full(size, 10 * self._manifold.spacing - 3), np.log(subspaces.samples / 4096) / 2]
        columns = [
            *self._music_columns(dips, centres),
            projectors.reshape(size, -1),
            (projectors[:, 1:2] * np.sqrt(shares[:, :1, None])).reshape(size, -1),
            misfit / misfit_size,
            np.log(misfit_size) / 2 + 1,
            np.log(excess) / 4,
            np.log(shares) / 3 + 1,
            np.stack([*where, *scalars, subspaces.noise_known], axis=1),
        ]
        return np.concatenate(columns, axis=1, dtype=np.float32), centres

    def _music_columns(self, dips: Dips, centres: np.ndarray) -> list[np.ndarray]:
        """Each slot's offset, ascending within its count, and how deep and sharp its null is."""
        slots = (slice(None), np.minimum(SLOT_COUNTS, self._most) - 1, SLOT_ORDERS)
        present = dips.present[slots]
        offsets = present * wrap(self.coordinates(dips.azimuths[slots]) - centres[:, None])
        order = np.arange(len(offsets))[:, None], (offsets + 10 * SLOT_COUNTS).argsort(axis=1)
        depths = present * (np.log(np.maximum(dips.depths[slots], 0) + 1e-5) / 4 + 1)
        sharpness = present * np.log(dips.curvatures[slots] + 1e-3) / 3
        return [offsets[order], depths[order], sharpness[order], present[order]]

    def decode(self, outputs: np.ndarray, centres: np.ndarray, least_sigma: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """Azimuths and standard deviations for the likeliest count, each (B, 3). Absent sources' azimuths are NaN."""
        counts = (outputs[:, : self._most] - DOUBT * np.arange(self._most)).argmax(axis=1)[:, None] + 1
        rows, order = np.arange(len(outputs))[:, None], np.arange(MAX_SOURCES)
        columns = MAX_SOURCES + counts * (counts - 1) // 2 + order
        found = centres[:, None] + outputs[rows, columns]
        sigmas = np.maximum(np.exp(outputs[rows, columns + NUM_SLOTS]), least_sigma)
        if self._manifold.is_line:
            # The arcsine is lopsided, so take the wider side of the two-deviation interval.
            reach = np.array([-2, 0, 2])[:, None, None] * sigmas
            low, found, high = np.arcsin(np.clip(np.clip(found, -1, 1) + reach, -1, 1))
            sigmas = np.maximum(found - low, high - found) / 2
        return np.where(order < counts, wrap(found), np.nan), np.minimum(sigmas, np.pi / 2)
