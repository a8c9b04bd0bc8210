"""The adaptive detector's tests. Each runs on spans: a frame's windows and, in the last place, the whole frame.

A strength is above 1 where there is a signal, and `samples` is each span's number of independent samples.
"""

import cython
import numpy as np
from cython import Py_ssize_t as Index
from cython.cimports.libc.math import log10, sqrt

from deepaoa_ros.kernels.matrices import coherence, loaded, mean_of, relative_eigenvalues

Row = cython.typedef(cython.double[:])
Table = cython.typedef(cython.double[:, :])

BLIND_SNR = 0.45  # -3.5 dB: coherence beyond what a receiver's own noise shows
NOISE_SPREAD = 1.7  # real noise's largest eigenvalue over its smallest, with correlations of 0.15
WANDER = 1.1  # real noise drifts, so no number of samples makes a smaller rise a signal
DISTORTION = 0.012  # clipping and phase drift leave eigenvalues up to this share of the largest


@cython.ccall
def noise_reach(num_elements: Index, samples: float) -> float:
    """What white noise's largest eigenvalue, in so many samples, passes less than once in a million frames.

    This is the Marchenko-Pastur edge, with a margin for the tail beyond it.
    """
    return (1 + (sqrt(num_elements) + 1.3) / sqrt(samples)) ** 2


@cython.ccall
def blind_limit(num_elements: Index, samples: float) -> float:
    """The most that unknown noise can spread the eigenvalues of its coherence."""
    sampling_spread = noise_reach(num_elements, samples) ** 2
    return max(1 + BLIND_SNR * num_elements, NOISE_SPREAD * sampling_spread)


@cython.ccall
def learned_limit(num_elements: Index, samples: float, noise_samples: float) -> float:
    """The most that noise can stand out from what was learned of it."""
    return max(WANDER, noise_reach(num_elements, 1 / (1 / samples + 1 / noise_samples)))


def spread(spans: np.ndarray) -> np.ndarray:
    """The largest eigenvalue of each span's coherence over its smallest."""
    eigenvalues = relative_eigenvalues(coherence(spans), np.eye(spans.shape[-1]))
    return eigenvalues[:, 0] / eigenvalues[:, -1]


def blind_strengths(spans: np.ndarray, samples: Row) -> np.ndarray:
    strengths = spread(spans)
    out: Row = strengths
    size: Index = spans.shape[-1]
    for span in range(len(out)):
        out[span] = (out[span] - 1) / (blind_limit(size, samples[span]) - 1)
    return strengths


def learned_strengths(spans: np.ndarray, samples: Row, noise: np.ndarray, noise_samples: float) -> np.ndarray:
    """The elements' gains cancel out of these."""
    strengths = relative_eigenvalues(coherence(spans), coherence(noise))[:, 0]
    out: Row = strengths
    for span in range(len(out)):
        out[span] = (out[span] - 1) / (learned_limit(len(noise), samples[span], noise_samples) - 1)
    return strengths


def floor_moved(spans: np.ndarray, samples: Row, noise: np.ndarray, noise_samples: float) -> bool:
    """Whether the power changed as no signal changes it: it fell, rose all round, or rose without coherence."""
    eigenvalues: Table = relative_eigenvalues(spans, noise)
    distortion: float = DISTORTION
    tolerance: float = 0
    for span in range(len(eigenvalues)):
        floor, tolerance = eigenvalues[span, -1], 1.05 * learned_limit(len(noise), samples[span], noise_samples)
        if floor < 1 / tolerance or floor > tolerance + distortion * eigenvalues[span, 0]:
            return True
    if eigenvalues[-1, 0] <= 2 * tolerance:  # no element's power has risen by more than that eigenvalue
        return False
    whole: cython.doublecomplex[:, :] = spans[-1]
    before: cython.doublecomplex[:, :] = noise
    for m in range(len(whole)):
        if whole[m, m].real > 2 * tolerance * before[m, m].real:
            return bool(blind_strengths(spans[-1:], samples[-1:])[0] <= 1)
    return False


def choose_windows(strengths: Row) -> np.ndarray:
    """The windows that stand out by themselves, or all of them for a signal too weak for most to show."""
    num_windows = len(strengths) - 1
    active = np.zeros(num_windows, bool)
    num_active: Index = 0
    within: float = 0
    without: float = 0
    for window in range(num_windows):
        if strengths[window] > 1:
            active[window], num_active, within = True, num_active + 1, within + strengths[window]
        else:
            without += strengths[window]
    if strengths[-1] > 1 and (not num_active or without * num_active > 0.5 * within * (num_windows - num_active)):
        active[:] = True
    return active


def shortfalls_db(windows: np.ndarray) -> list[float]:
    """How far each element's power, over all the windows, is below the strongest's."""
    whole: cython.doublecomplex[:, :] = loaded(mean_of(windows))
    strongest: float = 0
    for m in range(len(whole)):
        strongest = max(strongest, whole[m, m].real)
    return [10 * log10(strongest / whole[m, m].real) for m in range(len(whole))]
