# cython: boundscheck=False, wraparound=False
"""The channel filter's arithmetic. A lane is the I or the Q of one element."""

import cython
import numpy as np
from cython import Py_ssize_t as Index
from cython.cimports.libc.string import memcpy

Raw = cython.fused_type(cython.uchar, cython.schar, cython.short, cython.float)
Row = cython.typedef(cython.float[::1])
Floats = cython.typedef(cython.float[:, ::1])
Complexes = cython.typedef(cython.floatcomplex[:, ::1])
Indices = cython.typedef(Index[::1])

PIECE = cython.declare(Index, 512)  # outputs times lanes, so that a piece's samples stay in the nearest caches


def decimate(raw: cython.const[Raw][:, ::1], taps: Complexes, step: Index, taper: Floats) -> tuple[np.ndarray, ...]:
    """Every `step`th output of filters (F, T) on samples (time, lanes), as (F, M, N), and each element's mean, (M,).

    Each filter must be the conjugate of its own mirror image, which halves the multiplications.
    `taper` (N, 2) is the weight in the mean of each step's first sample, and that weight's slope.
    """
    lanes: Index = raw.shape[1]
    length: Index = taps.shape[1]
    if not 0 < lanes <= 32 or length % step or len(raw) < (len(taper) - 1) * step + length:
        raise ValueError("The samples don't fit the filter.")
    filtered, means = np.empty((len(taps), lanes // 2, len(taper)), np.complex64), np.zeros(step * lanes)
    out: cython.longlong[:, :, ::1] = filtered.view(np.longlong)  # I and Q move faster as one word
    totals: cython.double[::1] = means
    row = np.empty(PIECE, np.float32)
    sums: Row = row
    words: cython.longlong[::1] = row.view(np.longlong)
    floats: Row = np.empty(step * lanes, np.float32)
    parts: Row = np.zeros(step * lanes, np.float32)
    places: Row = np.arange(step, dtype=np.float32).repeat(lanes)
    phases: Floats = _aligned(step, PIECE + length // step * lanes)
    starts: Indices = np.empty(length, np.intp)
    for tap in range(length):
        starts[tap] = tap % step * phases.shape[1] + tap // step * lanes

    piece, width = PIECE // lanes, step * lanes
    for number in range((len(taper) + piece - 1) // piece):
        first = number * piece
        count: Index = min(piece, len(taper) - first)
        for n in range(count + length // step - 1):
            source = cython.address(raw[(first + n) * step, 0])
            weight: cython.float = taper[first + n, 0] if n < count else 0
            slope: cython.float = taper[first + n, 1] if n < count else 0
            for i in range(width):
                floats[i] = source[i]
                parts[i] += (weight + slope * places[i]) * floats[i]
            # A width that is spelled out gets faster code: one element, KerberosSDR's four, KrakenSDR's five.
            if lanes == 2:
                _deal(floats, phases, n, 2)
            elif lanes == 8:
                _deal(floats, phases, n, 8)
            elif lanes == 10:
                _deal(floats, phases, n, 10)
            else:
                _deal(floats, phases, n, lanes)
        for i in range(width):  # into double precision, before rounding builds up
            totals[i], parts[i] = totals[i] + parts[i], 0
        for index in range(len(taps)):
            _convolve(phases, starts, taps[index], count * lanes, sums)
            for m in range(lanes // 2):
                for n in range(count):
                    out[index, m, first + n] = words[n * (lanes // 2) + m]
    return filtered, means.reshape(step, lanes).sum(axis=0).view(complex)


def mix(channels: cython.floatcomplex[:, :, ::1], offsets: Complexes, gains: Complexes, mixers: Complexes) -> None:
    """Take offsets (C, M) from channels (C, M, N), then multiply them by gains (C, M) and mixers (C, N), in place."""
    for index in range(len(channels)):
        for m in range(channels.shape[1]):
            row, mixer, offset, gain = channels[index, m], mixers[index], offsets[index, m], gains[index, m]
            for n in range(len(row)):
                row[n] = (row[n] - offset) * gain * mixer[n]


def _aligned(rows: int, columns: int) -> np.ndarray:
    """Zeros whose rows start on a cache line. A load that straddles two costs double."""
    columns += -columns % 16
    spare = np.zeros(rows * columns + 16, np.float32)
    return spare[-spare.ctypes.data // 4 % 16 :][: rows * columns].reshape(rows, columns)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _deal(samples: Row, phases: Floats, n: Index, lanes: Index) -> cython.void:
    """Deal a step's samples to the rows of `phases`, so that what a tap meets in successive outputs is contiguous."""
    for phase in range(len(phases)):
        memcpy(cython.address(phases[phase, n * lanes]), cython.address(samples[phase * lanes]), 4 * lanes)


@cython.cfunc
@cython.exceptval(check=False)
def _convolve(phases: Floats, starts: Indices, taps: cython.floatcomplex[::1], size: Index, sums: Row) -> cython.void:
    """A tap and its mirror image share a real part, for their samples' sum, and an imaginary, for the difference."""
    last = len(taps) - 1
    even = cython.declare(cython.float[32])  # as many as the registers hold
    odd = cython.declare(cython.float[32])
    for block in range((size + 31) // 32):
        samples = cython.address(phases[0, 32 * block])
        middle: cython.float = 0 if last % 2 else taps[last // 2].real
        for i in range(32):
            even[i], odd[i] = middle * samples[starts[last // 2] + i], 0
        for tap in range(len(taps) // 2):
            early, late, weight = samples + starts[tap], samples + starts[last - tap], taps[tap]
            for i in range(32):
                even[i] += weight.real * (early[i] + late[i])
                odd[i] += weight.imag * (early[i] - late[i])
        for n in range(16):  # even + j odd
            sums[32 * block + 2 * n] = even[2 * n] - odd[2 * n + 1]
            sums[32 * block + 2 * n + 1] = even[2 * n + 1] + odd[2 * n]
