"""Deciding which windows of a frame hold a signal."""

from typing import Protocol

import numpy as np

from deepaoa_ros.dsp.covariance import powers
from deepaoa_ros.dsp.frames import Covariance, IqFrame, Noise
from deepaoa_ros.kernels import evidence
from deepaoa_ros.kernels.matrices import coherence, loaded, mean_of, mean_outer, relative_eigenvalues

PAPER_THRESHOLD = 1e-4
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
        return frame.judged(np.full(len(frame.windows), share > 0.9), frame.noise)


class AdaptiveDetector:
    """Looks for coherence between the elements that the noise doesn't explain, and learns the noise from silence.

    Until there has been a silence, only coherence too strong for any receiver's noise counts. So a signal
    that is on from the start is found, and is never learned as noise.
    """

    def __init__(self) -> None:
        self._noise: Noise | None = None
        self._previous: Covariance | None = None

    def detect(self, frame: Covariance, iq: IqFrame | None = None) -> Covariance:
        spans, samples = _spans(frame, iq)
        noise = self._noise if self._continues(frame) else None
        self._noise, self._previous = noise, frame
        if noise and evidence.floor_moved(spans, samples, noise.covariance, noise.samples):
            self._noise = noise = None
            # The DC spike steps with the gain, and that would pass for a signal unless a real one drowns it.
            if evidence.spread(spans)[-1] < 1 / evidence.DISTORTION:
                return frame.judged(np.zeros(len(frame.windows), bool))

        if noise:
            strengths = evidence.learned_strengths(spans, samples, noise.covariance, noise.samples)
        else:
            strengths = evidence.blind_strengths(spans, samples)
        active = evidence.choose_windows(strengths)
        if not np.count_nonzero(active):
            self._learn(spans[-1], float(samples[-1]))
        elif iq and iq.band_covariance is not None and self._is_leakage(spans[:-1][active], frame, iq.band_covariance):
            active[:] = False
        return frame.judged(active, self._noise)

    def _continues(self, frame: Covariance) -> bool:
        """Whether this is the same stream as before, with the same settings."""
        previous = self._previous
        return (
            previous is not None
            and previous.front_end == frame.front_end
            and previous.sequence < frame.sequence
            and abs(frame.stamp_ns - previous.stamp_ns) < MAX_GAP_NS
        )

    def _learn(self, covariance: np.ndarray, samples: float) -> None:
        if covariance[0, 0].real < 1e-50:  # digital silence says nothing about the noise
            return
        known = self._noise or Noise(covariance, 0.0)
        total = min(known.samples + samples, max(known.samples, MEMORY_FRAMES * samples))
        self._noise = Noise(known.covariance + samples / total * (covariance - known.covariance), total)

    def _is_leakage(self, held: np.ndarray, frame: Covariance, band_covariance: np.ndarray) -> bool:
        """Whether a far stronger signal elsewhere in the band, from the same direction, explains these windows."""
        covariance, share = mean_of(held), len(held) / len(frame.windows)
        if sum(powers(band_covariance).tolist()) < 20 * sum(powers(covariance).tolist()):  # nothing is that strong
            return False
        size, samples = len(covariance), share * frame.independent_samples
        if self._noise is None:
            noise = np.diag(powers(covariance) * np.linalg.eigvalsh(coherence(covariance))[0])
            limit = evidence.blind_limit(size, samples)
        else:
            noise, limit = self._noise.covariance, evidence.learned_limit(size, samples, self._noise.samples)
        excused = noise + loaded(band_covariance) * (LEAKAGE / share)
        return bool(relative_eigenvalues(covariance, excused)[0, 0] <= limit)


def _spans(frame: Covariance, iq: IqFrame | None) -> tuple[np.ndarray, np.ndarray]:
    """The windows and their mean, less the frame's first and last moments, and each one's independent samples.

    A burst that only just reaches into a frame would give a poor bearing here, and the neighbouring frame has it.
    """
    count = len(frame.windows)
    spans = np.empty((count + 1, *frame.windows.shape[1:]), complex)
    samples = [frame.independent_samples / count] * count
    spans[:-1] = frame.windows
    if iq:
        length = iq.samples.shape[1] // count
        edge = round(EDGE_SHARE * length)
        spans[0], spans[-2] = mean_outer(iq.samples[:, edge:length]), mean_outer(iq.samples[:, -length : -edge or None])
        samples[0] = samples[-1] = (1 - EDGE_SHARE) * samples[0]
    spans[-1] = mean_of(spans[:-1])
    return loaded(spans), np.array([*samples, sum(samples)])
