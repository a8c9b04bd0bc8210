"""The loops that every array estimator shares, over a batch of B frames."""

import cython
import numpy as np
from cython import Py_ssize_t as Index
from cython import double, doublecomplex
from cython.cimports.libc.math import INFINITY, M_PI, cos, sin, sqrt

Row = cython.typedef(cython.const[double][:])
Table = cython.typedef(cython.const[double][:, :])
Stack = cython.typedef(cython.const[doublecomplex][:, :, :])


def steering(positions: Table, azimuths: np.ndarray) -> np.ndarray:
    """Each element's response to plane waves: (M, 2) in wavelengths and azimuths (...) give (..., M)."""
    angles = np.asarray(azimuths, float)
    responses = np.empty((*angles.shape, len(positions)), complex)
    flat: Row = angles.ravel()
    out: doublecomplex[::1] = responses.ravel()
    for index in range(len(flat)):
        ahead, left = cos(flat[index]), sin(flat[index])
        for m in range(len(positions)):
            phase = 2 * M_PI * (positions[m, 0] * ahead + positions[m, 1] * left)
            out[index * len(positions) + m] = cos(phase) + 1j * sin(phase)
    return responses


def level(
    covariances: doublecomplex[:, :, :], noise: Stack, samples: double[:, :], is_calibrated: cython.bint, weak: float
) -> tuple[np.ndarray, np.ndarray]:
    """Give (B, M, M) equal gains and white noise, in place. Calibrated frames have equal gains already.

    `samples` (2, B) are the frames' and the noise's, and the first row is lowered by the noise's own uncertainty.
    Returns whether each frame's noise is known, and whether one of its elements is `weak` times too weak.
    """
    size: Index = covariances.shape[1]
    flags = np.empty((2, len(covariances)), bool)
    out: cython.uchar[:, ::1] = flags
    levels: double[::1] = np.empty(size)
    for index in range(len(covariances)):
        known: cython.bint = samples[1, index] > 0
        if known:
            samples[0, index] = 1 / (1 / samples[0, index] + 1 / max(samples[1, index], 1.0))
        mean: float = 0
        least: float = INFINITY
        most: float = 0
        for m in range(size):
            levels[m] = noise[index, m, m].real if known else covariances[index, m, m].real
            mean, least, most = mean + levels[m] / size, min(least, levels[m]), max(most, levels[m])
        unbalanced: cython.bint = least * weak < most and (known or not is_calibrated)
        out[0, index], out[1, index] = known, unbalanced
        # A signal's uneven strength across a sound array is evidence of multipath, so that is left in.
        if is_calibrated or not (known or unbalanced):
            levels[:] = mean
        for m in range(size):
            for k in range(size):
                if known:  # Whitening would bend the steering vectors. Taking away the noise's coloured part doesn't.
                    covariances[index, m, k] -= noise[index, m, k] - (levels[m] if m == k else 0)
                covariances[index, m, k] *= 1 / sqrt(levels[m] * levels[k])
    return flags[0], flags[1]


def total_snr(eigenvalues: Table, noise_known: cython.const[cython.uchar][:]) -> np.ndarray:
    ratios = np.empty(len(eigenvalues))
    out: double[::1] = ratios
    for index in range(len(eigenvalues)):
        mean: float = 0
        for m in range(eigenvalues.shape[1]):
            mean += eigenvalues[index, m] / eigenvalues.shape[1]
        out[index] = max(mean / (1 if noise_known[index] else eigenvalues[index, -1]) - 1, 1e-3)
    return ratios


def find_dips(curves: Table, grid: Row, count: Index) -> np.ndarray:
    """The lowest minima of curves (R, grid), refined as parabolas: azimuths, depths and curvatures, (3, R, count).

    Where a curve has too few, the rest are at the grid's start and have no curvature.
    """
    found = np.zeros((3, len(curves), count))
    out: double[:, :, ::1] = found
    picks: Index[::1] = np.empty(count + 1, np.intp)
    step = grid[1] - grid[0]
    for row in range(len(curves)):
        num_picks: Index = 0
        for point in range(1, len(grid) - 1):
            if curves[row, point - 1] >= curves[row, point] < curves[row, point + 1]:
                place: Index = num_picks
                while place and curves[row, picks[place - 1]] > curves[row, point]:
                    picks[place], place = picks[place - 1], place - 1
                picks[place], num_picks = point, min(num_picks + 1, count)
        out[0, row] = grid[1]
        for place in range(num_picks):
            point = picks[place]
            before, lowest, after = curves[row, point - 1], curves[row, point], curves[row, point + 1]
            slope = (after - before) / (2 * step)
            curvature: float = max((after + before - 2 * lowest) / step**2, 1e-12)
            out[0, row, place] = grid[point] - slope / curvature
            out[1, row, place] = lowest - slope**2 / (2 * curvature)
            out[2, row, place] = curvature
    return found


def power_shares(covariances: Stack, eigenvalues: Table, waves: Stack) -> np.ndarray:
    """Each source's share of the signal's power by least squares, (B, K). An absent source's wave (B, K, M) is NaN."""
    count: Index = waves.shape[1]
    size: Index = waves.shape[2]
    shares = np.empty((len(waves), count))
    out: double[:, ::1] = shares
    system: double[:, ::1] = np.empty((count, count + 1))  # the normal equations, with the power received last
    for index in range(len(waves)):
        for row in range(count):
            received: doublecomplex = 0
            for m in range(size):
                for k in range(size):
                    signal: doublecomplex = covariances[index, m, k] - (eigenvalues[index, -1] if m == k else 0)
                    received += waves[index, row, m].conjugate() * signal * waves[index, row, k]
            system[row, count] = _or_zero(received.real)
            for column in range(count):
                overlap: doublecomplex = 0
                for m in range(size):
                    overlap += waves[index, row, m].conjugate() * waves[index, column, m]
                system[row, column] = _or_zero(overlap.real**2 + overlap.imag**2) + (1e-3 if row == column else 0)
        total: float = 0
        for pivot in range(count):
            for row in range(count):
                ratio: float = 0 if row == pivot else system[row, pivot] / system[pivot, pivot]
                for column in range(pivot, count + 1):
                    system[row, column] -= ratio * system[pivot, column]
        for row in range(count):
            out[index, row] = max(system[row, count] / system[row, row], 1e-6 * eigenvalues[index, 0])
            total += out[index, row]
        for row in range(count):
            out[index, row] /= total
    return shares


@cython.cfunc
@cython.exceptval(check=False)
def _or_zero(value: float) -> float:
    return value if value == value else 0
