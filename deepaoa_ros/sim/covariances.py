"""The fast simulator: sample covariances drawn directly, a batch of B at a time, with no samples in between."""

import numpy as np
from numpy.typing import ArrayLike

from deepaoa_ros.dsp.covariance import adjoint
from deepaoa_ros.estimators.manifold import Manifold
from deepaoa_ros.sim.faults import per_element
from deepaoa_ros.sim.waveforms import complex_normal

NUM_REFLECTIONS = 3


def draw_azimuths(rng: np.random.Generator, counts: np.ndarray, limit: float, separation: ArrayLike) -> np.ndarray:
    """So many azimuths a row, ascending, within the limit and no closer than `separation`: (B, K), then NaN."""
    order = np.arange(counts.max())
    free = 2 * limit - (counts[:, None] - 1) * per_element(separation)
    places = np.where(order < counts[:, None], rng.random((len(counts), len(order))), np.nan)
    return np.sort(places, axis=1) * free + order * per_element(separation) - limit


def draw_signatures(
    rng: np.random.Generator, manifold: Manifold, azimuths: np.ndarray, reflections_db: ArrayLike = -np.inf
) -> np.ndarray:
    """What each source looks like to an array, as (B, K, M); zero where the azimuth is NaN.

    Each has three coherent reflections from any direction, together `reflections_db` relative to its direct path.
    """
    size, num_sources = azimuths.shape
    gains = complex_normal(rng, size, num_sources, 1, NUM_REFLECTIONS)
    gains = (
        gains / np.linalg.norm(gains, axis=-1, keepdims=True) * 10 ** (np.reshape(reflections_db, (-1, 1, 1, 1)) / 20)
    )
    echoes = manifold.respond(rng.uniform(-np.pi, np.pi, (size, num_sources, NUM_REFLECTIONS)))
    return (manifold.respond(np.nan_to_num(azimuths)) + (gains @ echoes)[:, :, 0]) * ~np.isnan(azimuths)[..., None]


def expected_covariances(signatures: np.ndarray, snrs_db: ArrayLike) -> np.ndarray:
    """The covariances (B, M, M) of uncorrelated sources with signatures (B, K, M), before noise."""
    waves = signatures * 10 ** (np.asarray(snrs_db)[..., None] / 20)
    return waves.swapaxes(1, 2) @ waves.conj()


def draw_sample_covariances(rng: np.random.Generator, expected: np.ndarray, samples: ArrayLike) -> np.ndarray:
    """What so many independent Gaussian samples would measure: complex Wishart, by Bartlett's decomposition."""
    size, num_elements = expected.shape[:2]
    counts = np.broadcast_to(per_element(samples), (size, 1))
    triangle = np.tril(complex_normal(rng, size, num_elements, num_elements), -1).astype(complex)
    diagonal = np.arange(num_elements)
    triangle[:, diagonal, diagonal] = np.sqrt(rng.gamma(counts - diagonal))
    factor = np.linalg.cholesky(expected) @ triangle
    return factor @ adjoint(factor) / counts[..., None]
