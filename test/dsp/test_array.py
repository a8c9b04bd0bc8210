import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import LINE_M, plane_wave

from deepaoa_ros.dsp.array import Array, ArrayOptions
from deepaoa_ros.errors import InputError
from deepaoa_ros.kernels.sources import steering


def test_the_default_line_has_channel_0_on_the_left():
    assert np.allclose(Array.line().positions_m, LINE_M)


def test_a_circle_starts_ahead_and_runs_clockwise():
    assert np.allclose(Array.circle(4, 1).positions_m, [(1, 0), (0, -1), (-1, 0), (0, 1)])


@given(st.floats(-180, 180), st.sampled_from([Array.line(), Array.circle(5, 0.1)]))
def test_steering_agrees_with_path_lengths(azimuth_deg, array):
    ratio = steering(array.in_wavelengths(868e6), np.radians(azimuth_deg)) / plane_wave(azimuth_deg, array.positions_m)
    assert np.allclose(ratio, ratio[0], atol=1e-4)


def test_a_described_array_overrides_a_recorded_one():
    recorded = Array.circle(5, 0.1)
    assert ArrayOptions().resolve(5, 433e6, recorded) == recorded
    assert ArrayOptions(spacing_m=0.2).resolve(5, 433e6, recorded) == Array.line(5, 0.2)


@pytest.mark.parametrize(
    ("options", "channels", "frequency_hz", "complaint"),
    [
        (ArrayOptions(), 5, 868e6, "has 5 at 868 MHz"),
        (ArrayOptions(), 4, 433e6, "has 4 at 433 MHz"),
        (ArrayOptions("uca"), 4, 868e6, "uca with a radius"),
        (ArrayOptions("uca", spacing_m=0.1), 4, 868e6, "uca with a radius"),
        (ArrayOptions(positions_m="0,0 0,1 1,0"), 4, 868e6, "3 elements, but the input has 4"),
        (ArrayOptions(positions_m="0,0 0"), 2, 868e6, "x,y x,y"),
        (ArrayOptions(positions_m="0,0 0,0"), 2, 868e6, "position of its own"),
        (ArrayOptions(positions_m="0,0 1,0 2,0"), 3, 868e6, "along y"),
    ],
)
def test_the_array_is_never_guessed(options, channels, frequency_hz, complaint):
    with pytest.raises(InputError, match=complaint):
        options.resolve(channels, frequency_hz)
