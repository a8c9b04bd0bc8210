import math

import numpy as np
import pytest
from scenes import simulated_frames

from deepaoa_ros.pipeline import DetectionStage
from deepaoa_ros.recordings import decoding
from deepaoa_ros.sim.scene import Scene

pytestmark = pytest.mark.usefixtures("ros")


def test_frames_survive_the_wire():
    from rclpy.serialization import deserialize_message, serialize_message

    from deepaoa_ros.nodes import messages

    def sent(message):
        return deserialize_message(serialize_message(message), type(message))

    frame = next(simulated_frames(Scene(), 0.1))
    covariance = DetectionStage().process(frame)
    iq = decoding.iq(sent(messages.iq_to_msg(frame, "array")))
    again = decoding.covariance(sent(messages.covariance_to_msg(covariance, "array")))
    for before, after in (frame, iq), (covariance, again), (covariance.noise, again.noise):
        for name, value in vars(before).items():
            if isinstance(value, np.ndarray):
                assert np.allclose(getattr(after, name), value, rtol=1e-6, atol=0)
            elif name != "noise":
                assert getattr(after, name) == value


def test_the_wedge_spans_two_deviations_each_side_and_only_a_line_has_a_mirror_image():
    from deepaoa_ros.msg import Bearing

    from deepaoa_ros.nodes.markers import draw

    parts = {marker.ns: marker for marker in draw([Bearing(azimuth=0.5, variance=0.01, mirror_ambiguous=True)])}
    rim = [math.atan2(point.y, point.x) for point in parts["wedge"].points if point.x]
    assert (min(rim), max(rim)) == pytest.approx((0.3, 0.7))
    assert "+28.6" in parts["label"].text and parts["mirror_arrow"].color.a < 0.3 < parts["arrow"].color.a
    assert [marker.ns for marker in draw([Bearing(azimuth=0.5, variance=0.01)])] == ["arrow", "wedge", "label"]


def test_losses_and_silence_are_reported(monkeypatch):
    from deepaoa_ros.nodes import base

    inflow = base.Inflow("iq", "receiver")
    for frequency_hz, sequence in (1, 7), (2, 0), (1, 8), (1, 11), (2, 1), (1, 0):
        inflow.note(frequency_hz, sequence, {"source_timestamp": base.time.time_ns()})
    level, _, counters = inflow.status([], {})
    assert (level, counters) == (base.WARN, {"frames": 6, "lost": 2})
    monkeypatch.setattr(base, "SILENCE_S", -1)
    assert inflow.status([], {})[:2] == (base.ERROR, "Nothing is arriving on iq: check the receiver node.")
