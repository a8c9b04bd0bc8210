"""The player node: a bag's covariances, sweeps, labels and poses, with their own stamps and at their own pace."""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rclpy.duration import Duration
from sensor_msgs.msg import Imu, NavSatFix

import deepaoa_ros.msg as msg
from deepaoa_ros.errors import InputError
from deepaoa_ros.nodes import messages
from deepaoa_ros.nodes.base import DRAIN_S, OK, QUEUE, SourceNode, Status, spin
from deepaoa_ros.offline.reader import Reader
from deepaoa_ros.recordings.bags import Bag

PLAYED: dict[str, tuple[type, Callable[[Any, str], object]]] = {
    "covariance": (msg.Covariance, messages.covariance_to_msg),
    "labels": (msg.BearingArray, messages.measurement_to_msg),
    "yagi/bearings": (msg.BearingArray, messages.measurement_to_msg),
    "yagi/sweep": (msg.Sweep, messages.sweep_to_msg),
    "fix": (NavSatFix, messages.fix_to_msg),
    "heading": (Imu, messages.heading_to_msg),
}
MAX_PAUSE_S = 30.0  # any longer is a step of the recording computer's clock


class Player(SourceNode):
    def __init__(self) -> None:
        super().__init__("player")
        if not self.settings["input"]:
            raise InputError("The replay graph needs input:=, the path of a bag.")
        self._bag, self._num_played = Bag(Path(self.settings["input"]).expanduser()), 0
        self._topics = {topic: self.create_publisher(kind, topic, QUEUE) for topic, (kind, _) in PLAYED.items()}

    def status(self) -> Status:
        return OK, "Playing.", {"messages": self._num_played}

    def work(self, stop: threading.Event) -> None:
        due, before_ns = time.monotonic(), None
        for topic, content in self._contents():
            if topic in ("covariance", "yagi/sweep"):  # the others may be stamped well before they were sent
                pause_s = (content.stamp_ns - (content.stamp_ns if before_ns is None else before_ns)) / 1e9
                due, before_ns = due + pause_s * (0 < pause_s < MAX_PAUSE_S) / self.settings["rate"], content.stamp_ns
            if stop.wait(max(0.0, due - time.monotonic())):
                return
            self._topics[topic].publish(PLAYED[topic][1](content, self.settings["frame_id"]))
            self._num_played += 1
        self._topics["covariance"].wait_for_all_acked(Duration(seconds=5))
        self.get_logger().info(f"The bag has ended, after {self._num_played} messages.")
        stop.wait(DRAIN_S)

    def _contents(self) -> Iterator[tuple[str, Any]]:
        first_station, has_frames = None, False
        for station, topic, content in self._bag.read(PLAYED):
            first_station = station if first_station is None else first_station
            if station != first_station:
                raise InputError(f"{self._bag.path} holds several stations, and the replay graph is one.")
            has_frames |= topic in ("covariance", "yagi/sweep")
            yield topic, content
        if not has_frames:  # it may have samples, which need a detector
            yield from (("covariance", frame) for _, frame in Reader().covariances(self._bag.path))


def main() -> None:
    spin(Player)
