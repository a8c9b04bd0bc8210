from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import gaussian
from scipy import signal

from deepaoa_ros.dsp.array import ArrayOptions
from deepaoa_ros.dsp.channel_filter import ChannelFilter, to_complex
from deepaoa_ros.dsp.channelizer import Channelizer
from deepaoa_ros.dsp.frames import Block, Correction, Tuning
from deepaoa_ros.errors import InputError
from deepaoa_ros.pipeline import filter_blocks
from deepaoa_ros.sim.radio import quantise

TUNING = Tuning(868e6, 2.048e6)


def tone_gain_db(channel_filter, frequency):
    length = 400 * channel_filter.decimation + channel_filter.overlap
    tone = np.exp(2j * np.pi * frequency * np.arange(length))[:, None].astype(np.complex64)
    return 10 * np.log10(np.mean(abs(channel_filter.apply(quantise(tone, "float32"))) ** 2))


def frames_of(raw, cuts=(), tuning=TUNING, **channel):
    edges = [0, *sorted(cuts), len(raw)]
    blocks = [Block(round(a * 1e9 / tuning.sample_rate_hz), tuning, raw[a:b]) for a, b in pairwise(edges)]
    return list(filter_blocks(blocks, Channelizer(ArrayOptions(spacing_m=0.069), **channel)))


@given(st.floats(0.002, 0.5))
def test_the_design_is_flat_in_the_channel_and_60_db_down_from_one_bandwidth_out(bandwidth):
    frequencies, response = signal.freqz(ChannelFilter(1, bandwidth, [0]).taps, worN=2**17, fs=1)
    assert abs(response[frequencies >= bandwidth]).max(initial=0) < 1e-3
    assert np.allclose(abs(response[frequencies <= bandwidth / 2]), 1, atol=0.05)


@pytest.mark.parametrize(
    ("rate", "bandwidth", "offset"), [(2048, 125, 0), (2048, 125, -256), (2400, 12.5, 733.3), (1000, 300, 90)]
)
def test_tones_through_the_float32_filter(rate, bandwidth, offset):
    channel_filter = ChannelFilter(rate, bandwidth, [offset])
    for distance in -0.4, 0.13, 0.45:
        assert abs(tone_gain_db(channel_filter, (offset + distance * bandwidth) / rate)) < 0.3
    for distance in np.linspace(bandwidth, rate - bandwidth, 40):
        assert tone_gain_db(channel_filter, (offset + distance) / rate) < -60


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "float32"])
def test_it_equals_mixing_then_filtering_with_scipy(dtype):
    channel_filter = ChannelFilter(2.048e6, 125e3, [30e3, -411e3])
    length = 3000 * 16 + channel_filter.overlap
    raw = quantise((0.2 * gaussian(np.random.default_rng(0), length, 3) + 0.1).astype(np.complex64), dtype)
    samples = to_complex(raw).astype(complex)
    samples -= np.average(samples[: 3000 * 16], axis=0, weights=np.hanning(3002)[1:-1].repeat(16))
    for offset, actual in zip([30e3, -411e3], channel_filter.apply(raw, 777), strict=True):
        mixed = samples * np.exp(-2j * np.pi * offset / 2.048e6 * (777 + np.arange(length)))[:, None]
        expected = signal.convolve(mixed, channel_filter.taps[:, None], "valid")[::16].T
        assert np.allclose(actual, expected, atol=2e-6)


def test_a_correction_undoes_each_elements_delay_and_gain():
    delays, gains = np.array([0, 0.45, -0.3]), np.array([1, 0.8j, -1.2 + 0.3j])
    tones = np.exp(2j * np.pi * np.array([0.131, -0.19])[:, None, None] * (np.arange(20_000)[:, None] - delays))
    channel_filter = ChannelFilter(1, 1 / 16, [0.125, -0.2], Correction(delays, gains))
    out = channel_filter.apply(quantise((tones.sum(axis=0) / gains).astype(np.complex64), "float32"))
    assert np.allclose(out / out[:, :1], 1, atol=0.005)


def test_dc_is_removed_but_a_carrier_that_aliases_onto_it_is_kept():
    samples = 0.3 + 0.1 * np.exp(2j * np.pi * 256e3 / 2.048e6 * np.arange(140_000))[:, None] * np.ones(4)
    raw = quantise(samples.astype(np.complex64), "float32")
    assert abs(frames_of(raw)[0].samples).max() < 1e-4
    centre_gain = ChannelFilter(2.048e6, 125e3, [0]).taps.sum()
    assert np.allclose(abs(frames_of(raw, frequencies_hz=[868.256e6])[0].samples), 0.1 * centre_gain, rtol=0.01)


@given(st.lists(st.integers(0, 40_000), max_size=8))
def test_frames_do_not_depend_on_how_the_stream_is_cut(cuts):
    raw = np.random.default_rng(1).integers(0, 256, (40_000, 4, 2), np.uint8)
    channel = {"tuning": Tuning(868e6, 250e3), "frequencies_hz": [868.031e6], "bandwidth_hz": 50e3}
    whole, cut = frames_of(raw, **channel), frames_of(raw, cuts, **channel)
    assert [(f.stamp_ns, f.sequence) for f in cut] == [(f.stamp_ns, f.sequence) for f in whole]
    assert len(whole) == 3 and all(np.array_equal(a.samples, b.samples) for a, b in zip(whole, cut, strict=True))


def test_phase_and_time_run_on_from_frame_to_frame():
    tone = np.exp(2j * np.pi * 301_234 / 2.048e6 * np.arange(400_000))[:, None] * np.ones(4)
    frames = frames_of(quantise(tone.astype(np.complex64), "float32"), frequencies_hz=[868.3e6])
    assert len(frames) == 4
    for frame in frames:
        time_s = frame.stamp_ns / 1e9 + np.arange(frame.samples.shape[1]) / 128e3
        ratio = frame.samples[0] / np.exp(2j * np.pi * 1234 * time_s)
        assert np.allclose(
            ratio, frames[0].samples[0, 0] / np.exp(2j * np.pi * 1234 * frames[0].stamp_ns / 1e9), atol=2e-3
        )


@pytest.mark.parametrize(("elements", "bandwidth_hz"), [(4, 125e3), (5, 125e3), (4, 1e6), (4, 12.5e3)])
def test_frames_fit_in_256_kb_and_64_ms(elements, bandwidth_hz):
    frame = frames_of(np.zeros((140_000, elements, 2), np.int8), bandwidth_hz=bandwidth_hz)[0]
    assert frame.samples.nbytes <= 256 * 1024 and frame.duration_ns <= 64e6


def test_the_count_of_independent_samples_predicts_the_scatter():
    raw = quantise(gaussian(np.random.default_rng(2), 2_000_000, 4).astype(np.complex64), "float32")
    frames = frames_of(raw, tuning=Tuning(868e6, 20e3), bandwidth_hz=6e3)[:-1]
    scatter = np.mean([abs(np.corrcoef(frame.samples)[np.triu_indices(4, 1)]) ** 2 for frame in frames])
    assert scatter * frames[0].independent_samples == pytest.approx(1, abs=0.04)


def test_a_channel_outside_the_band_is_refused():
    with pytest.raises(InputError, match=r"866\.976 to 869\.024 MHz"):
        frames_of(np.zeros((10, 4, 2), np.uint8), frequencies_hz=[869e6])
