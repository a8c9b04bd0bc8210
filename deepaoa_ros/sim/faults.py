"""How real arrays and receivers depart from the textbook, drawn for a batch of B at once.

Each size may be one number or one for each of the batch.
"""

import numpy as np
from numpy.typing import ArrayLike

from deepaoa_ros.dsp.covariance import adjoint, equalise
from deepaoa_ros.kernels.matrices import coherence
from deepaoa_ros.sim.waveforms import complex_normal


def per_element(size: ArrayLike) -> np.ndarray:
    return np.reshape(size, (-1, 1))


def draw_response(
    rng: np.random.Generator,
    positions: np.ndarray,
    gain_error_db: ArrayLike = 0.0,
    phase_error_deg: ArrayLike = 0.0,
    coupling: ArrayLike = 0.0,
) -> np.ndarray:
    """Matrices (B, M, M) that take the ideal response of arrays at (B, M, 2) to the real one.

    The errors are standard deviations. `coupling` is the share of an element's voltage that reaches its nearest
    neighbour; it falls with distance.
    """
    size, num_elements = positions.shape[:2]
    gains_db, phases_deg = rng.standard_normal((2, size, num_elements))
    gains = 10 ** (gains_db * per_element(gain_error_db) / 20)
    gains = gains * np.exp(1j * np.radians(phases_deg * per_element(phase_error_deg)))
    distances = np.linalg.norm(positions[:, :, None] - positions[:, None], axis=-1) + 1e9 * np.eye(num_elements)
    nearness = distances.min(axis=(1, 2), keepdims=True) / distances
    turns = rng.random((size, 1, 1)) - distances
    return gains[..., None] * (
        np.eye(num_elements) + per_element(coupling)[..., None] * nearness * np.exp(2j * np.pi * turns)
    )


def draw_noise(
    rng: np.random.Generator, size: int, num_elements: int, spread_db: ArrayLike = 0.0, correlation: ArrayLike = 0.0
) -> np.ndarray:
    """Noise covariances (B, M, M): levels within `spread_db` of 1, and `correlation` between the most alike pair."""
    shared = complex_normal(rng, size, num_elements, 2).astype(complex)
    alike = coherence(shared @ adjoint(shared)) - np.eye(num_elements)
    alike *= per_element(correlation)[..., None] / abs(alike).max(axis=(1, 2), keepdims=True)
    levels_db = rng.uniform(-1, 1, (size, num_elements)) * per_element(spread_db)
    return equalise(np.eye(num_elements) + alike, 10 ** (-levels_db / 10))
