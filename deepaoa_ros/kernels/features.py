"""The network's input and output, entry by entry. `estimators.features` explains them.

A change to what either means needs a new format version for model files.
"""

import cython
import numpy as np
from cython import Py_ssize_t as Index
from cython import double, doublecomplex
from cython.cimports.libc.math import M_PI, NAN, asin, cos, exp, log, lrint, remainder, sin, sqrt

Row = cython.typedef(cython.const[double][:])
Table = cython.typedef(cython.const[double][:, :])
Stack = cython.typedef(cython.const[doublecomplex][:, :, :])
Features = cython.typedef(cython.float[::1])

# There is a slot for the one source of one, for each of two, and for each of three.
SLOT_COUNTS = np.array([1, 2, 2, 3, 3, 3])
MAX_SOURCES = cython.declare(Index, SLOT_COUNTS.max())
NUM_SLOTS = cython.declare(Index, len(SLOT_COUNTS))
# A further source must be four times as likely as not: one split in two is worse than two merged.
DOUBT = cython.declare(double, 1.4)


def music_nulls(eigenvectors: Stack, responses: cython.const[doublecomplex][:, :], most: Index) -> np.ndarray:
    """The power of each response (grid, M) that 1 to `most` sources leave unexplained: (B, most, grid)."""
    size: Index = responses.shape[1]
    nulls = np.empty((len(eigenvectors), most, len(responses)))
    out: double[:, :, ::1] = nulls
    for index in range(len(eigenvectors)):
        for point in range(len(responses)):
            left: float = size
            for source in range(most):
                along: doublecomplex = 0
                for m in range(size):
                    along += responses[point, m].conjugate() * eigenvectors[index, m, source]
                left -= along.real**2 + along.imag**2
                out[index, source, point] = left
    return nulls


def encode(subspaces: object, dips: object, responses: np.ndarray, manifold: object) -> np.ndarray:
    """Features (B, F), from MUSIC's dips (B, counts, 3) and the response (B, M) towards the strongest source."""
    eigenvalues: Table = subspaces.eigenvalues
    eigenvectors: Stack = subspaces.eigenvectors
    samples: Row = subspaces.samples
    noise_known: cython.const[cython.uchar][:] = subspaces.noise_known
    azimuths: cython.const[double][:, :, :] = dips.azimuths
    depths: cython.const[double][:, :, :] = dips.depths
    curvatures: cython.const[double][:, :, :] = dips.curvatures
    ahead: cython.const[doublecomplex][:, :] = responses
    is_line: cython.bint = manifold.is_line
    is_circle: cython.bint = manifold.is_circle
    spacing: float = manifold.spacing
    size: Index = eigenvalues.shape[1]
    most: Index = azimuths.shape[1]
    area = size * size
    features = np.zeros((len(samples), 4 * NUM_SLOTS + (most + (most > 1) + 1) * area + 2 * most + 5), np.float32)
    out: cython.float[:, ::1] = features
    turned: doublecomplex[::1] = np.empty(size, complex)
    excess = cython.declare(double[3])

    for index in range(len(samples)):
        row, strongest = out[index], azimuths[index, 0, 0]
        _fill_slots(row, azimuths[index], depths[index], curvatures[index], is_line)
        at: Index = 4 * NUM_SLOTS

        # Each leading eigenvector's projector, which doesn't depend on the vector's arbitrary phase, once turned.
        steps: Index = lrint(-strongest * size / (2 * M_PI)) if is_circle else 0
        for source in range(most):
            for m in range(size):
                k = (m + steps + size) % size
                turn = ahead[index, k].conjugate() * (sqrt(size) / (abs(ahead[index, k]) + 1e-9))
                turned[m] = eigenvectors[index, k, source] * turn
            for m in range(size):
                for k in range(size):
                    product = turned[m] * turned[k].conjugate()
                    row[at], at = product.real + product.imag, at + 1

        scatter = 0.3 / sqrt(samples[index])  # under this, whatever there is to see is sampling error
        for source in range(most):
            excess[source] = eigenvalues[index, source] / eigenvalues[index, -1] - 1 + scatter
        if most > 1:  # the second projector again, as faint as its source
            for entry in range(area):
                row[at], at = row[4 * NUM_SLOTS + area + entry] * sqrt(excess[1] / excess[0]), at + 1

        # The first projector's misfit, which is zero for a plane wave on a perfect array: its shape, then its size.
        squares: float = 0
        for entry in range(area):
            row[at + entry] = row[4 * NUM_SLOTS + entry] - abs(ahead[index, entry // size]) * abs(
                ahead[index, entry % size]
            )
            squares += row[at + entry] ** 2
        misfit = sqrt(squares) / size + 1e-3 + scatter / sqrt(excess[0])
        for entry in range(area):
            row[at + entry] /= misfit
        row[at + area], at = log(misfit) / 2 + 1, at + area + 1

        for source in range(most):
            row[at], at = log(excess[source]) / 4, at + 1
        for source in range(1, most):
            row[at], at = log(excess[source] / excess[0]) / 3 + 1, at + 1
        if is_circle:
            place = strongest * size / M_PI + 2 * steps
            row[at], row[at + 1] = place, cos(M_PI * place)
        else:
            row[at], row[at + 1] = sin(strongest), cos(strongest)
        row[at + 2], row[at + 3], row[at + 4] = 10 * spacing - 3, log(samples[index] / 4096) / 2, noise_known[index]
    return features


@cython.cfunc
def _fill_slots(row: Features, azimuths: Table, depths: Table, curvatures: Table, is_line: cython.bint) -> cython.void:
    """Each slot's offset, ascending within its count; then how deep its null is, how sharp, and that it is there."""
    offsets = cython.declare(double[3])
    for count in range(1, MAX_SOURCES + 1):
        curve: Index = min(count, len(azimuths)) - 1
        for dip in range(count):
            found, centre = azimuths[curve, dip], azimuths[0, 0]
            offset: float = sin(found) - sin(centre) if is_line else remainder(found - centre, 2 * M_PI)
            offsets[dip] = offset if curvatures[curve, dip] else 0
        for dip in range(count):
            slot: Index = count * (count - 1) // 2
            for other in range(count):
                slot += offsets[other] < offsets[dip] or (offsets[other] == offsets[dip] and other < dip)
            if curvatures[curve, dip]:
                row[slot] = offsets[dip]
                row[slot + NUM_SLOTS] = log(max(depths[curve, dip], 0.0) + 1e-5) / 4 + 1
                row[slot + 2 * NUM_SLOTS] = log(curvatures[curve, dip] + 1e-3) / 3
                row[slot + 3 * NUM_SLOTS] = 1


def decode(outputs: Table, centres: Row, most: Index, is_line: cython.bint, least_sigma: float) -> np.ndarray:
    """Azimuths and standard deviations for the likeliest count, (2, B, 3). Those of absent sources are NaN."""
    decoded = np.empty((2, len(outputs), MAX_SOURCES))
    out: double[:, :, ::1] = decoded
    out[:] = NAN
    for index in range(len(outputs)):
        count: Index = 1
        for other in range(2, most + 1):
            if outputs[index, other - 1] - outputs[index, count - 1] > DOUBT * (other - count):
                count = other
        for source in range(count):
            slot = MAX_SOURCES + count * (count - 1) // 2 + source
            found: float = centres[index] + outputs[index, slot]
            sigma: float = max(exp(outputs[index, slot + NUM_SLOTS]), least_sigma)
            if is_line:  # The arcsine is lopsided, so take the wider side of the two-deviation interval.
                sine = _clip(found)
                found = asin(sine)
                sigma = max(found - asin(_clip(sine - 2 * sigma)), asin(_clip(sine + 2 * sigma)) - found) / 2
            out[0, index, source], out[1, index, source] = remainder(found, 2 * M_PI), min(sigma, M_PI / 2)
    return decoded


@cython.cfunc
@cython.exceptval(check=False)
def _clip(sine: float) -> float:
    return -1 if sine < -1 else 1 if sine > 1 else sine
