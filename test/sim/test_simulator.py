from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import plane_wave
from scipy import signal

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.manifold import Manifold
from deepaoa_ros.sim import waveforms
from deepaoa_ros.sim.covariances import draw_azimuths, draw_sample_covariances, draw_signatures
from deepaoa_ros.sim.faults import draw_noise, draw_response
from deepaoa_ros.sim.radio import SimulatedRadio, quantise
from deepaoa_ros.sim.scene import Receiver, Reflection, Scene, Transmitter

PERFECT = Receiver(
    500e3, noise_spread_db=0, noise_correlation=0, dc_dbfs=-200, gain_error_db=0, phase_error_deg=0, coupling=0
)


def radio(*transmitters, receiver=PERFECT):
    return SimulatedRadio(Scene(transmitters, receiver), Array.line(), 868e6, np.random.default_rng(0))


@pytest.mark.parametrize("spreading_factor", range(7, 13))
def test_lora_dechirps_to_one_bin_a_symbol(spreading_factor):
    chips = 2**spreading_factor
    time_s = np.arange(12 * chips) / 125e3
    symbols = waveforms.lora(np.random.default_rng(0), 125e3, spreading_factor)(time_s, time_s).reshape(12, chips)
    n = np.arange(chips)
    spectra = abs(np.fft.fft(symbols * np.exp(-1j * np.pi * (n**2 / chips - n)))) / chips
    assert np.allclose(spectra.max(axis=1), 1, atol=1e-3)
    assert not spectra[:8].argmax(axis=1).any() and spectra[8:].argmax(axis=1).any()


@pytest.mark.parametrize("kind", ["lora", "fm", "carrier", "noise"])
def test_each_signal_has_its_stated_snr_and_stays_in_its_channel(kind):
    samples = radio(Transmitter(0.0, kind, 25.0, offset_hz=100e3)).read(200_000)[:, 0]
    frequencies, density = signal.welch(samples, 500e3, nperseg=2000, return_onesided=False)
    floor = radio().read(200_000).var() / 500e3
    inside = abs(frequencies - 100e3) < 66e3
    assert 10 * np.log10(density[inside].sum() * 250 / (floor * 125e3)) == pytest.approx(25, abs=0.2)
    assert density[inside].sum() > 0.97 * density.sum()


def test_a_moving_source_and_its_reflection_follow_path_lengths():
    echo = Reflection(-60.0, -6.0, 0.0)
    samples = radio(Transmitter(10.0, "carrier", 90.0, turn_deg_s=100.0, reflections=(echo,))).read(250_000)
    centre = np.exp(-2j * np.pi * 868e6 * 1e4 / 299_792_458)
    for index, azimuth_deg in (0, 10), (249_999, 60):
        expected = (plane_wave(azimuth_deg) + 10 ** (-6 / 20) * plane_wave(-60)) / centre
        assert np.allclose(samples[index] / samples[index, 0], expected / expected[0], atol=0.01)


@given(st.integers(1, 29_999))
def test_blocks_join_up(cut):
    burst = Transmitter(snr_db=100.0, offset_hz=3e3, start_s=0.003, burst_s=0.01, period_s=0.017)
    whole, parts = radio(burst).read(30_000), radio(burst)
    assert np.allclose(np.concatenate([parts.read(cut), parts.read(30_000 - cut)]), whole, atol=1e-3 * abs(whole).max())


def test_noise_and_dc_come_out_as_described():
    samples = radio(
        receiver=Receiver(noise_dbfs=-20, noise_spread_db=0, noise_correlation=0.3, dc_dbfs=-20, gains_db=(-6.0,))
    ).read(400_000)
    assert np.allclose(abs(samples.mean(axis=0)), 0.1, atol=0.002)
    assert np.allclose(10 * np.log10(samples.var(axis=0)), [-26, -20, -20, -20], atol=0.1)
    assert abs(np.corrcoef(samples.T) - np.eye(4)).max() == pytest.approx(0.3, abs=0.01)


def test_eight_bits_clip():
    assert quantise(np.array([2 - 2j, 0.999 + 0.5j], np.complex64), "uint8").tolist() == [[255, 0], [255, 191]]


def test_response_errors_have_the_stated_sizes():
    positions = np.repeat([Array.line().in_wavelengths(868e6)], 4000, axis=0)
    response = draw_response(np.random.default_rng(0), positions, 0.5, 3.0, 0.1)
    own = response[:, 1, 1]
    assert np.std(20 * np.log10(abs(own))) == pytest.approx(0.5, rel=0.05)
    assert np.degrees(np.std(np.angle(own))) == pytest.approx(3, rel=0.05)
    assert np.allclose(abs(response[:, 1] / own[:, None]), [0.1, 1, 0.1, 0.05])


def test_reflections_have_the_stated_power():
    positions, ahead = np.repeat([Array.line().in_wavelengths(868e6)], 20_000, axis=0), np.zeros((20_000, 1))
    assert np.mean(
        abs(draw_signatures(np.random.default_rng(0), Manifold.nominal(positions[0]), ahead, -10.0) - 1) ** 2
    ) == pytest.approx(0.1, rel=0.03)


def test_fast_covariances_have_the_wishart_mean_and_variance():
    rng = np.random.default_rng(0)
    expected = draw_noise(rng, 1, 4, 3, 0.5)[0]
    drawn = draw_sample_covariances(rng, np.repeat([expected], 40_000, axis=0), 10)
    assert np.allclose(drawn.mean(axis=0), expected, atol=0.015)
    assert np.allclose(drawn.var(axis=0), np.outer(expected.diagonal(), expected.diagonal()).real / 10, rtol=0.04)


@given(st.lists(st.integers(1, 3), min_size=1, max_size=20))
def test_drawn_sources_keep_their_distance(counts):
    azimuths = draw_azimuths(np.random.default_rng(0), np.array(counts), 1.2, 0.3)
    assert np.isfinite(azimuths).sum(axis=1).tolist() == counts
    assert np.nanmax(abs(azimuths)) <= 1.2 and not (np.diff(azimuths) < 0.3).any()


def test_the_example_scene_loads():
    scene = Scene.load(Path(__file__).parents[2] / "config/scene.yaml")
    assert scene.transmitters[1].offset_hz == 300e3 and scene.transmitters[0].reflections[0].gain_db == -18


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("transmitters: [{azimuth: 3}]", "takes the keys azimuth_deg"),
        ("transmitters: [{snr_db: loud}]", "snr_db can't be 'loud'"),
        ("transmitters: [{spreading_factor: 13}]", "from 7 to 12"),
        ("transmitters: [{snr_db: .nan}]", "snr_db must be"),
        ("receiver: [", "not valid YAML"),
        ("- 1", "not a scene"),
    ],
)
def test_a_bad_scene_is_explained(tmp_path, text, complaint):
    (tmp_path / "scene.yaml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        Scene.load(tmp_path / "scene.yaml")
