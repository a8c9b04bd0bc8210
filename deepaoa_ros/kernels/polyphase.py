# cython: boundscheck=False, wraparound=False
"""The channel filter's arithmetic. A lane is the I or the Q of one element."""

import cython
import numpy as np
from cython import Py_ssize_t as Index

Raw = cython.fused_type(cython.uchar, cython.schar, cython.short, cython.float)
Floats = cython.typedef(cython.float[:, ::1])
Complexes = cython.typedef(cython.floatcomplex[:, ::1])
Indices = cython.typedef(Index[::1])

PIECE = cython.declare(Index, 512)  # outputs times lanes, so that a piece's samples stay in the nearest caches


def decimate(raw: cython.const[Raw][:, ::1], taps: Complexes, step: Index, taper: Floats) -> tuple[np.ndarray, ...]:
    """Every `step`th output of filters (F, T) on samples (time, lanes), as (F, M, N), and each element's mean, (M,).

    Each filter must be the conjugate of its own mirror image, which halves the multiplications.
    `taper` (2, N x lanes) is each step's weight in the mean, and that weight's slope, repeated for every lane.
    """
    lanes: Index = raw.shape[1]
    length: Index = taps.shape[1]
    num_outputs: Index = taper.shape[1] // max(lanes, 1)
    if not 0 < lanes <= 32 or length % step or len(raw) < (num_outputs - 1) * step + length:
        raise ValueError("The samples don't fit the filter.")
    piece = PIECE // lanes
    filtered, means = np.empty((len(taps), lanes // 2, num_outputs), np.complex64), np.zeros(piece * lanes)
    out: cython.longlong[:, :, ::1] = filtered.view(np.longlong)  # I and Q move faster as one word
    totals: cython.double[::1] = means
    sums: Floats = _aligned(2, PIECE)
    words = cython.cast(cython.p_longlong, cython.address(sums[0, 0]))
    phases: Floats = _aligned(step, PIECE + length // step * lanes)
    starts: Indices = np.empty(length, np.intp)
    for tap in range(length):
        starts[tap] = tap % step * phases.shape[1] + tap // step * lanes
    ramp: cython.floatcomplex[::1] = np.empty(step, np.complex64)
    for tap in range(step):
        ramp[tap] = 1 + 1j * (tap - 0.5 * (step - 1))

    for number in range((num_outputs + piece - 1) // piece):
        first = number * piece
        count: Index = min(piece, num_outputs - first)
        _deal(cython.address(raw[first * step, 0]), phases, count + length // step - 1, lanes)
        _convolve(phases, starts, ramp, count * lanes, sums)
        for i in range(count * lanes):
            totals[i] += taper[0, first * lanes + i] * sums[0, i] + taper[1, first * lanes + i] * sums[1, i]
        for index in range(len(taps)):
            _convolve(phases, starts, taps[index], count * lanes, sums)
            for n in range(count * lanes // 2):  # the first row plus j times the second
                sums[0, 2 * n] -= sums[1, 2 * n + 1]
                sums[0, 2 * n + 1] += sums[1, 2 * n]
            for m in range(lanes // 2):
                for n in range(count):
                    out[index, m, first + n] = words[n * (lanes // 2) + m]
    return filtered, means.reshape(piece, lanes).sum(axis=0).view(complex)


def probe(
    raw: cython.const[Raw][:, :, :], weights: Complexes, step: Index, zero: float, limit: float
) -> tuple[np.ndarray, ...]:
    """Every `step`th output of each element's own short filter (M, T) on samples (time, M, I and Q), as (M, N).

    With them comes the share of each element's samples, of those looked at, that are further than `limit` from `zero`.
    """
    length: Index = weights.shape[1]
    count: Index = (len(raw) - length) // step + 1
    if raw.shape[1] != len(weights) or raw.shape[2] != 2 or len(raw) < length:
        raise ValueError("The samples don't fit the filter.")
    probes, clipped = np.zeros((len(weights), count), np.complex64), np.zeros(len(weights))
    out: Complexes = probes
    shares: cython.double[::1] = clipped
    for n in range(count):
        for m in range(len(weights)):
            for tap in range(length):
                i: float = raw[n * step + tap, m, 0] - zero
                q: float = raw[n * step + tap, m, 1] - zero
                out[m, n] += weights[m, tap] * (i + 1j * q)
                if tap == 0 and max(abs(i), abs(q)) > limit:
                    shares[m] += 1.0 / count
    return probes, clipped


def mix(channels: cython.floatcomplex[:, :, ::1], offsets: Complexes, gains: Complexes, mixers: Complexes) -> None:
    """Take offsets (C, M) from channels (C, M, N), then multiply them by gains (C, M) and mixers (C, N), in place."""
    if (
        not len(channels) == len(offsets) == len(gains) == len(mixers)
        or not channels.shape[1] == offsets.shape[1] == gains.shape[1]
        or channels.shape[2] != mixers.shape[1]
    ):
        raise ValueError("The samples don't fit the mixer.")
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
@cython.exceptval(check=False)
def _deal(raw: cython.pointer[cython.const[Raw]], phases: Floats, count: Index, lanes: Index) -> cython.void:
    """Deal `count` samples to each row of `phases`, so that what a tap meets in successive outputs is contiguous."""
    step, stride = len(phases), cython.cast(Index, phases.shape[1])
    for n in range(count):
        source, target = raw + n * step * lanes, cython.address(phases[0, n * lanes])
        if lanes == 2:  # A width that is spelled out gets faster code: one element, KerberosSDR's four, or five.
            _spread(source, target, step, stride, 2)
        elif lanes == 8:
            _spread(source, target, step, stride, 8)
        elif lanes == 10:
            _spread(source, target, step, stride, 10)
        else:
            _spread(source, target, step, stride, lanes)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _spread(
    source: cython.pointer[cython.const[Raw]], target: cython.p_float, count: Index, stride: Index, lanes: Index
) -> cython.void:
    sample = cython.declare(cython.float[32])
    for n in range(count):
        for lane in range(lanes):
            sample[lane] = source[n * lanes + lane]
        for lane in range(lanes):
            target[n * stride + lane] = sample[lane]


@cython.cfunc
@cython.exceptval(check=False)
def _convolve(
    phases: Floats, starts: Indices, taps: cython.floatcomplex[::1], size: Index, sums: Floats
) -> cython.void:
    """Filter by the taps' real parts, which are even, into `sums[0]`, and by their imaginary parts into `sums[1]`."""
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
        for i in range(32):
            sums[0, 32 * block + i] = even[i]
        for i in range(32):
            sums[1, 32 * block + i] = odd[i]
