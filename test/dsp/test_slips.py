import numpy as np
import pytest
from scenes import gaussian, plane_wave

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import FrontEnd, IqFrame, Tuning
from deepaoa_ros.dsp.slips import find_slip

END = FrontEnd(Array.line(), 868e6, 125e3, 128e3, Tuning(868.25e6, 2.048e6))


@pytest.mark.parametrize(("share", "slipped"), [(0, None), (0.02, 2), (0.05, 2), (0.15, 2), (0.5, 2), (1, 2)])
def test_a_far_slip_is_seen_however_late_in_the_frame(share, slipped):
    rng, start = np.random.default_rng(0), round(8192 * (1 - share))
    samples = 10 * plane_wave(30)[:, None] * gaussian(rng, 9000) + gaussian(rng, 4, 9000)
    samples[2, start:8192] = samples[2, start + 560 : 8192 + 560]
    assert find_slip(IqFrame(0, 0, END, samples[:, :8192].astype(np.complex64), 8192)) == slipped
