"""The simulated conditions that the shipped network learns from, drawn afresh for every batch."""

from dataclasses import dataclass

import numpy as np

from deepaoa_ros.dsp.covariance import adjoint, equalise, powers
from deepaoa_ros.estimators.features import MAX_SOURCES
from deepaoa_ros.estimators.manifold import Manifold
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.geo.angles import wrap
from deepaoa_ros.sim.covariances import draw_azimuths, draw_sample_covariances, draw_signatures, expected_covariances
from deepaoa_ros.sim.faults import draw_noise, draw_response
from deepaoa_ros.sim.waveforms import complex_normal

COUNT_SHARES = (0.4, 0.45, 0.15)
MAX_AZIMUTH = np.radians(88.0)
MIN_SEPARATION = np.radians(10.0)


@dataclass(frozen=True)
class Examples:
    subspaces: Subspaces
    azimuths: np.ndarray  # (B, 3), then NaN


def draw_sources(rng: np.random.Generator, size: int, num_elements: int, is_line: bool) -> np.ndarray:
    """One to three azimuths a row, then NaN: (B, 3)."""
    counts = np.minimum(rng.choice(MAX_SOURCES, size, p=COUNT_SHARES) + 1, num_elements - 1)
    azimuths = draw_azimuths(rng, counts, MAX_AZIMUTH if is_line else np.pi - MIN_SEPARATION / 2, MIN_SEPARATION)
    azimuths = np.pad(azimuths, ((0, 0), (0, MAX_SOURCES - azimuths.shape[1])), constant_values=np.nan)
    return azimuths if is_line else wrap(azimuths + rng.uniform(-np.pi, np.pi, (size, 1)))


def draw_examples(rng: np.random.Generator, size: int, positions: np.ndarray, manifold: Manifold) -> Examples:
    """Scenes for an array whose elements are nominally at (M, 2), in wavelengths."""

    def sometimes(share: float, low: float, high: float, otherwise: float = 0.0) -> np.ndarray:
        return np.where(rng.random(size) < share, rng.uniform(low, high, size), otherwise)

    num_elements, positions = len(positions), np.broadcast_to(positions, (size, *positions.shape))
    azimuths = draw_sources(rng, size, num_elements, manifold.is_line)
    signatures = draw_signatures(rng, manifold, azimuths, sometimes(0.55, -24, -3, -np.inf))

    # Most arrays are within a few percent of nominal. A few are miswired, or have lost an antenna.
    error = sometimes(0.8, 0, 1) ** 2
    wild = sometimes(0.02, 0.3, 1)
    response = draw_response(
        rng, positions, 0.5 * error + sometimes(0.1, 0, 2) + 4 * wild, 3 * error + 60 * wild, sometimes(0.3, 0, 0.05)
    )
    response[np.arange(size), rng.integers(num_elements, size=size)] *= 10 ** (sometimes(0.01, -40, -6)[:, None] / 20)
    signatures = signatures @ response.swapaxes(1, 2)

    # Sources that share a burst's edge, or are narrow, are somewhat correlated over one frame.
    blend = (
        np.eye(MAX_SOURCES)
        + complex_normal(rng, size, MAX_SOURCES, MAX_SOURCES) * sometimes(0.15, 0, 0.2)[:, None, None]
    )
    signatures = (blend @ signatures) * ~np.isnan(azimuths)[..., None]
    strongest_db = sometimes(0.25, 20, 55, 0.0)
    strongest_db = np.where(strongest_db > 0, strongest_db, rng.uniform(-12, 22, size))
    snrs_db = strongest_db[:, None] - rng.random((size, MAX_SOURCES)) * sometimes(0.3, 8, 22, 8.0)[:, None]
    # A source that can't be seen would only teach the network to guess at one.
    snrs_db = np.maximum(snrs_db, rng.uniform(-12, -8, snrs_db.shape))
    signal = expected_covariances(signatures, snrs_db)

    # Clipping and drifting phases smear a strong signal into the other eigenvalues.
    smear = complex_normal(rng, size, num_elements, 3) * 10 ** (-rng.random((size, 1, 3)) * [0, 1, 1.5])
    smear *= np.sqrt(powers(signal)[..., None] * 10 ** (sometimes(0.2, -42, -18, -np.inf) / 10)[:, None, None])
    noise = draw_noise(rng, size, num_elements, sometimes(0.5, 0, 1) ** 2 * 3, sometimes(0.6, 0, 0.2))

    samples = np.exp(sometimes(0.3, np.log(32), np.log(2048), 0.0))
    samples = np.where(samples > 1, samples, rng.uniform(2048, 10_000, size))
    # A table's count of samples is only a guess, and may be far too low.
    actual_samples = samples * 10 ** sometimes(0.06, 0, 3)
    measured = draw_sample_covariances(rng, signal + smear @ adjoint(smear) + noise, actual_samples)
    # Without a silence first, only a strong signal is detected.
    blind = (rng.random(size) < 0.35) & (powers(signal).mean(axis=1) > 0.4)
    noise_samples = np.maximum(samples, 256) * np.exp(rng.uniform(0, np.log(64), size))
    learned = draw_sample_covariances(rng, noise, noise_samples * actual_samples / samples)
    # The noise has drifted since, or the gain has.
    learned = equalise(learned, 10 ** (sometimes(0.3, -0.3, 0.3) / 10)[:, None] * np.ones(num_elements))
    return Examples(Subspaces.of_arrays(measured, samples, learned, noise_samples * ~blind), azimuths)
