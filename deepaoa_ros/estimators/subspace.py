"""Covariances made ready for an estimator, which assumes white noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deepaoa_ros.dsp.covariance import adjoint
from deepaoa_ros.dsp.frames import Covariance
from deepaoa_ros.dsp.health import WEAK_DB
from deepaoa_ros.kernels.evidence import DISTORTION, NOISE_SPREAD, WANDER, noise_reach
from deepaoa_ros.kernels.matrices import decompose, loaded
from deepaoa_ros.kernels.sources import level, total_snr


@dataclass(frozen=True, eq=False)
class Subspaces:
    """A batch of B covariances with equal gains and white noise, and their eigenvectors."""

    covariances: np.ndarray  # (B, M, M)
    eigenvalues: np.ndarray  # (B, M), largest first
    eigenvectors: np.ndarray  # (B, M, M), as columns
    samples: np.ndarray  # (B,), fewer than the frame's where the noise is itself uncertain
    noise_known: np.ndarray  # (B,) bool
    unbalanced: np.ndarray  # (B,) bool: an element is at fault

    @classmethod
    def of_frames(cls, frames: Sequence[Covariance], whitener: np.ndarray | None = None) -> Subspaces:
        covariances, samples = zip(*(frame.signal() for frame in frames), strict=True)
        noise = [frame.noise.covariance if frame.noise else frame.windows[0] for frame in frames]  # or ignored
        noise_samples = [frame.noise.samples if frame.noise else 0 for frame in frames]
        arrays = np.array(covariances), np.array(samples), np.array(noise), np.array(noise_samples)
        return cls.of_arrays(*arrays, whitener)

    @classmethod
    def of_arrays(
        cls,
        covariances: np.ndarray,
        samples: np.ndarray,
        noise: np.ndarray,
        noise_samples: np.ndarray,
        whitener: np.ndarray | None = None,
    ) -> Subspaces:
        """`noise` is ignored where `noise_samples` is 0. A calibration's `whitener` takes the place of equalising."""
        covariances, noise = loaded(covariances), np.asarray(noise, complex)
        if whitener is not None:
            covariances, noise = (whitener @ part @ adjoint(whitener) for part in (covariances, noise))
        counts = np.array([samples, noise_samples], float)
        known, unbalanced = level(covariances, noise, counts, whitener is not None, 10 ** (WEAK_DB / 10))
        return cls(covariances, *decompose(covariances), counts[0], known, unbalanced)

    def take(self, rows: np.ndarray) -> Subspaces:
        return Subspaces(*(values[rows] for values in vars(self).values()))

    @property
    def snr(self) -> np.ndarray:
        """All sources together, at each element, as a ratio: (B,)."""
        return total_snr(self.eigenvalues, self.noise_known)

    def count_sources(self) -> np.ndarray:
        """How many eigenvalues stand clear of the noise and of the strongest source's distortion: 1 to M - 1."""
        spread = np.array([noise_reach(self.eigenvalues.shape[1], samples) for samples in self.samples]) ** 2
        spread *= np.where(self.noise_known, WANDER, 2 * NOISE_SPREAD)
        limit = self.eigenvalues[:, -1] * spread + DISTORTION * self.eigenvalues[:, 0]
        return np.maximum(1, (self.eigenvalues > limit[:, None]).sum(axis=1))
