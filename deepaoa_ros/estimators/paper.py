"""The DeepAoANet paper's own networks at run time, and the features that they share with training."""

from collections.abc import Sequence

import numpy as np

from deepaoa_ros.dsp.frames import NUM_WINDOWS, Covariance, FrontEnd
from deepaoa_ros.estimators.base import Estimator
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.model_file import Model
from deepaoa_ros.estimators.network import Runtime
from deepaoa_ros.estimators.subspace import Subspaces

FIELD = np.radians(74.0)
EDGE = np.radians(68.0)  # an answer beyond this may stand for a source anywhere out to 90 degrees
EDGE_SIGMA = np.radians(10.0)


def eight_windows(frames: Sequence[Covariance]) -> np.ndarray:
    """The windows that hold the signal, repeated to fill eight: (B, 8, M, M)."""
    held = (frame.windows[frame.active] for frame in frames)
    return np.array([windows[np.arange(NUM_WINDOWS) % len(windows)] for windows in held])


def encode(windows: np.ndarray) -> np.ndarray:
    """Equations 24 to 27, as images (B, M, M, 8): real parts on and above the diagonal, imaginary parts below."""
    parts = np.where(np.tri(windows.shape[-1], k=-1, dtype=bool), windows.imag, windows.real).astype(np.float32)
    parts /= abs(parts).max(axis=(2, 3), keepdims=True) + np.float32(1e-37)
    parts /= np.sqrt(np.einsum("bwij,bwij->bw", parts, parts) + np.float32(1e-12))[..., None, None]
    return np.ascontiguousarray(parts.transpose(0, 2, 3, 1))


def decode(outputs: np.ndarray) -> np.ndarray:
    """From the chance of two sources and the two angle heads to azimuths (B, 2), the second NaN for one source."""
    azimuths = FIELD * (2 * outputs[:, 1:] - 1)
    return np.where(outputs[:, :1] > 0.5, azimuths, azimuths.mean(axis=1, keepdims=True) * [1, np.nan])


class PaperNetwork(Estimator):
    """It has no variance output, so each standard deviation is that of its held-out errors for as many sources."""

    def __init__(self, front_end: FrontEnd, model: Model, calibration: Calibration | None = None) -> None:
        model.check(front_end)
        super().__init__(front_end, calibration)
        self.name, self._runtime, self._sigmas = model.name, Runtime(model, 3), np.array(model.sigmas)

    def _find(self, frames: Sequence[Covariance], subspaces: Subspaces) -> tuple[np.ndarray, np.ndarray]:
        azimuths = decode(self._runtime(encode(eight_windows(frames))))
        sigmas = self._sigmas[np.isfinite(azimuths[:, 1:]).astype(int)]
        return azimuths, np.maximum(sigmas, EDGE_SIGMA * (abs(azimuths) > EDGE))
