"""One suite for every estimator."""

import numpy as np
import pytest
from doa_py.algorithm import music as independent_music
from doa_py.algorithm import root_music as independent_root_music
from doa_py.arrays import UniformLinearArray
from hypothesis import given
from hypothesis import strategies as st
from scenes import PAPER, detected_frame, gaussian, plane_wave, sample_covariance

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.estimators.choice import EstimatorChoice
from deepaoa_ros.estimators.classical import CLASSICAL
from deepaoa_ros.estimators.manifold import Manifold
from deepaoa_ros.estimators.spectrum import spectrum_db
from deepaoa_ros.geo.angles import wrap
from deepaoa_ros.sim.covariances import draw_sample_covariances, draw_signatures, expected_covariances

WHITE = np.eye(4)


@pytest.fixture(scope="module", params=["deepaoanet", "music", "root-music", "ml"])
def choice(request):
    return EstimatorChoice(request.param)


@pytest.fixture(scope="module")
def estimator(choice):
    return choice.make(PAPER)


def degrees(bearings):
    return sorted(np.degrees(bearing.azimuth) for bearing in bearings)


def test_a_source_on_the_left_has_a_positive_azimuth(estimator):
    """From path lengths alone: channel 0 is on the left, so this wave reaches it first."""
    wave = plane_wave(30)
    assert np.angle(wave[0] / wave[1]) > 0
    [(bearing,)] = estimator.estimate([detected_frame(sample_covariance(np.random.default_rng(0), [wave], 15))])
    assert np.degrees(bearing.azimuth) == pytest.approx(30, abs=0.5)
    assert bearing.snr_db == pytest.approx(15, abs=0.5) and bearing.mirror_ambiguous


@given(st.floats(-70, 70), st.floats(15, 50), st.sampled_from([None, WHITE]), st.floats(-12, 6))
def test_one_source_within_a_degree_at_any_level(estimator, azimuth_deg, snr_db, noise, log_level):
    covariance = sample_covariance(np.random.default_rng(1), [plane_wave(azimuth_deg)], snr_db) * 10**log_level
    [found] = estimator.estimate([detected_frame(covariance, noise=None if noise is None else noise * 10**log_level)])
    assert degrees(found) == pytest.approx([azimuth_deg], abs=1)


@pytest.mark.parametrize("spacing", [0.15, 0.2, 0.33, 0.45])
@pytest.mark.parametrize("truth", [[-40, 10], [-5, 35], [-55, 50]])
def test_two_sources_are_counted_and_placed(choice, spacing, truth):
    front_end = FrontEnd(Array.line(4, spacing * 299_792_458 / 433e6), 433e6)
    waves = [plane_wave(a, front_end.array.positions_m, 433e6) * gain for a, gain in zip(truth, [0.7, 1], strict=True)]
    frame = detected_frame(sample_covariance(np.random.default_rng(2), waves, 20), front_end, noise=WHITE)
    [found] = choice.make(front_end).estimate([frame])
    assert degrees(found) == pytest.approx(truth, abs=1)
    assert [bearing.snr_db for bearing in found] == pytest.approx([20, 16.9], abs=1)


def test_three_sources(choice):
    front_end = FrontEnd(Array.line(4, 0.14), 868e6)
    waves = [plane_wave(azimuth, front_end.array.positions_m) for azimuth in (-45, 5, 40)]
    frame = detected_frame(sample_covariance(np.random.default_rng(3), waves, 15), front_end, noise=WHITE)
    assert degrees(choice.make(front_end).estimate([frame])[0]) == pytest.approx([-45, 5, 40], abs=3)


def test_a_batch_gives_what_its_frames_give_alone(estimator):
    rng = np.random.default_rng(4)
    frames = [
        detected_frame(sample_covariance(rng, [plane_wave(a) for a in truth], 15)) for truth in ([5], [-30, 40], [60])
    ]
    for together, frame in zip(estimator.estimate(frames), frames, strict=True):
        assert degrees(together) == pytest.approx(degrees(estimator.estimate([frame])[0]), abs=1e-3)


@pytest.mark.parametrize("name", ["deepaoanet", *CLASSICAL])
@pytest.mark.parametrize("snr_db", [-8, 10])
def test_a_clean_source_nearly_reaches_the_cramer_rao_bound(name, snr_db):
    estimator = EstimatorChoice(name).make(PAPER)
    wave, snr, samples = plane_wave(20), 10 ** (snr_db / 10), 4096
    expected = np.repeat([WHITE + snr * np.outer(wave, wave.conj())], 500, axis=0)
    frames = [
        detected_frame(c, noise=WHITE) for c in draw_sample_covariances(np.random.default_rng(5), expected, samples)
    ]
    errors = [found[0].azimuth - np.radians(20) for found in estimator.estimate(frames)]
    phase_step_bound = 6 / (samples * 4 * (4**2 - 1) * snr) * (1 + 1 / (4 * snr))
    bound = np.sqrt(phase_step_bound) / (2 * np.pi * 0.069 * 868e6 / 299_792_458 * np.cos(np.radians(20)))
    assert 0.85 < np.sqrt(np.mean(np.square(errors))) / bound < 1.4


def test_error_bars_hold_among_reflections(estimator):
    rng, size = np.random.default_rng(6), 1000
    truth = rng.uniform(-1.2, 1.2, (size, 1))
    signatures = draw_signatures(rng, Manifold.nominal(PAPER.positions), truth, rng.uniform(-20, -5, size))
    expected = expected_covariances(signatures, rng.uniform(-5, 20, (size, 1))) + WHITE
    found = estimator.estimate([detected_frame(c, noise=WHITE) for c in draw_sample_covariances(rng, expected, 4096)])
    within = [
        abs(bearings[0].azimuth - true[0]) < 2 * bearings[0].sigma for bearings, true in zip(found, truth, strict=True)
    ]
    assert 0.88 < np.mean(within) < 0.995


def test_correlated_noise_does_not_pull_a_weak_source(estimator):
    wave, stray = plane_wave(-25), plane_wave(50)
    noise = 0.85 * WHITE + 0.15 * np.outer(stray, stray.conj())
    [found] = estimator.estimate([detected_frame(noise + 0.1 * np.outer(wave, wave.conj()), noise=noise)])
    assert degrees(found) == pytest.approx([-25], abs=1)


@pytest.mark.parametrize("noise_known", [True, False])
def test_a_weak_channel_widens_the_error_bar(estimator, noise_known):
    gains = np.diag([0.1, 1, 1, 1])
    covariance = gains @ sample_covariance(np.random.default_rng(7), [plane_wave(30)], 20) @ gains
    [(bearing,)] = estimator.estimate([detected_frame(covariance, noise=gains**2 if noise_known else None)])
    assert np.degrees(bearing.azimuth) == pytest.approx(30, abs=1) and np.degrees(bearing.sigma) > 30


def test_swapped_cables_widen_the_error_bar(estimator):
    covariance = sample_covariance(np.random.default_rng(8), [plane_wave(45)[[0, 2, 1, 3]]], 20)
    assert np.degrees(estimator.estimate([detected_frame(covariance)])[0][0].sigma) > 8


@given(st.integers(0, 2**32), st.integers(1, 4), st.floats(-20, 20))
def test_any_covariance_gives_finite_bearings(estimator, seed, rank, log_level):
    rng = np.random.default_rng(seed)
    factor = gaussian(rng, 4, rank) * rng.choice([0, 1e-3, 1, 1, 1], (4, 1)) + np.eye(4, rank)
    [found] = estimator.estimate([detected_frame(factor @ factor.conj().T * 10**log_level)])
    assert all(abs(b.azimuth) <= np.pi / 2 and 0 < b.sigma < np.pi and np.isfinite(b.snr_db) for b in found)


@given(
    st.floats(-180, 180),
    st.sampled_from([Array.circle(4, 0.08), Array.circle(5, 0.12), Array(((0, 0), (0.1, 0), (0, 0.12)))]),
)
def test_other_arrays_see_all_round(azimuth_deg, array):
    front_end = FrontEnd(array, 868e6)
    covariance = sample_covariance(np.random.default_rng(9), [plane_wave(azimuth_deg, array.positions_m)], 15)
    [(bearing,)] = EstimatorChoice().make(front_end).estimate([detected_frame(covariance, front_end)])
    assert abs(wrap(bearing.azimuth - np.radians(azimuth_deg))) < np.radians(0.5) and not bearing.mirror_ambiguous


def test_a_line_too_wide_to_be_sure_says_so_in_its_error_bar():
    front_end = FrontEnd(Array.line(4, 0.25), 868e6)
    covariance = sample_covariance(np.random.default_rng(10), [plane_wave(50, front_end.array.positions_m)], 20)
    [(bearing,)] = EstimatorChoice().make(front_end).estimate([detected_frame(covariance, front_end)])
    assert np.degrees(bearing.sigma) > 44


def test_music_agrees_with_an_independent_library():
    rng, grid = np.random.default_rng(11), np.arange(-90, 90, 0.02)
    x = np.transpose([plane_wave(-22), plane_wave(37)]) @ gaussian(rng, 2, 300) * 3 + gaussian(rng, 4, 300)
    x -= x.mean(axis=1, keepdims=True)
    theirs = independent_music(x, 2, UniformLinearArray(m=4, dd=0.069), 868e6 * 3e8 / 299_792_458, grid, "deg")
    peaks = grid[1:-1][(theirs[1:-1] > theirs[:-2]) & (theirs[1:-1] > theirs[2:])]
    [found] = (
        EstimatorChoice("music").make(PAPER).estimate([detected_frame(x @ x.conj().T / 300, samples=300, noise=WHITE)])
    )
    assert degrees(found) == pytest.approx(peaks, abs=0.03)
    roots = independent_root_music(x, 2, UniformLinearArray(m=4, dd=0.069), 868e6 * 3e8 / 299_792_458, "deg")
    frame = detected_frame(x @ x.conj().T / 300, samples=300, noise=WHITE)
    assert degrees(EstimatorChoice("root-music").make(PAPER).estimate([frame])[0]) == pytest.approx(roots, abs=0.01)


@pytest.mark.parametrize("name", ["bartlett", "capon"])
def test_a_beam_peaks_where_its_textbook_formula_does(name):
    covariance, grid = sample_covariance(np.random.default_rng(13), [plane_wave(-31)], 0, 200), np.arange(-90, 90, 0.02)
    waves = np.array([plane_wave(azimuth) for azimuth in grid])
    matrix = covariance if name == "bartlett" else -np.linalg.inv(covariance)
    peak = grid[np.einsum("gi,ij,gj->g", waves.conj(), matrix, waves).real.argmax()]
    [found] = EstimatorChoice(name).make(PAPER).estimate([detected_frame(covariance, samples=200, noise=WHITE)])
    assert degrees(found) == pytest.approx([peak], abs=0.03)


def test_the_spectrum_peaks_at_the_source_and_its_mirror_image():
    spectrum = spectrum_db(
        detected_frame(sample_covariance(np.random.default_rng(12), [plane_wave(30)], 20)),
        EstimatorChoice().make(PAPER),
    )
    assert sorted(np.argsort(spectrum)[-2:] - 180) == [30, 150] and spectrum.max() == 0


def test_two_elements_are_enough_for_one_source():
    front_end = FrontEnd(Array.line(2, 0.1), 868e6)
    covariance = sample_covariance(np.random.default_rng(0), [plane_wave(20, front_end.array.positions_m)], 20)
    [(bearing,)] = EstimatorChoice().make(front_end).estimate([detected_frame(covariance, front_end)])
    assert np.degrees(bearing.azimuth) == pytest.approx(20, abs=1)
