"""Covariances made ready for an estimator, which assumes white noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deepaoa_ros.dsp.covariance import adjoint, equalise, loaded, noise_reach, powers
from deepaoa_ros.dsp.detection import DISTORTION, NOISE_SPREAD, WANDER
from deepaoa_ros.dsp.frames import Covariance
from deepaoa_ros.dsp.health import is_unbalanced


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
        white = np.eye(len(covariances[0]))
        noise = [frame.noise.covariance if frame.noise else white for frame in frames]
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
        known = noise_samples > 0
        covariances = loaded(covariances)
        if whitener is not None:
            covariances, noise = (whitener @ part @ adjoint(whitener) for part in (covariances, noise))
        levels = np.where(known[:, None], powers(noise), powers(covariances))
        unbalanced = is_unbalanced(levels) & (known | (whitener is None))
        # A signal's uneven strength across a sound array is evidence of multipath, so that is left in.
        uneven = (known | unbalanced) & (whitener is None)
        levels = np.where(uneven[:, None], levels, levels.mean(axis=1, keepdims=True))
        # Whitening would bend the steering vectors. Taking away the noise's coloured part doesn't.
        coloured = (noise - levels[..., None] * np.eye(noise.shape[-1])) * known[:, None, None]
        covariances = equalise(covariances - coloured, levels)
        eigenvalues, eigenvectors = np.linalg.eigh(covariances)
        eigenvalues = np.maximum(eigenvalues[:, ::-1], 1e-6 * eigenvalues[:, -1:])
        samples = 1 / (1 / samples + known / np.maximum(noise_samples, 1))
        return cls(covariances, eigenvalues, eigenvectors[..., ::-1], samples, known, unbalanced)

    def take(self, rows: np.ndarray) -> Subspaces:
        return Subspaces(*(values[rows] for values in vars(self).values()))

    @property
    def snr(self) -> np.ndarray:
        """All sources together, at each element, as a ratio: (B,)."""
        floor = np.where(self.noise_known, 1, self.eigenvalues[:, -1])
        return np.maximum(self.eigenvalues.mean(axis=1) / floor - 1, 1e-3)

    def count_sources(self) -> np.ndarray:
        """How many eigenvalues stand clear of the noise and of the strongest source's distortion: 1 to M - 1."""
        spread = noise_reach(self.eigenvalues.shape[1], self.samples) ** 2
        spread *= np.where(self.noise_known, WANDER, 2 * NOISE_SPREAD)
        limit = self.eigenvalues[:, -1] * spread + DISTORTION * self.eigenvalues[:, 0]
        return np.maximum(1, (self.eigenvalues > limit[:, None]).sum(axis=1))
