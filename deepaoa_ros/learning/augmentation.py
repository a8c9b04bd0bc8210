"""The paper's three augmentations, done on covariances: a turn, a second source, and noise.

A turn is D R D^H. Independent signals' covariances add, with a cross term that shrinks with the number of samples.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from deepaoa_ros.dsp.covariance import adjoint, powers
from deepaoa_ros.dsp.frames import Covariance, FrontEnd, Noise
from deepaoa_ros.estimators.features import MAX_SOURCES
from deepaoa_ros.estimators.manifold import Manifold
from deepaoa_ros.estimators.paper import eight_windows
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.geo.angles import wrap
from deepaoa_ros.offline.labelled import Labelled
from deepaoa_ros.sim.waveforms import complex_normal

TURNS = np.radians([-4, -2, 0, 2, 4])
PAIRED_SHARE = 0.55  # as in the paper's Table III
MIN_SEPARATION = np.radians(
    9.0
)  # of the labels, before any turn: the paper pairs different angles of its 10 degree steps
LEVEL_SPREAD_DB = 3.0
SNRS_DB = 0.0, 30.0


@dataclass(frozen=True, eq=False)
class Batch:
    windows: np.ndarray  # (B, W, M, M)
    azimuths: np.ndarray  # (B, 3), ascending, then NaN
    samples: np.ndarray  # (B,)
    noise_levels: np.ndarray  # (B,), times the pool's noise


class Pool:
    """Frames with one source each, scaled to unit power, from which any number of examples can be drawn."""

    def __init__(self, data: Labelled, is_windowed: bool = True) -> None:
        data = data.take(data.is_single)
        self.front_end: FrontEnd = data.front_end
        self._manifold, self._azimuths = Manifold.nominal(self.front_end.positions), data.azimuths[:, 0]
        windows = eight_windows(data.frames) if is_windowed else data.signals[0][:, None]
        self._samples, self._snrs = data.signals[1], Subspaces.of_frames(data.frames).snr
        self._windows = (windows / powers(windows).mean(axis=(1, 2))[:, None, None, None]).astype(np.complex64)
        strengths, vectors = np.linalg.eigh(self._windows.mean(axis=1))
        self._waves = vectors[..., -1] * np.sqrt(strengths[:, -1:])
        noise = np.eye(windows.shape[-1]) if data.noise is None else data.noise
        self.noise = (noise / powers(noise).mean()).astype(np.complex64)

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        first, second = rng.integers(len(self._azimuths), size=(2, size))
        is_apart = abs(wrap(self._azimuths[first] - self._azimuths[second])) > MIN_SEPARATION
        is_paired = is_apart & (rng.random(size) < PAIRED_SHARE)
        gains = is_paired * 10 ** (rng.uniform(-1, 1, size) * LEVEL_SPREAD_DB / 20)
        windows, wave, azimuth = self._turned(rng, first, np.ones(size))
        others, other_wave, other_azimuth = self._turned(rng, second, gains)
        added = 10 ** (-rng.uniform(*SNRS_DB, size) / 10)
        windows += others + added.astype(np.float32)[:, None, None, None] * self.noise

        # Each pair of the two waves and the added noise leaves a cross term.
        num_windows, num_elements = windows.shape[1:3]
        noisiness = np.sqrt(added[:, None] * powers(self.noise)).astype(np.float32)[:, None]
        near, far = noisiness * complex_normal(rng, 2, size, num_windows, num_elements)
        near += other_wave[:, None] * complex_normal(rng, size, num_windows, 1)
        cross = wave[:, None, :, None] * near[:, :, None].conj() + other_wave[:, None, :, None] * far[:, :, None]
        cross *= np.sqrt(num_windows / self._samples[first]).astype(np.float32)[:, None, None, None]
        windows += cross + adjoint(cross)

        azimuths = np.full((size, MAX_SOURCES), np.nan)
        azimuths[:, 0], azimuths[is_paired, 1] = azimuth, other_azimuth[is_paired]
        own = 1 / (1 + self._snrs[first]) + gains**2 / (1 + self._snrs[second])
        return Batch(windows, np.sort(azimuths, axis=1), self._samples[first], added + own)

    def labelled(self, rng: np.random.Generator, size: int) -> Labelled:
        batch, groups = self.draw(rng, size), np.zeros(size, int)
        active = np.ones(batch.windows.shape[1], bool)
        frames = [
            Covariance(0, 0, 0, self.front_end, windows, samples, active, Noise(level * self.noise, 16 * samples))
            for windows, samples, level in zip(batch.windows, batch.samples, batch.noise_levels, strict=True)
        ]
        return Labelled(frames, batch.azimuths, groups, groups, self.noise)

    def _turned(self, rng: np.random.Generator, rows: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, ...]:
        """Equation 19, with its factor of 2 pi."""
        before = self._azimuths[rows]
        after = self._manifold.fold(before + rng.choice(TURNS, len(rows)))
        turns = (self._manifold.respond(after) / self._manifold.respond(before) * gains[:, None]).astype(np.complex64)
        return (
            self._windows[rows] * (turns[:, :, None] * turns[:, None].conj())[:, None],
            self._waves[rows] * turns,
            after,
        )
