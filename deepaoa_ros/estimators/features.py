"""The network's input and output, for a uniform line. Training and live inference share this module.

A line sees only the sine of the azimuth, and a change of sine multiplies each element by a phase. So the covariance
is first turned until its strongest direction is ahead, and the network gives each source's offset from there. It
need not learn each direction separately, and a clean lone source comes out as precisely as by a classical method.
"""

import numpy as np

from deepaoa_ros.estimators.subspace import Subspaces

MAX_SOURCES = 3
# The output is a logit for each count, then for one, two and three sources in turn their offsets in sine,
# then the logarithms of those offsets' standard deviations.
NUM_SLOTS = MAX_SOURCES * (MAX_SOURCES + 1) // 2
NUM_OUTPUTS = MAX_SOURCES + 2 * NUM_SLOTS
DOUBT = 0.7  # a further source must be twice as likely as not: one split in two is worse than two merged


def slots(count: int) -> slice:
    """Where the answers for this number of sources lie among the offsets, and among the deviations."""
    return slice(count * (count - 1) // 2, count * (count + 1) // 2)


def encode(subspaces: Subspaces, spacings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features (B, F), and the sine (B,) that was turned to the front. `spacings` (B,) are in wavelengths."""
    vectors = subspaces.eigenvectors[..., :MAX_SOURCES].swapaxes(1, 2).astype(np.complex64)
    size, num_elements = len(vectors), vectors.shape[2]
    # Weighting each pair of neighbours by a parabola makes this the least-squares phase slope.
    pairs = np.arange(1, num_elements)
    steps = (vectors[:, 0, :-1] * vectors[:, 0, 1:].conj()) @ (pairs * (num_elements - pairs)).astype(np.complex64)
    slopes = np.angle(steps)
    vectors *= np.exp(1j * slopes[:, None, None] * np.arange(num_elements, dtype=np.float32))

    # A projector doesn't depend on its eigenvector's arbitrary phase. It is Hermitian, so real plus imaginary
    # part loses nothing.
    projectors = num_elements * vectors[..., :, None] * vectors[..., None, :].conj()
    projectors = (projectors.real + projectors.imag).reshape(size, MAX_SOURCES, -1)
    misfit = projectors[:, 0] - 1  # zero for a plane wave on a perfect array
    misfit_size = np.sqrt((misfit**2).mean(axis=1, keepdims=True)) + 1e-3

    values = subspaces.eigenvalues
    excess = values[:, :-1] / values[:, -1:] - 1 + 1e-3
    shares = excess[:, 1:] / excess[:, :1]
    sines = slopes / (2 * np.pi * spacings)
    scalars = [sines, 10 * spacings - 3, np.log(subspaces.samples / 4096) / 2, subspaces.noise_known]
    columns = [
        projectors.reshape(size, -1),
        projectors[:, 1] * np.sqrt(shares[:, :1]),
        misfit / misfit_size,
        np.log(misfit_size) / 2 + 1,
        np.log(excess) / 4,
        np.log(shares) / 3 + 1,
        np.stack(scalars, axis=1),
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32), sines


def decode(outputs: np.ndarray, sines: np.ndarray, least_sigma: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Azimuths and standard deviations for the likeliest count, each (B, 3). Absent sources' azimuths are NaN."""
    counts = (outputs[:, :MAX_SOURCES] - DOUBT * np.arange(MAX_SOURCES)).argmax(axis=1)[:, None] + 1
    rows, order = np.arange(len(outputs))[:, None], np.arange(MAX_SOURCES)
    columns = MAX_SOURCES + counts * (counts - 1) // 2 + order
    found = np.clip(sines[:, None] + outputs[rows, columns], -1, 1)
    reach = 2 * np.maximum(np.exp(outputs[rows, columns + NUM_SLOTS]), least_sigma)
    azimuths = np.arcsin(found)
    # The arcsine is lopsided, so take the wider side of the two-deviation interval.
    low, high = np.arcsin(np.maximum(found - reach, -1)), np.arcsin(np.minimum(found + reach, 1))
    return np.where(order < counts, azimuths, np.nan), np.maximum(azimuths - low, high - azimuths) / 2
