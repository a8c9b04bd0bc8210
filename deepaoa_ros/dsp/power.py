"""Received power in one channel, for a directional antenna."""

from collections import deque

import numpy as np
from scipy import fft

from deepaoa_ros.dsp.channel_filter import FULL, ChannelFilter, to_complex
from deepaoa_ros.dsp.channelizer import check_channels
from deepaoa_ros.dsp.frames import Block, Tuning
from deepaoa_ros.dsp.health import CLIPPED_SHARE

FFT_SIZE = 1024
DC_BINS = [-1, 0, 1]  # over which the window spreads the radio's spike
MEMORY_BLOCKS = 2048  # half a minute, in which the antenna has faced away or the transmitter has paused


class PowerMeter:
    """The Yagi paper's chain: no DC, 1024-point FFTs, and the power in the channel, shaped as the channel filter is."""

    def __init__(self, tuning: Tuning, frequency_hz: float, bandwidth_hz: float | None) -> None:
        rate_hz = tuning.sample_rate_hz
        self.frequency_hz, self.bandwidth_hz = frequency_hz, check_channels([frequency_hz], bandwidth_hz, tuning)
        taps = ChannelFilter(rate_hz, max(self.bandwidth_hz, 3 * rate_hz / FFT_SIZE), [0.0]).taps
        offsets = np.fft.fftfreq(FFT_SIZE) - (frequency_hz - tuning.frequency_hz) / rate_hz
        self._weights = (abs(np.polyval(taps, np.exp(2j * np.pi * offsets))) ** 2).astype(np.float32)
        self._weights[DC_BINS] = 0
        window = np.hanning(FFT_SIZE + 1)[:-1]
        self._window = (window / np.sqrt(FFT_SIZE * window @ window)).astype(np.float32)
        independent_bins = self._weights.sum() ** 2 / (self._weights @ self._weights) / 2
        self._threshold = 1.3 + 7 / np.sqrt(independent_bins) + 12 / independent_bins
        self._floors: deque[float] = deque(maxlen=MEMORY_BLOCKS)
        self.noise, self.clips = np.nan, False

    def read(self, block: Block) -> tuple[int, float] | None:
        """The time and the power in dB of whatever stands out from the noise in a block. Silence gives none."""
        samples = to_complex(block.samples[: len(block.samples) // FFT_SIZE * FFT_SIZE, 0]).reshape(-1, FFT_SIZE)
        if not len(samples):
            return None
        self.clips = bool(np.mean(abs(samples[:, ::16].real) > FULL) > CLIPPED_SHARE)
        spectra = abs(fft.fft(samples * self._window, overwrite_x=True)) ** 2
        # The median of a mean of n exponentials lies a third of one below it.
        self._floors.append(np.median(spectra.mean(axis=0)) / (1 - 1 / (3 * len(spectra))) * self._weights.sum())
        self.noise, powers = max(min(self._floors), 1e-30), spectra @ self._weights
        held = np.flatnonzero((powers > self._threshold * self.noise) & (powers > powers.max() / 3))
        if len(held) < 2:  # one FFT alone may hold only a burst's edge
            return None
        after_ns = (held.mean() + 0.5) * FFT_SIZE * 1e9 / block.tuning.sample_rate_hz
        return block.stamp_ns + round(after_ns), float(10 * np.log10(np.median(powers[held]) - self.noise))
