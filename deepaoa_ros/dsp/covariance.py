"""Spatial covariances, and the small operations on stacks of them, (..., M, M)."""

import numpy as np

from deepaoa_ros.dsp.frames import NUM_WINDOWS, Covariance, IqFrame


def measure(frame: IqFrame) -> Covariance:
    """The paper's eight-window covariance (its equation 6 on each window), not yet judged by a detector."""
    num_elements, num_samples = frame.samples.shape
    length = num_samples // NUM_WINDOWS
    windows = frame.samples[:, : length * NUM_WINDOWS].reshape(num_elements, NUM_WINDOWS, length).swapaxes(0, 1)
    with np.errstate(invalid="ignore", over="ignore"):
        covariances = mean_outer(windows)
    return Covariance(
        frame.stamp_ns,
        frame.sequence,
        frame.duration_ns,
        frame.front_end,
        covariances,
        frame.independent_samples,
        np.zeros(NUM_WINDOWS, bool),
        clipped=frame.clipped,
    )


def mean_outer(samples: np.ndarray) -> np.ndarray:
    """The mean of x x^H over the last axis of (..., M, N)."""
    return samples @ adjoint(samples) / np.float32(samples.shape[-1])


def adjoint(matrices: np.ndarray) -> np.ndarray:
    return matrices.conj().swapaxes(-1, -2)


def powers(covariances: np.ndarray) -> np.ndarray:
    """Each element's power, (..., M)."""
    return covariances.diagonal(axis1=-2, axis2=-1).real


def equalise(covariances: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The covariances with each element's power divided by its level, (..., M)."""
    scale = levels**-0.5
    return covariances * (scale[..., :, None] * scale[..., None, :])


def loaded(covariances: np.ndarray) -> np.ndarray:
    """Double-precision copies that can be inverted, even with a dead element or no noise at all."""
    levels = powers(covariances).astype(np.float64)
    # The first term covers rounding in float32 products and in tables printed to five digits.
    loading = 1e-4 * levels + 1e-12 * levels.max(axis=-1, keepdims=True) + 1e-60
    return covariances + loading[..., None] * np.eye(levels.shape[-1])


def whitener(covariance: np.ndarray) -> np.ndarray:
    """The matrix W for which W R W^H is the identity."""
    return np.linalg.inv(np.linalg.cholesky(covariance))


def relative_eigenvalues(covariances: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """How many times stronger than the reference each principal direction is, ascending, (..., M)."""
    whiten = whitener(reference)
    return np.linalg.eigvalsh(whiten @ covariances @ adjoint(whiten))


def noise_reach(num_elements: int, samples: np.ndarray | float) -> np.ndarray:
    """What white noise's largest eigenvalue, in so many samples, passes less than once in a million frames.

    This is the Marchenko-Pastur edge, with a margin for the tail beyond it.
    """
    return (1 + (np.sqrt(num_elements) + 1.3) / np.sqrt(samples)) ** 2
