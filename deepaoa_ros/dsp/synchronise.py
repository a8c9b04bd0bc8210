"""Measuring how a radio's tuners differ, from a noise source that feeds them all alike."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from deepaoa_ros.dsp.covariance import equalise, powers
from deepaoa_ros.dsp.frames import Correction
from deepaoa_ros.kernels.matrices import mean_outer

NUM_SAMPLES = 2**17
NUM_BINS = 256
FLAT_SHARE = 0.4  # of the sample rate, each side: beyond it the tuners' filters differ
NUM_SUB_BANDS = 12
LEAST_COHERENCE = 0.7  # so the noise source is at least 4 dB above the tuner's own noise
MAX_UNEVENNESS = 0.1  # of a sub-band's gain from the whole band's: 6 degrees, or 0.8 dB


class Unheard(Exception):
    """The noise source is too weak, or absent, on a channel."""


class Disturbed(Exception):
    """Something other than the noise source is being received."""


@dataclass(frozen=True, eq=False)
class Alignment:
    lags: np.ndarray  # (M,): how many whole samples later than channel 0 each has the same instant
    correction: Correction


def align(samples: np.ndarray) -> Alignment:
    """From (M, N) complex samples of the noise source, for lags of up to N / 2 between any two of 3 or more tuners."""
    samples = samples - samples.mean(axis=1, keepdims=True)
    lags = _whole_lags(samples)
    length = (samples.shape[1] - np.ptp(lags)) // NUM_BINS * NUM_BINS
    if length < samples.shape[1] // 2 - NUM_BINS:  # only chance peaks lie so far apart
        raise Unheard(int(abs(lags).argmax()))
    aligned = np.array([row[start : start + length] for row, start in zip(samples, lags - lags.min(), strict=True)])
    window = np.hanning(NUM_BINS).astype(np.float32)
    spectra = fft.fftshift(fft.fft(aligned.reshape(len(samples), -1, NUM_BINS) * window), axes=-1)
    frequencies = fft.fftshift(fft.fftfreq(NUM_BINS))
    flat = abs(frequencies) < FLAT_SHARE
    covariances, frequencies = mean_outer(spectra.transpose(2, 0, 1)[flat]).astype(complex), frequencies[flat]

    with_first = covariances[:, :, 0]
    phases = np.angle(with_first * with_first.sum(axis=0).conj())
    delays = -np.polyfit(frequencies, phases, 1)[0] / (2 * np.pi)
    turns = np.exp(2j * np.pi * frequencies[:, None] * delays)
    covariances *= turns[:, :, None] * turns[:, None].conj()
    sub_bands = np.array([part.mean(axis=0) for part in np.array_split(covariances, NUM_SUB_BANDS)])
    # The median leaves out any sub-band that holds a signal, so that the signal is not taken for deafness.
    coherence = np.median(abs(equalise(sub_bands, powers(sub_bands) + 1e-30)), axis=0) * (1 - np.eye(len(samples)))
    if min(coherence.max(axis=1).min(), coherence[0, 1:].min() + 0.1) < LEAST_COHERENCE:
        raise Unheard(int(coherence.sum(axis=1).argmin()))
    gains = _relative_gains(covariances.mean(axis=0))
    if abs(np.array([*map(_relative_gains, sub_bands)]) / gains - 1).max() > MAX_UNEVENNESS:
        raise Disturbed

    whole_samples = np.rint(delays).astype(int)  # a peak midway between two samples may have gone to either
    return Alignment(lags + whole_samples, Correction(delays - whole_samples, 1 / gains))


def _whole_lags(samples: np.ndarray) -> np.ndarray:
    size = 2 * samples.shape[1]
    spectra = fft.fft(samples, size)
    spectra /= abs(spectra) + 1e-12  # so that no strong, narrow signal can outvote the noise source
    peaks = abs(fft.ifft(spectra * spectra[0].conj())).argmax(axis=1)
    return (peaks + size // 2) % size - size // 2


def _relative_gains(covariance: np.ndarray) -> np.ndarray:
    """Each channel's gain over channel 0's, by how both relate to the rest. That leaves their own noise out of it."""
    others = (1 - np.eye(len(covariance))) * (np.arange(len(covariance)) > 0)
    return (others * covariance) @ covariance[0].conj() / (others @ abs(covariance[0]) ** 2)
