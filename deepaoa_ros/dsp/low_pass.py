"""The channel filter's prototype: a low-pass filter that is a sum of a few cosines, so it has a value between taps."""

import math

import numpy as np
from numpy.typing import ArrayLike

RIPPLE = 0.032  # across the channel: 0.28 dB either way
STOP_BAND = 10 ** (-61 / 20)
LEAST_SPAN = 4.8  # in periods of the bandwidth; no shorter filter meets those two
NUM_COSINES = 9
NUM_REWEIGHTINGS = 30


class LowPass:
    """The shortest such filter, in steps of `step` taps, that passes half of `bandwidth` each side and stops all beyond
    a whole one. The bandwidth is in cycles a sample.
    """

    def __init__(self, bandwidth: float, step: int) -> None:
        self.length = 1
        self._weights: np.ndarray = np.ones(1)
        if bandwidth <= 0.5:  # or nothing in the band is a whole bandwidth from the centre
            self.length = math.ceil(LEAST_SPAN / bandwidth / step) * step
            while not self._fit(bandwidth):
                self.length += step

    def taps(self, delay: ArrayLike = 0.0) -> np.ndarray:
        """The taps (..., length), each moved later by up to half a sample (...)."""
        times = np.arange(self.length) - (self.length - 1) / 2 - np.asarray(delay)[..., None]
        return np.cos(2 * np.pi / self.length * times[..., None] * np.arange(len(self._weights))) @ self._weights

    def _fit(self, bandwidth: float) -> bool:
        """Make the worst error least, by Lawson's reweighted least squares, and say whether that is good enough."""
        passed = np.linspace(0, bandwidth / 2, 64)
        stopped = np.linspace(bandwidth, min(0.5, bandwidth + 12 / self.length), 384)
        frequencies = np.concatenate([passed, stopped])[:, None]
        tolerances = np.where(frequencies < bandwidth, RIPPLE, STOP_BAND)
        # A cosine that is cut off has a Dirichlet kernel at each of its two frequencies.
        cosines = np.arange(min(NUM_COSINES, self.length // 2)) / self.length
        kernels = (np.sinc(self.length * f) / np.sinc(f) for f in (frequencies - cosines, frequencies + cosines))
        responses = self.length / 2 * sum(kernels) / tolerances
        wanted, emphasis = ((frequencies < bandwidth) / tolerances)[:, 0], np.ones(len(frequencies))
        for _ in range(NUM_REWEIGHTINGS):
            weighted = responses.T * emphasis
            self._weights = np.linalg.solve(weighted @ responses, weighted @ wanted)
            errors = abs(responses @ self._weights - wanted)
            emphasis *= errors / errors.max() + 1e-9
        return bool(errors.max() <= 1)
