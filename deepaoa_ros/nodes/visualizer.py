"""The visualizer node: a station's bearings, labels and patterns in, RViz `markers` in its own frame out."""

from collections.abc import Iterable

import numpy as np
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

import deepaoa_ros.msg as msg
from deepaoa_ros.nodes.base import OK, BaseNode, Status, spin
from deepaoa_ros.nodes.markers import draw, draw_labels, draw_power
from deepaoa_ros.nodes.messages import duration
from deepaoa_ros.nodes.on_demand import OnDemand, Wanted
from deepaoa_ros.recordings.decoding import nanoseconds, power_pattern

POLL_S = 0.25


class Visualizer(BaseNode):
    """It listens only while it is watched, so costs nothing otherwise."""

    def __init__(self) -> None:
        super().__init__("visualizer")
        self._drawn: dict[str, set[tuple[str, int]]] = {}
        self._num_updates, self._inputs = 0, OnDemand(self)
        self._markers = self.create_publisher(MarkerArray, "markers", 10)
        self.create_timer(POLL_S, self._follow_viewers)

    def status(self) -> Status:
        return OK, "Running.", {"updates": self._num_updates, "viewers": self._markers.get_subscription_count()}

    def _follow_viewers(self) -> None:
        inputs: list[Wanted] = [
            (msg.BearingArray, "bearings", self._on_bearings, 10),
            (msg.BearingArray, "yagi/bearings", self._on_bearings, 10),
            (msg.BearingArray, "labels", self._on_labels, 10),
            (msg.Spectrum, "spectrum", self._on_spectrum, 10),
            (msg.Sweep, "yagi/sweep", self._on_sweep, 10),
        ]
        self._inputs.keep(inputs if self._markers.get_subscription_count() else ())

    def _on_bearings(self, message: msg.BearingArray) -> None:
        group = f"{message.frequency / 1e6:.9g}MHz"
        self._publish(group, draw(message.bearings), message.header, nanoseconds(message.duration))

    def _on_labels(self, message: msg.BearingArray) -> None:
        self._publish("labels", draw_labels(message.bearings), message.header, nanoseconds(message.duration))

    def _on_spectrum(self, message: msg.Spectrum) -> None:
        self._publish(
            f"spectrum/{message.frequency / 1e6:.9g}MHz", draw_power(*power_pattern(message)), message.header, 0
        )

    def _on_sweep(self, message: msg.Sweep) -> None:
        pattern = draw_power(np.array(message.azimuths), np.array(message.power_db))
        self._publish("sweep", pattern, message.header, nanoseconds(message.duration))

    def _publish(self, group: str, drawing: Iterable[Marker], header: Header, span_ns: int) -> None:
        """What took a whole turn to measure stays until the next is due."""
        markers, lifetime_ns = list(drawing), round(self.settings["lifetime"] * 1e9) + span_ns * (span_ns > 5e8)
        for marker in markers:
            marker.ns, marker.lifetime = f"{group}/{marker.ns}", duration(lifetime_ns)
        # A source that has gone quiet while another carries on is rubbed out at once.
        drawn = {(marker.ns, marker.id) for marker in markers}
        gone = self._drawn.get(group, set()) - drawn
        markers += [Marker(ns=ns, id=index, action=Marker.DELETE) for ns, index in sorted(gone)]
        self._drawn[group] = drawn
        for marker in markers:
            marker.header = header
        self._markers.publish(MarkerArray(markers=markers))
        self._num_updates += 1


def main() -> None:
    spin(Visualizer)
