"""The channel filter: a polyphase decimator, run as float32 matrix products on cache-sized pieces."""

from collections.abc import Sequence

import numpy as np

from deepaoa_ros.dsp.frames import Correction
from deepaoa_ros.dsp.low_pass import LowPass

PIECE_SAMPLES = 32_768
# Each raw type's zero and full scale.
SCALES = {"uint8": (127.5, 127.5), "int8": (0.0, 128.0), "int16": (0.0, 32768.0), "float32": (0.0, 1.0)}


def to_complex(raw: np.ndarray) -> np.ndarray:
    """Raw (..., 2) samples as complex64 (...), with a full scale of 1."""
    zero, full_scale = SCALES[raw.dtype.name]
    pairs = (raw.astype(np.float32, order="C") - np.float32(zero)) / np.float32(full_scale)
    return pairs.view(np.complex64)[..., 0]


class ChannelFilter:
    """Cuts channels of one width out of a band, removes the radio's DC spike, and mixes each to zero.

    A correction is folded into each element's taps, and so costs nothing.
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
        self._mixer = self._taper = self._rows = self._products = np.empty(0, np.float32)

        correction = correction or Correction(np.zeros(1), np.ones(1))
        times = np.arange(len(self.taps)) - correction.delays[:, None, None]
        band_pass = low_pass.taps(correction.delays[:, None]) * np.exp(-2j * np.pi * self._offsets * times)
        band_pass *= correction.gains[:, None, None]  # (elements, channels, taps)
        self._dc_gains = band_pass.sum(axis=2).T[..., None]
        # The last branches add up each row, for the mean. Where a channel passes DC, and the mean must be free of
        # neighbours too, a ramp lets the taper slope within a row.
        self._num_moments = 1 + (abs(self._dc_gains).max() > 0.01)
        moments = (np.arange(self.decimation) - (self.decimation - 1) / 2) ** np.arange(self._num_moments)[:, None]
        branches = band_pass.reshape(*band_pass.shape[:2], -1, self.decimation).swapaxes(1, 2)
        branches = branches.reshape(len(band_pass), -1, self.decimation)
        branches = np.concatenate([branches, np.tile(moments, (len(branches), 1, 1))], axis=1).conj()
        # Complex products as real ones. A row of interleaved I and Q meets the conjugate to give the real part,
        # and j times that to give the imaginary part.
        parts = np.ascontiguousarray(np.stack([branches, 1j * branches], axis=2), np.complex64)
        self._matrix = parts.view(np.float32).reshape(len(parts), -1, 2 * self.decimation)
        self._ones = np.ones(len(self.taps) // self.decimation, np.float32)

        lags = range(0, len(self.taps), self.decimation)
        correlation = np.array([self.taps[lag:] @ self.taps[: len(self.taps) - lag] for lag in lags])
        self.independent_share = float(1 / (2 * np.sum((correlation / correlation[0]) ** 2) - 1))

    def apply(self, raw: np.ndarray, position: int = 0) -> np.ndarray:
        """Filter raw (N * decimation + overlap, M, 2) samples into complex64 (channels, M, N).

        `position` is the first sample's place in the stream, which keeps the phase continuous from call to call.
        """
        num_outputs, num_elements = (len(raw) - self.overlap) // self.decimation, raw.shape[1]
        step = max(64, PIECE_SAMPLES // self.decimation)
        if self._taper.shape[-1] != num_outputs:
            self._prepare(num_outputs, num_elements * (step + len(self._ones)))
        out = np.empty((len(self._offsets), num_elements, num_outputs), np.complex64)
        total = np.zeros((num_elements, 2))
        for start in range(0, num_outputs, step):
            piece = raw[start * self.decimation : (start + step) * self.decimation + self.overlap]
            total += self._convolve(piece, self._taper[:, start : start + step], out[..., start : start + step])

        # The mean is taken before decimation, where no signal has yet aliased onto zero.
        out -= (self._dc_gains * total.view(np.complex128)).astype(np.complex64)
        start_phases = np.exp(-2j * np.pi * self._offsets * position) / SCALES[raw.dtype.name][1]
        out *= (self._mixer * start_phases.astype(np.complex64))[:, None]
        return out

    def _convolve(self, piece: np.ndarray, taper: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Fill `out` (channels, M, n), and return each element's share of the mean I and Q, (M, 2)."""
        num_channels, num_elements, num_outputs = out.shape
        num_rows = len(piece) // self.decimation
        # Moving I and Q as one word is several times faster than moving them apart.
        words = np.ascontiguousarray(piece.view(f"u{2 * piece.itemsize}")[..., 0].T)
        rows = self._rows[: piece.size].reshape(num_elements, num_rows, -1)
        rows[:] = words.view(piece.dtype).reshape(rows.shape)
        products = self._products[: self._matrix.shape[1] * num_elements * num_rows].reshape(-1, num_elements, num_rows)
        np.matmul(self._matrix, rows.swapaxes(1, 2), out=products.swapaxes(0, 1))
        # Output n takes branch p's product with row n + p.
        size = 2 * num_channels * num_elements * num_rows
        skewed = np.ndarray((len(self._ones), size), np.float32, products, 0, (4 * (size + 1), 4))
        planes = (self._ones @ skewed).reshape(num_channels, 2, num_elements, num_rows)[..., :num_outputs]
        out.real, out.imag = planes[:, 0], planes[:, 1]
        moments = products[-2 * len(taper) :, :, :num_outputs].reshape(len(taper), 2, num_elements, -1)
        return (moments @ taper[:, None, :, None]).sum(axis=(0, 3)).T

    def _prepare(self, num_outputs: int, num_rows: int) -> None:
        turns = self._offsets * self.decimation * np.arange(num_outputs)
        self._mixer = np.exp(-2j * np.pi * turns).astype(np.complex64)
        # A plain mean would let a strong neighbour leak in past the stop band.
        taper = np.hanning(num_outputs + 2)
        with_slope = np.array([taper, np.gradient(taper) / self.decimation])[: self._num_moments, 1:-1]
        self._taper = (with_slope / (taper.sum() * self.decimation)).astype(np.float32)
        # Kept, because the allocator would hand arrays of this size back to the kernel after every piece.
        self._rows, self._products = (np.empty(num_rows * size, np.float32) for size in self._matrix.shape[:0:-1])
