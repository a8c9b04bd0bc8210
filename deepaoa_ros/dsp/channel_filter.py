"""The channel filter: a polyphase decimator, run as float32 matrix products on cache-sized pieces."""

import math
from collections.abc import Sequence

import numpy as np

STOP_BAND_DB = 62.0
CUTOFF = 0.68  # in bandwidths: flat to the channel's edge at 0.5, stopped by 1
KAISER_BETA = 6.1
PIECE_SAMPLES = 16_384
# Each raw type's zero and full scale.
SCALES = {"uint8": (127.5, 127.5), "int8": (0.0, 128.0), "int16": (0.0, 32768.0), "float32": (0.0, 1.0)}


def to_complex(raw: np.ndarray) -> np.ndarray:
    """Raw (..., 2) samples as complex64 (...), with a full scale of 1."""
    zero, full_scale = SCALES[raw.dtype.name]
    return ((raw.astype(np.float32) - np.float32(zero)) / np.float32(full_scale)).view(np.complex64)[..., 0]


def design_low_pass(bandwidth: float, decimation: int) -> np.ndarray:
    """The shortest Kaiser filter, in steps of `decimation`, that stops all beyond `bandwidth` cycles a sample."""
    if bandwidth > 0.5:  # nothing in the band is a whole bandwidth from the centre
        return np.ones(1)
    length = math.ceil(7.6 / bandwidth / decimation) * decimation
    while True:
        taps = np.sinc(2 * CUTOFF * bandwidth * (np.arange(length) - (length - 1) / 2)) * np.kaiser(length, KAISER_BETA)
        taps /= taps.sum()
        size = 2 ** math.ceil(math.log2(32 * length))
        if np.abs(np.fft.rfft(taps, size)[int(bandwidth * size) :]).max() < 10 ** (-STOP_BAND_DB / 20):
            return taps
        length += decimation


class ChannelFilter:
    """Cuts channels of one width out of a band, removes the radio's DC spike, and mixes each to zero."""

    def __init__(self, sample_rate_hz: float, bandwidth_hz: float, offsets_hz: Sequence[float]) -> None:
        self.decimation = max(1, int(sample_rate_hz / bandwidth_hz))
        self.taps = design_low_pass(bandwidth_hz / sample_rate_hz, self.decimation)
        self.overlap = len(self.taps) - self.decimation
        self._offsets = np.array(offsets_hz)[:, None] / sample_rate_hz
        self._prepare(0)

        band_pass = self.taps * np.exp(-2j * np.pi * self._offsets * np.arange(len(self.taps)))
        self._dc_gains = band_pass.sum(axis=1)
        # Complex products as real ones. A row of interleaved I and Q meets the conjugate to give the real part,
        # and j times that to give the imaginary part.
        branches = band_pass.reshape(len(offsets_hz), -1, self.decimation).conj().swapaxes(0, 1)
        parts = np.ascontiguousarray(np.stack([branches, 1j * branches], axis=2), np.complex64)
        self._matrix = parts.view(np.float32).reshape(-1, 2 * self.decimation)

        lags = range(0, len(self.taps), self.decimation)
        correlation = np.array([self.taps[lag:] @ self.taps[: len(self.taps) - lag] for lag in lags])
        self.independent_share = float(1 / (2 * np.sum((correlation / correlation[0]) ** 2) - 1))

    def apply(self, raw: np.ndarray, position: int = 0) -> np.ndarray:
        """Filter raw (N * decimation + overlap, M, 2) samples into complex64 (channels, M, N).

        `position` is the first sample's place in the stream, which keeps the phase continuous from call to call.
        """
        num_outputs = (len(raw) - self.overlap) // self.decimation
        planes = np.empty((len(self._offsets), 2, raw.shape[1], num_outputs), np.float32)
        total = np.zeros((raw.shape[1], 2))
        if len(self._taper) != num_outputs:
            self._prepare(num_outputs)
        step = max(64, PIECE_SAMPLES // self.decimation)
        for start in range(0, num_outputs, step):
            piece = raw[start * self.decimation : (start + step) * self.decimation + self.overlap]
            total += self._convolve(piece, self._taper[start : start + step], planes[..., start : start + step])

        # The mean is taken before decimation, where no signal has yet aliased onto zero.
        mean = total.view(np.complex128) / (self._taper.sum(dtype=np.float64) * self.decimation)
        out = np.empty((len(planes), *planes.shape[2:]), np.complex64)
        out.real, out.imag = planes[:, 0], planes[:, 1]
        out -= (self._dc_gains[:, None, None] * mean).astype(np.complex64)
        start_phases = np.exp(-2j * np.pi * self._offsets * position) / SCALES[raw.dtype.name][1]
        out *= (self._mixer * start_phases.astype(np.complex64))[:, None]
        return out

    def _convolve(self, piece: np.ndarray, taper: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Fill `out` (channels, 2, M, n), and return each element's tapered sums of I and Q."""
        num_elements, num_outputs = out.shape[2:]
        # Moving I and Q as one word is several times faster than moving them apart.
        words = piece.view(f"u{2 * piece.itemsize}")[..., 0].T.copy()
        rows = words.view(piece.dtype).astype(np.float32, copy=False).reshape(num_elements, -1, 2 * self.decimation)
        products = self._matrix @ rows.reshape(-1, rows.shape[2]).T
        products = products.reshape(-1, *out.shape[:3], rows.shape[1])
        # Output n takes branch p's product with row n + p.
        strides = (products.strides[0] + products.itemsize, *products.strides[1:])
        np.ndarray((len(products), *out.shape), np.float32, products, 0, strides).sum(axis=0, out=out)
        sums = taper @ rows[:, :num_outputs]
        return sums.reshape(num_elements, -1, 2).sum(axis=1, dtype=np.float64)

    def _prepare(self, num_outputs: int) -> None:
        self._mixer = np.exp(-2j * np.pi * self._offsets * self.decimation * np.arange(num_outputs)).astype(
            np.complex64
        )
        # A plain mean would let a strong neighbour leak in past the stop band.
        self._taper = np.hanning(num_outputs + 2)[1:-1].astype(np.float32)
