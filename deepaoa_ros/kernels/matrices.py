# cython: boundscheck=False, wraparound=False
"""Stacks (B, M, M) of Hermitian matrices so small that LAPACK and NumPy spend their time on getting ready."""

import cython
import numpy as np
from cython import Py_ssize_t as Index
from cython import doublecomplex
from cython.cimports.libc.math import copysign, fabs, sqrt

Matrix = cython.typedef(doublecomplex[:, ::1])
Stack = cython.typedef(doublecomplex[:, :, ::1])

MAX_SWEEPS = cython.declare(cython.int, 30)
NEGLIGIBLE = cython.declare(cython.double, 1e-12)  # an off-diagonal entry's square, over its diagonal entries' product


def mean_outer(signals: np.ndarray) -> np.ndarray:
    """The mean of x x^H over the last axis of (M, N) or (B, M, N), in single precision."""
    if signals.ndim == 2:
        return mean_outer(signals[None])[0]
    is_ready = signals.dtype == np.complex64 and signals.strides[2] == signals.itemsize
    samples: cython.const[cython.floatcomplex][:, :, :] = signals if is_ready else signals.astype(np.complex64, "C")
    size: Index = samples.shape[1]
    length: Index = samples.shape[2]
    means = np.empty((len(samples), size, size), np.complex64)
    out: cython.floatcomplex[:, :, ::1] = means
    for index in range(len(samples)):
        for row in range(size):
            for column in range(row + 1):
                x = cython.cast(cython.p_float, cython.address(samples[index, row, 0]))
                y = cython.cast(cython.p_float, cython.address(samples[index, column, 0]))
                out[index, row, column] = _correlate(x, y, length) * (1.0 / length)
                out[index, column, row] = out[index, row, column].conjugate()
    return means


@cython.cfunc
@cython.exceptval(check=False)
def _correlate(x: cython.p_float, y: cython.p_float, length: Index) -> doublecomplex:
    """The sum of x times y's conjugate, from pairs of I and Q. Many running sums let the processor add them at once."""
    straight = cython.declare(cython.float[32])
    crossed = cython.declare(cython.float[32])
    for i in range(32):
        straight[i] = crossed[i] = 0
    for block in range(length // 16):
        for n in range(16):
            i, at = 2 * n, 32 * block + 2 * n
            straight[i] += x[at] * y[at]
            straight[i + 1] += x[at + 1] * y[at + 1]
            crossed[i] += x[at] * y[at + 1]
            crossed[i + 1] += x[at + 1] * y[at]
    total: doublecomplex = 0
    for n in range(16):
        total += straight[2 * n] + straight[2 * n + 1] + 1j * (crossed[2 * n + 1] - crossed[2 * n])
    for n in range(length - length % 16, length):
        total += (x[2 * n] + 1j * x[2 * n + 1]) * (y[2 * n] - 1j * y[2 * n + 1])
    return total


def mean_of(matrices: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
    """The mean, in double precision, of all of (B, M, M) or of those that (B,) chooses."""
    stack: cython.const[doublecomplex][:, :, :] = np.asarray(matrices, complex)
    mean = np.zeros((stack.shape[1], stack.shape[2]), complex)
    out: Matrix = mean
    places = range(len(stack)) if chosen is None else chosen[: len(stack)].nonzero()[0].tolist()
    if not places:
        raise ValueError("There is nothing to take the mean of.")
    share: float = 1.0 / len(places)
    index: Index
    for index in places:
        for m in range(stack.shape[1]):
            for k in range(stack.shape[2]):
                out[m, k] += share * stack[index, m, k]
    return mean


def loaded(covariances: np.ndarray) -> np.ndarray:
    """Double-precision copies of (..., M, M) that can be inverted, even with a dead element or no noise at all."""
    copies = np.array(covariances, complex, order="C")
    out: Stack = _stacked(copies)
    for index in range(len(out)):
        largest: float = 0
        for m in range(out.shape[1]):
            largest = max(largest, out[index, m, m].real)
        for m in range(out.shape[1]):
            # The first term covers rounding in float32 products and in tables printed to five digits.
            out[index, m, m] += 1e-4 * out[index, m, m].real + 1e-12 * largest + 1e-60
    return copies


def coherence(covariances: np.ndarray) -> np.ndarray:
    """Copies of (..., M, M) with every element's power scaled to 1."""
    copies = np.array(covariances, complex, order="C")
    out: Stack = _stacked(copies)
    size: Index = out.shape[1]
    for index in range(len(out)):
        for m in range(size):
            scale = 1 / sqrt(out[index, m, m].real)
            for k in range(size):
                out[index, m, k] *= scale
                out[index, k, m] *= scale
    return copies


def decompose(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues (B, M), largest first and none under a millionth of that, and eigenvectors (B, M, M) as columns."""
    work: Stack = _stacked(np.array(matrices, complex, order="C"))
    size: Index = work.shape[1]
    eigenvalues, eigenvectors = np.empty((len(work), size)), np.zeros((len(work), size, size), complex)
    values: cython.double[:, ::1] = eigenvalues
    vectors: Stack = eigenvectors
    for index in range(len(work)):
        for m in range(size):
            vectors[index, m, m] = 1
        _diagonalise(work[index], vectors[index], values[index])
        for m in range(size):
            values[index, m] = max(values[index, m], 1e-6 * values[index, 0])
    return eigenvalues, eigenvectors


def relative_eigenvalues(covariances: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """How many times stronger than the reference each principal direction of (B, M, M) is, largest first: (B, M)."""
    work: Stack = _stacked(np.array(covariances, complex, order="C"))
    factor: Matrix = np.array(reference, complex, order="C").reshape(work.shape[1], work.shape[1])
    size = len(factor)
    eigenvalues = np.empty((len(work), size))
    values: cython.double[:, ::1] = eigenvalues
    # Each step of the reference's Cholesky factorisation is done to the covariances' rows and columns too.
    for m in range(size):
        scale = 1 / sqrt(factor[m, m].real)
        for row in range(m + 1, size):
            share = factor[row, m] * scale * scale
            for k in range(m + 1, size):
                factor[row, k] -= share * factor[m, k]
            for index in range(len(work)):
                for k in range(size):
                    work[index, row, k] -= share * work[index, m, k]
                for k in range(size):
                    work[index, k, row] -= share.conjugate() * work[index, k, m]
        for index in range(len(work)):
            for k in range(size):
                work[index, m, k] *= scale
                work[index, k, m] *= scale
    for index in range(len(work)):
        _diagonalise(work[index], factor[:0], values[index])
    return eigenvalues


@cython.cfunc
def _stacked(matrices: np.ndarray) -> np.ndarray:
    shape = matrices.shape
    size = shape[len(shape) - 1]
    return matrices if shape[1:] == (size, size) else matrices.reshape(-1, size, size)


@cython.cfunc
@cython.exceptval(check=False)
def _diagonalise(matrix: Matrix, vectors: Matrix, values: cython.double[::1]) -> cython.void:
    """Jacobi's method. It spoils `matrix`, turns the columns of `vectors` with it, and sorts them by `values`."""
    size = len(matrix)
    for m in range(size):
        values[m] = matrix[m, m].real
    for _ in range(MAX_SWEEPS):
        settled: cython.bint = True
        for p in range(size):
            for q in range(p + 1, size):
                link = matrix[p, q]
                squared = link.real * link.real + link.imag * link.imag
                if not squared > NEGLIGIBLE * fabs(values[p] * values[q]):
                    continue
                settled, gap = False, (values[q] - values[p]) / 2
                ratio = 1 / (gap + copysign(sqrt(gap * gap + squared), gap))
                cosine = 1 / sqrt(1 + squared * ratio * ratio)
                sine = link * (ratio * cosine)
                values[p] -= squared * ratio
                values[q] += squared * ratio
                matrix[p, q] = matrix[q, p] = 0
                for k in range(size):
                    if k != p and k != q:
                        x, y = matrix[k, p], matrix[k, q]
                        matrix[k, p], matrix[k, q] = cosine * x - sine.conjugate() * y, sine * x + cosine * y
                        matrix[p, k], matrix[q, k] = matrix[k, p].conjugate(), matrix[k, q].conjugate()
                for k in range(len(vectors)):
                    x, y = vectors[k, p], vectors[k, q]
                    vectors[k, p], vectors[k, q] = cosine * x - sine.conjugate() * y, sine * x + cosine * y
        if settled:
            break
    for p in range(size):
        for q in range(p + 1, size):
            if values[q] > values[p]:
                values[p], values[q] = values[q], values[p]
                for k in range(len(vectors)):
                    vectors[k, p], vectors[k, q] = vectors[k, q], vectors[k, p]
