"""Seeing, in the signal itself, that one tuner has lost samples.

Whatever the sources and reflections, they reach all elements at once. So an element is best predicted from the others
with no lag, unless it has slipped. A bare carrier shows nothing: for it a lag is only a phase.
"""

from functools import cache

import numpy as np
from scipy import fft

from deepaoa_ros.dsp.covariance import powers, whitener
from deepaoa_ros.dsp.frames import IqFrame
from deepaoa_ros.kernels.matrices import loaded, mean_outer

EVIDENCE = 40.0  # the log of a likelihood ratio, which chance all but never reaches
NUM_BINS = 64
NEAR_LAGS = 6  # in the channel's samples
TAILS = (1, 1 / 4, 1 / 16)  # a slip late in a frame shows only in its end
LEFT_OUT = 0.7  # an element that the others explain this much less well than one another may have slipped far
CLEAR = 0.8  # explained, of a signal that stands well out of the noise


def find_slip(frame: IqFrame) -> int | None:
    """The element that is out of step with the others, if the frame shows one."""
    front_end, (num_elements, length) = frame.front_end, frame.samples.shape
    assert front_end.tuning and front_end.sample_rate_hz
    decimation = round(front_end.tuning.sample_rate_hz / front_end.sample_rate_hz)
    segments = frame.samples[:, length % NUM_BINS :].reshape(num_elements, -1, NUM_BINS)
    spectra = np.ascontiguousarray(fft.fft(segments * _window()).transpose(2, 0, 1))
    counts = np.array([count for tail in TAILS if (count := int(tail * spectra.shape[2])) >= 4])
    binned = np.array([mean_outer(spectra[..., -count:]) for count in counts])
    if not np.isfinite(binned).all():
        return None
    lagged = _turns(decimation) @ binned.reshape(len(counts), NUM_BINS, -1)
    lagged = lagged.reshape(len(counts), -1, num_elements, num_elements).swapaxes(1, 2)
    covariances = loaded(lagged[:, :, 0])
    unexplained = _unexplained(lagged, covariances)  # (tails, M, lags)
    # The window wastes half of each segment.
    independent = frame.independent_samples * counts * NUM_BINS / length / 2
    evidence = (independent[:, None] * np.log(unexplained[..., 0] / unexplained.min(axis=2))).max(axis=0)
    if evidence.max() > EVIDENCE:
        return int(evidence.argmax())

    for count, explained in zip(counts, 1 - unexplained[..., 0], strict=True):
        element = int(explained.argmin())
        if explained[element] < LEFT_OUT * explained.max() - 20 / (count * NUM_BINS):
            # Late in a frame, a far slip shows samples that the others have yet to receive, so nothing can match it.
            if explained.max() > CLEAR and 1 - unexplained[0, element, 0] > max(0.5, explained[element] / LEFT_OUT):
                return element
            tail = frame.samples[:, -count * NUM_BINS :]
            if _matches_far_off(tail, element, frame.independent_samples * tail.shape[1] / length):
                return element
    return None


def _unexplained(lagged: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """The share of each element's power that the others can't predict, from its row (..., M, lags, M) at each lag."""
    # The inverse of the others' covariance, for each element left out, follows from the whole inverse.
    inverse = np.linalg.inv(covariances)
    columns = inverse.swapaxes(-1, -2)
    without = inverse[..., None, :, :] - columns[..., None] * inverse[..., None, :] / powers(inverse)[..., None, None]
    predicted = ((lagged @ without) * lagged.conj()).sum(axis=-1).real
    return np.maximum(1 - predicted / powers(covariances)[..., None], 1e-4)


def _matches_far_off(samples: np.ndarray, element: int, independent: float) -> bool:
    """Whether some lag, up to the samples' length, explains the element clearly better than none."""
    length = samples.shape[1]
    spectra = fft.fft(samples, 2 * length)
    covariance, others = loaded(mean_outer(samples)), np.arange(len(samples)) != element
    lagged = fft.ifft(spectra[others] * spectra[element].conj()) / length
    whiten = whitener(covariance[others][:, others]).astype(np.complex64)
    unexplained = np.maximum(1 - (abs(whiten @ lagged) ** 2).sum(axis=0) / powers(covariance)[element], 1e-4)
    return bool(independent * np.log(unexplained[0] / unexplained.min()) > EVIDENCE)


@cache
def _window() -> np.ndarray:
    return np.hanning(NUM_BINS + 2)[1:-1].astype(np.float32)


@cache
def _turns(decimation: int) -> np.ndarray:
    """What each lag does to each bin, (lags, bins): none first, then from one of the radio's samples upwards."""
    lags = np.unique(np.rint(np.geomspace(1, NEAR_LAGS * decimation, 16))) / decimation
    return np.exp(2j * np.pi * np.concatenate([[0], lags, -lags])[:, None] * fft.fftfreq(NUM_BINS)).astype(np.complex64)
