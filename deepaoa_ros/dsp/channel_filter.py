"""The channel filter: a polyphase decimator."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from deepaoa_ros.dsp.frames import Correction
from deepaoa_ros.dsp.low_pass import LowPass
from deepaoa_ros.kernels import polyphase
from deepaoa_ros.kernels.matrices import mean_outer

# Each raw type's zero and full scale.
SCALES = {np.uint8: (127.5, 127.5), np.int8: (0.0, 128.0), np.int16: (0.0, 32768.0), np.float32: (0.0, 1.0)}
FULL = 0.992  # 127 of 128: a sample beyond this is clipped
NUM_PROBES = 512


def to_complex(raw: np.ndarray) -> np.ndarray:
    """Raw (..., 2) samples as complex64 (...), with a full scale of 1."""
    zero, full_scale = SCALES[raw.dtype.type]
    pairs = (raw.astype(np.float32, order="C") - np.float32(zero)) / np.float32(full_scale)
    return pairs.view(np.complex64)[..., 0]


class ChannelFilter:
    """Cuts channels of one width out of a band, removes the radio's DC spike, and mixes each to zero.

    A correction is folded into each element's taps.
    """

    def __init__(
        self,
        sample_rate_hz: float,
        bandwidth_hz: float,
        offsets_hz: Sequence[float],
        correction: Correction | None = None,
    ) -> None:
        self.decimation = max(1, int(sample_rate_hz / bandwidth_hz))
        low_pass = LowPass(bandwidth_hz / sample_rate_hz, self.decimation)
        self.taps = low_pass.taps()
        self.overlap = len(self.taps) - self.decimation
        self._offsets = np.array(offsets_hz)[:, None] / sample_rate_hz
        self._mixer = self._taper = np.empty((0, 0))

        self._is_corrected = correction is not None
        correction = correction or Correction(np.zeros(1), np.ones(1))
        middle = (len(self.taps) - 1) / 2
        turns = np.exp(-2j * np.pi * self._offsets * (np.arange(len(self.taps)) - middle))
        band_pass = low_pass.taps(correction.delays)[:, None] * turns  # (elements, channels, taps)
        self._dc_gains = band_pass.sum(axis=2).T
        self._gains = correction.gains * np.exp(-2j * np.pi * self._offsets * (middle - correction.delays))
        if self._is_corrected:
            # A delay spoils the symmetry that the kernel needs, but any taps are a symmetric set plus j times another.
            mirrored = band_pass[..., ::-1].conj()
            band_pass = np.concatenate([band_pass + mirrored, (band_pass - mirrored) / 1j], axis=1) / 2
        self._band_pass = band_pass.astype(np.complex64, "C")

        lags = range(0, len(self.taps), self.decimation)
        correlation = np.array([self.taps[lag:] @ self.taps[: len(self.taps) - lag] for lag in lags])
        self.independent_share = float(1 / (2 * np.sum((correlation / correlation[0]) ** 2) - 1))

    def apply(self, raw: np.ndarray, position: int = 0) -> np.ndarray:
        """Filter raw (N * decimation + overlap, M, 2) samples into complex64 (channels, M, N).

        `position` is the first sample's place in the stream, which keeps the phase continuous from call to call.
        """
        num_outputs = (len(raw) - self.overlap) // self.decimation
        is_together = raw.flags.c_contiguous and not self._is_corrected
        lanes = raw[0].size if is_together else 2
        if (self._mixer.shape[1], self._taper.shape[1]) != (num_outputs, num_outputs * lanes):
            self._prepare(num_outputs, lanes)
        if is_together:
            out, means = polyphase.decimate(raw.reshape(len(raw), -1), self._band_pass[0], self.decimation, self._taper)
        else:
            out, means = self._element_by_element(raw)
        # The means are taken before decimation, where no signal has yet aliased onto zero.
        offsets, gains = np.empty((2, *out.shape[:2]), np.complex64)
        offsets[:] = self._dc_gains * means
        gains[:] = self._gains * np.exp(-2j * np.pi * position * self._offsets) / SCALES[raw.dtype.type][1]
        polyphase.mix(out, offsets, gains, self._mixer)
        return out

    def _element_by_element(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = [
            polyphase.decimate(np.ascontiguousarray(samples), taps, self.decimation, self._taper)
            for samples, taps in zip(raw.swapaxes(0, 1), cycle(self._band_pass))
        ]
        out, count = np.concatenate([part[0] for part in parts], axis=1), len(self._offsets)
        return out[:count] + 1j * out[count:] if self._is_corrected else out, np.concatenate([p[1] for p in parts])

    def _prepare(self, num_outputs: int, lanes: int) -> None:
        turns = self._offsets * self.decimation * np.arange(num_outputs)
        self._mixer = np.exp(-2j * np.pi * turns).astype(np.complex64)
        # A plain mean would let a strong neighbour leak in past the stop band.
        taper = np.hanning(num_outputs + 2)
        with_slope = np.array([taper, np.gradient(taper) / self.decimation])[:, 1:-1].repeat(lanes, axis=1)
        self._taper = (with_slope / (taper.sum() * self.decimation)).astype(np.float32)


class BandProbe:
    """Measures the whole band, from a thin sample of it."""

    def __init__(self, num_elements: int, correction: Correction | None = None) -> None:
        self._weights = np.ones((num_elements, 1), np.complex64)
        if correction:
            times = np.arange(-2, 3) - correction.delays[:, None]
            weights = np.sinc(times) * np.cos(np.pi * times / 6) * correction.gains[:, None]
            self._weights = weights.astype(np.complex64)

    def measure(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The covariance of raw (time, M, 2) samples, and each element's clipped share."""
        zero, full_scale = SCALES[raw.dtype.type]
        limit = np.inf if raw.dtype.kind == "f" else FULL * full_scale
        probes, clipped = polyphase.probe(raw, self._weights / full_scale, len(raw) // NUM_PROBES | 1, zero, limit)
        return mean_outer(probes), clipped
