"""Simulated recordings like the DeepAoANet authors': a beacon at 10 degree steps, at several sites."""

import numpy as np

from deepaoa_ros.dsp.frames import NUM_WINDOWS, Covariance, FrontEnd, Noise
from deepaoa_ros.estimators.features import MAX_SOURCES
from deepaoa_ros.estimators.manifold import Manifold
from deepaoa_ros.offline.labelled import Labelled
from deepaoa_ros.sim.covariances import draw_sample_covariances, draw_signatures, expected_covariances
from deepaoa_ros.sim.waveforms import complex_normal

SAMPLES = 8192
REFLECTIONS_DB = -35.0, -12.0
RESPONSE_ERROR = 0.02
SNRS_DB = 15.0, 35.0


def simulate_sites(rng: np.random.Generator, front_end: FrontEnd, num_sites: int, rows: int) -> Labelled:
    """So many rows at each angle. They share their reflections, so are nearly alike, as a standing beacon's are."""
    manifold, num_elements = Manifold.nominal(front_end.positions), len(front_end.array)
    steps = np.radians(np.arange(-70, 71, 10) if manifold.is_line else np.arange(-180, 180, 10))
    azimuths, sites = np.tile(steps, num_sites)[:, None], np.arange(num_sites).repeat(len(steps))
    levels_db = np.interp(rng.permutation(num_sites) + 0.5, (0, num_sites), REFLECTIONS_DB)
    signatures = draw_signatures(rng, manifold, azimuths, levels_db[sites])
    signatures *= 1 + RESPONSE_ERROR * complex_normal(rng, num_sites, 1, num_elements)[sites]
    runs, white = np.arange(len(azimuths)).repeat(rows), np.eye(num_elements, dtype=complex)
    expected = expected_covariances(signatures[runs], rng.uniform(*SNRS_DB, (len(runs), 1))) + white
    windows = draw_sample_covariances(rng, expected.repeat(NUM_WINDOWS, axis=0), SAMPLES // NUM_WINDOWS)
    active, noise = np.ones(NUM_WINDOWS, bool), Noise(white, 64 * SAMPLES)
    frames = [
        Covariance(0, 0, 0, front_end, frame, SAMPLES, active, noise)
        for frame in windows.reshape(len(runs), NUM_WINDOWS, num_elements, -1).astype(np.complex64)
    ]
    padded = np.pad(azimuths[runs], ((0, 0), (0, MAX_SOURCES - 1)), constant_values=np.nan)
    return Labelled(frames, padded, runs, sites[runs], white)
