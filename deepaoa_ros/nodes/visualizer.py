"""The visualizer node: `bearings` in, RViz `markers` out."""

from visualization_msgs.msg import Marker, MarkerArray

import deepaoa_ros.msg as msg
from deepaoa_ros.nodes.base import OK, BaseNode, Status, spin
from deepaoa_ros.nodes.markers import draw
from deepaoa_ros.nodes.messages import duration


class Visualizer(BaseNode):
    def __init__(self) -> None:
        super().__init__("visualizer")
        self._lifetime = duration(round(self.settings["lifetime"] * 1e9))
        self._drawn: dict[float, set[tuple[str, int]]] = {}
        self._num_updates = 0
        self._markers = self.create_publisher(MarkerArray, "markers", 10)
        self.create_subscription(msg.BearingArray, "bearings", self._on_bearings, 10)

    def status(self) -> Status:
        return OK, "Running.", {"updates": self._num_updates, "viewers": self._markers.get_subscription_count()}

    def _on_bearings(self, message: msg.BearingArray) -> None:
        if not self._markers.get_subscription_count():
            return
        markers = list(draw(message.bearings))
        for marker in markers:
            marker.ns, marker.lifetime = f"{message.frequency / 1e6:.9g}MHz/{marker.ns}", self._lifetime
        # A source that has gone quiet while another carries on is rubbed out at once.
        drawn = {(marker.ns, marker.id) for marker in markers}
        gone = self._drawn.get(message.frequency, set()) - drawn
        markers += [Marker(ns=ns, id=index, action=Marker.DELETE) for ns, index in sorted(gone)]
        self._drawn[message.frequency] = drawn
        for marker in markers:
            marker.header = message.header
        self._markers.publish(MarkerArray(markers=markers))
        self._num_updates += 1


def main() -> None:
    spin(Visualizer)
