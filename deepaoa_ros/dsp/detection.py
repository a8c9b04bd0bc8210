"""Deciding which windows of a frame hold a signal."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from deepaoa_ros.dsp.covariance import equalise, loaded, mean_outer, noise_reach, powers, relative_eigenvalues
from deepaoa_ros.dsp.frames import Covariance, IqFrame, Noise

PAPER_THRESHOLD = 1e-4
BLIND_SNR = 0.45  # -3.5 dB: coherence beyond what a receiver's own noise shows
NOISE_SPREAD = 1.7  # real noise's largest eigenvalue over its smallest, with correlations of 0.15
WANDER = 1.1  # real noise drifts, so no number of samples makes a smaller rise a signal
DISTORTION = 0.012  # clipping and phase drift leave eigenvalues up to this share of the largest
LEAKAGE = 10 ** (-43 / 10)  # a neighbour's skirts and key clicks: LoRa 300 kHz away puts -49 dB in the channel
EDGE_SHARE = 1 / 8  # of a window: 1 ms
MEMORY_FRAMES = 64
MAX_GAP_NS = 10_000_000_000


class Detector(Protocol):
    def detect(self, frame: Covariance, iq: IqFrame | None = None) -> Covariance:
        """The frame, with its active windows marked. `iq` is what it was measured from, if that is to hand."""


class FixedDetector:
    """The paper's rule: over 90% of the off-diagonal magnitudes pass a threshold."""

    def __init__(self, threshold: float = PAPER_THRESHOLD) -> None:
        self._threshold = threshold

    def detect(self, frame: Covariance, iq: IqFrame | None = None) -> Covariance:
        off_diagonal = ~np.eye(frame.windows.shape[1], dtype=bool)
        share = np.mean(abs(frame.windows[:, off_diagonal]) > self._threshold)
        return replace(frame, active=np.full(len(frame.windows), share > 0.9))


class AdaptiveDetector:
    """Looks for coherence between the elements that the noise doesn't explain, and learns the noise from silence.

    Until there has been a silence, only coherence too strong for any receiver's noise counts. So a signal
    that is on from the start is found, and is never learned as noise.
    """

    def __init__(self) -> None:
        self._noise: Noise | None = None
        self._previous: Covariance | None = None

    def detect(self, frame: Covariance, iq: IqFrame | None = None) -> Covariance:
        num_windows = len(frame.windows)
        # Every test runs on each window and, in the last place, on the whole frame.
        windows, shares = _without_edges(frame, iq)
        spans = loaded(np.concatenate([windows, windows.sum(axis=0, keepdims=True) / num_windows]))
        samples = frame.independent_samples * np.append(shares, shares.sum())
        coherence = equalise(spans, powers(spans))

        if not self._continues(frame):
            self._noise = None
        self._previous = frame
        if self._noise and self._floor_moved(self._noise, spans, coherence, samples):
            self._noise = None
            # The DC spike steps with the gain, and that would pass for a signal unless a real one drowns it.
            if _spread(coherence[-1]) < 1 / DISTORTION:
                return replace(frame, active=np.zeros(num_windows, bool), noise=None)

        strength = self._strength(coherence, samples)
        active = _choose_windows(strength)
        if not active.any():
            self._learn(spans[-1], samples[-1])
        elif iq and iq.band_covariance is not None and self._is_leakage(spans[:-1][active], frame, iq.band_covariance):
            active[:] = False
        return replace(frame, active=active, noise=self._noise)

    def _continues(self, frame: Covariance) -> bool:
        """Whether this is the same stream as before, with the same settings."""
        previous = self._previous
        return (
            previous is not None
            and previous.front_end == frame.front_end
            and previous.sequence < frame.sequence
            and abs(frame.stamp_ns - previous.stamp_ns) < MAX_GAP_NS
        )

    def _floor_moved(self, noise: Noise, spans: np.ndarray, coherence: np.ndarray, samples: np.ndarray) -> bool:
        """Whether the power changed as no signal changes it: it fell, rose all round, or rose without coherence."""
        eigenvalues = relative_eigenvalues(spans, noise.covariance)
        floor, tolerance = eigenvalues[:, 0], 1.05 * self._learned_limit(noise, samples)
        if ((floor < 1 / tolerance) | (floor > tolerance + DISTORTION * eigenvalues[:, -1])).any():
            return True
        rise = powers(spans[-1]) / powers(noise.covariance)
        return bool(rise.max() > 2 * tolerance[-1] and _blind_strength(coherence[-1], samples[-1]) <= 1)

    def _strength(self, coherence: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """Above 1 where there is a signal. Elements' gains cancel out of it."""
        if self._noise is None:
            return _blind_strength(coherence, samples)
        noise = self._noise.covariance
        largest = relative_eigenvalues(coherence, equalise(noise, powers(noise)))[:, -1]
        return (largest - 1) / (self._learned_limit(self._noise, samples) - 1)

    @staticmethod
    def _learned_limit(noise: Noise, samples: np.ndarray | float) -> np.ndarray:
        return np.maximum(WANDER, noise_reach(len(noise.covariance), 1 / (1 / samples + 1 / noise.samples)))

    def _learn(self, covariance: np.ndarray, samples: float) -> None:
        if powers(covariance).max() < 1e-50:  # digital silence says nothing about the noise
            return
        known = self._noise or Noise(covariance, 0.0)
        total = min(known.samples + samples, max(known.samples, MEMORY_FRAMES * samples))
        self._noise = Noise(known.covariance + samples / total * (covariance - known.covariance), total)

    def _is_leakage(self, held: np.ndarray, frame: Covariance, band_covariance: np.ndarray) -> bool:
        """Whether a far stronger signal elsewhere in the band, from the same direction, explains these windows."""
        covariance, share = held.mean(axis=0), len(held) / len(frame.windows)
        if powers(band_covariance).sum() < 20 * powers(covariance).sum():  # nothing is that strong
            return False
        if self._noise is None:
            levels = powers(covariance)
            noise = np.diag(levels * np.linalg.eigvalsh(equalise(covariance, levels))[0])
            limit = _blind_limit(len(covariance), share * frame.independent_samples)
        else:
            noise, limit = self._noise.covariance, self._learned_limit(self._noise, share * frame.independent_samples)
        excused = noise + loaded(band_covariance) * (LEAKAGE / share)
        return bool(relative_eigenvalues(covariance, excused)[-1] <= limit)


def _without_edges(frame: Covariance, iq: IqFrame | None) -> tuple[np.ndarray, np.ndarray]:
    """The windows, less the frame's first and last moments, and each one's share of the frame's samples.

    A burst that only just reaches into a frame would give a poor bearing here, and the neighbouring frame has it.
    """
    windows, shares = frame.windows.copy(), np.full(len(frame.windows), 1 / len(frame.windows))
    if iq:
        length = iq.samples.shape[1] // len(windows)
        edge = round(EDGE_SHARE * length)
        windows[0], windows[-1] = mean_outer(iq.samples[:, edge:length]), mean_outer(iq.samples[:, -length:-edge])
        shares[[0, -1]] *= 1 - EDGE_SHARE
    return windows, shares


def _spread(coherence: np.ndarray) -> np.ndarray:
    eigenvalues = np.linalg.eigvalsh(coherence)
    return eigenvalues[..., -1] / eigenvalues[..., 0]


def _blind_limit(num_elements: int, samples: np.ndarray | float) -> np.ndarray:
    sampling_spread = noise_reach(num_elements, samples) ** 2
    return np.maximum(1 + BLIND_SNR * num_elements, NOISE_SPREAD * sampling_spread)


def _blind_strength(coherence: np.ndarray, samples: np.ndarray | float) -> np.ndarray:
    return (_spread(coherence) - 1) / (_blind_limit(coherence.shape[-1], samples) - 1)


def _choose_windows(strength: np.ndarray) -> np.ndarray:
    """The windows that stand out by themselves, or all of them for a signal too weak for most to show."""
    windows, whole = strength[:-1], strength[-1]
    active = windows > 1
    if whole > 1 and (
        not active.any() or (not active.all() and windows[~active].mean() > 0.5 * windows[active].mean())
    ):
        active[:] = True
    return active
