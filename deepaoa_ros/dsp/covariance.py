"""Spatial covariances, and the small operations on stacks of them, (..., M, M)."""

import numpy as np

from deepaoa_ros.dsp.frames import NUM_WINDOWS, Covariance, IqFrame
from deepaoa_ros.kernels.matrices import mean_outer


def measure(frame: IqFrame) -> Covariance:
    """The paper's eight-window covariance (its equation 6 on each window), not yet judged by a detector."""
    num_elements, num_samples = frame.samples.shape
    length = num_samples // NUM_WINDOWS
    windows = frame.samples[:, : length * NUM_WINDOWS].reshape(num_elements, NUM_WINDOWS, length).swapaxes(0, 1)
    return Covariance(
        frame.stamp_ns,
        frame.sequence,
        frame.duration_ns,
        frame.front_end,
        mean_outer(windows),
        frame.independent_samples,
        np.zeros(NUM_WINDOWS, bool),
        clipped=frame.clipped,
    )


def adjoint(matrices: np.ndarray) -> np.ndarray:
    return matrices.conj().swapaxes(-1, -2)


def powers(covariances: np.ndarray) -> np.ndarray:
    """Each element's power, (..., M)."""
    return covariances.diagonal(axis1=-2, axis2=-1).real


def equalise(covariances: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The covariances with each element's power divided by its level, (..., M)."""
    scale = levels**-0.5
    return covariances * (scale[..., :, None] * scale[..., None, :])


def whitener(covariance: np.ndarray) -> np.ndarray:
    """The matrix W for which W R W^H is the identity."""
    return np.linalg.inv(np.linalg.cholesky(covariance))
