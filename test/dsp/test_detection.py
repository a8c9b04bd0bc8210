from dataclasses import replace

import numpy as np
import pytest
from scenes import PAPER, gaussian, plane_wave, simulated_frames

from deepaoa_ros.dsp.covariance import measure
from deepaoa_ros.dsp.detection import AdaptiveDetector, FixedDetector
from deepaoa_ros.dsp.frames import Covariance, IqFrame
from deepaoa_ros.pipeline import DetectionStage
from deepaoa_ros.sim.covariances import draw_sample_covariances
from deepaoa_ros.sim.faults import draw_noise
from deepaoa_ros.sim.scene import Receiver, Scene, Transmitter

ROUGH = Receiver(sample_rate_hz=512e3, noise_dbfs=-28, noise_spread_db=2, noise_correlation=0.15, gains_db=(-10.0,))


def detect(scene, duration_s, **options):
    stage = DetectionStage()
    return [stage.process(frame) for frame in simulated_frames(scene, duration_s, **options)]


def overlap(frame, transmitter):
    """The share of a frame during which a transmitter is on."""
    begin_s, end_s = frame.stamp_ns / 1e9, (frame.stamp_ns + frame.duration_ns) / 1e9
    return sum(min(b, end_s) - max(a, begin_s) for a, b in transmitter.bursts(begin_s, end_s)) / (end_s - begin_s)


def verdicts(rng, expected, samples, num_windows=8):
    """One detector's verdicts on frames drawn from these expected covariances."""
    windows = draw_sample_covariances(rng, np.repeat(expected, num_windows, axis=0), samples / num_windows)
    detector, idle = AdaptiveDetector(), np.zeros(num_windows, bool)
    return [
        detector.detect(Covariance(0, index, 0, PAPER, frame, samples, idle)).detected
        for index, frame in enumerate(windows.reshape(-1, num_windows, *expected.shape[1:]))
    ]


def test_the_covariance_is_the_mean_of_x_xh_in_eight_windows():
    samples = gaussian(np.random.default_rng(0), 4, 800).astype(np.complex64)
    windows = measure(IqFrame(0, 0, PAPER, samples, 800)).windows
    assert windows.shape == (8, 4, 4)
    assert np.allclose(windows[2], np.mean([np.outer(x, x.conj()) for x in samples.T[200:300]], axis=0), atol=1e-5)


@pytest.mark.parametrize(("weak_pairs", "level", "expected"), [(0, 1.1e-4, True), (0, 0.9e-4, False), (1, 1.0, False)])
def test_the_papers_threshold(weak_pairs, level, expected):
    windows = np.full((8, 4, 4), level, complex)
    windows[:, 0, 1] = windows[:, 1, 0] = level * (1 - weak_pairs)
    assert FixedDetector().detect(Covariance(0, 0, 0, PAPER, windows, 4096, np.zeros(8, bool))).detected == expected


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("signal", ["lora", "fm", "noise"])
def test_bursts_at_minus_10_db_are_found_and_the_silences_are_not(signal, seed):
    burst = Transmitter(40.0 * seed - 40, signal, -10.0, start_s=0.3, burst_s=0.3, period_s=0.6)
    frames = detect(Scene((burst,), ROUGH), 2.0, seed=seed)
    assert all(frame.detected for frame in frames if overlap(frame, burst) > 0.99)
    assert not any(frame.detected for frame in frames if overlap(frame, burst) == 0)


@pytest.mark.parametrize("seed", range(6))
def test_a_carrier_at_0_db_from_the_first_sample_is_never_learned_as_noise(seed):
    carrier = Transmitter(25.0 * seed - 60, "carrier", 0.0, offset_hz=7e3)
    assert all(frame.detected for frame in detect(Scene((carrier,), ROUGH), 6.0 if seed == 0 else 0.512, seed=seed))


def test_a_burst_is_left_to_the_frames_that_hold_more_than_a_sliver_of_it():
    frames = detect(Scene((Transmitter(start_s=0.1278, burst_s=0.0645),), ROUGH), 0.3)
    assert [frame.sequence for frame in frames if frame.detected] == [2]


def test_a_short_burst_is_held_to_its_own_windows():
    frames = detect(Scene((Transmitter(snr_db=5.0, start_s=0.2095, burst_s=0.005),), ROUGH), 0.4)
    assert [(frame.sequence, *np.flatnonzero(frame.active)) for frame in frames if frame.detected] == [(3, 2)]


@pytest.mark.parametrize(
    ("gain", "tuning_offset_hz"),
    [(4, 0), (0.4, 0), (1.15, 0), (0.85, 0), ([1, 3j, 1, -1], 150e3), ([2, 0.5j, -1, 1j], 150e3)],
)
def test_a_gain_change_raises_no_alarm_and_weak_bursts_are_found_again(gain, tuning_offset_hz):
    burst = Transmitter(20.0, snr_db=-10.0, start_s=1.0, burst_s=0.3)
    scene = Scene((burst,), replace(ROUGH, tuning_offset_hz=tuning_offset_hz))
    frames = detect(scene, 1.6, gain_at=lambda time_s: gain if time_s > 0.6 else np.ones_like(gain))
    assert all(frame.detected for frame in frames if overlap(frame, burst) > 0.99)
    assert not any(frame.detected for frame in frames if overlap(frame, burst) == 0)


def test_a_weak_signal_that_was_learned_as_noise_leaves_no_alarm_and_is_found_next_time():
    burst = Transmitter(20.0, snr_db=-9.0, burst_s=0.5, period_s=1.0)
    frames = detect(Scene((burst,), ROUGH), 2.0)
    assert not any(frame.detected for frame in frames if overlap(frame, burst) == 0)
    assert all(frame.detected for frame in frames[10:] if overlap(frame, burst) > 0.99)


@pytest.mark.parametrize("start_s", [0.0, 0.2])
def test_a_strong_neighbours_skirts_are_not_a_signal(start_s):
    neighbour = Transmitter(-40.0, snr_db=50.0, offset_hz=300e3, start_s=start_s, burst_s=0.21, period_s=0.37)
    assert not any(frame.detected for frame in detect(Scene((neighbour,), Receiver(noise_dbfs=-42)), 1.2))


@pytest.mark.parametrize(("samples", "num_windows", "elements"), [(8192, 8, 4), (4096, 1, 4), (256, 8, 5)])
def test_under_one_false_alarm_in_10_000_frames_of_unequal_correlated_noise(samples, num_windows, elements):
    rng = np.random.default_rng(samples)
    receivers = draw_noise(rng, 30, elements, spread_db=10, correlation=0.15)
    alarms = sum(sum(verdicts(rng, np.repeat(noise[None], 1000, axis=0), samples, num_windows)) for noise in receivers)
    assert alarms < 3


def test_three_strong_sources_at_once_are_found_with_no_silence_first():
    waves = np.array([plane_wave(azimuth, frequency_hz=2170e6) for azimuth in (-30, 0, 30)])
    assert all(verdicts(np.random.default_rng(0), (np.eye(4) + 10 * waves.T @ waves.conj())[None], 8192))


def test_digital_silence_and_a_noiseless_signal():
    wave, stage = plane_wave(10), DetectionStage()
    frames = [np.zeros((4, 4), complex), np.outer(wave, wave.conj()), np.zeros((4, 4), complex)]
    found = [stage.process(Covariance(0, n, 0, PAPER, w[None], 4096, np.zeros(1, bool))) for n, w in enumerate(frames)]
    assert [frame.detected for frame in found] == [False, True, False]


@pytest.mark.parametrize(
    ("scene", "warning"),
    [
        (Scene((), Receiver(512e3, noise_dbfs=-15, gains_db=(0.0, 0.0, -20.0))), "Channel 2 is 20 dB weaker"),
        (Scene((Transmitter(snr_db=45.0),), Receiver(512e3)), "lower the gain"),
    ],
)
def test_a_fault_is_named_once(scene, warning, caplog):
    detect(scene, 0.5)
    assert len(caplog.messages) == 1 and warning in caplog.messages[0]
