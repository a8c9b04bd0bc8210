import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from deepaoa_ros.geo.angles import fold_to_front, mirror, wrap


@given(st.floats(-100, 100))
def test_wrapping_keeps_the_direction(angle):
    assert -np.pi <= wrap(angle) <= np.pi
    assert np.isclose(np.exp(1j * wrap(angle)), np.exp(1j * angle))


@given(st.floats(-np.pi, np.pi))
def test_a_mirror_image_is_on_the_same_side_and_folds_to_the_same_place(azimuth):
    assert np.isclose(np.exp(1j * mirror(azimuth)), -np.exp(-1j * azimuth))
    assert np.isclose(fold_to_front(mirror(azimuth)), fold_to_front(azimuth), atol=1e-6)
    assert abs(fold_to_front(azimuth)) <= np.pi / 2
