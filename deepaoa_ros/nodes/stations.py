"""Listening to every station in or below a node's namespace. Only bearings and poses are asked for."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu, NavSatFix

import deepaoa_ros.msg as msg
from deepaoa_ros.geo.bearings import Measurement
from deepaoa_ros.geo.earth import to_point
from deepaoa_ros.geo.pose import Fix, Heading, Poses
from deepaoa_ros.recordings import decoding

SEARCH_S = 1.0
MAX_STATIONS = 64
PATH_STEP_M = 5.0
PATH_POINTS = 1000
QUEUE = 16  # a station that has been cut off comes back with its news, not its backlog


@dataclass(eq=False)
class Station:
    name: str
    poses: Poses = field(default_factory=lambda: Poses(memory_s=600))
    fix: Fix | None = None
    heading: Heading | None = None
    path: deque[Fix] = field(default_factory=lambda: deque(maxlen=PATH_POINTS))
    heard_at: float = -math.inf

    def add(self, pose: Fix | Heading) -> None:
        self.poses.add(pose)
        self.heard_at = time.monotonic()
        if isinstance(pose, Heading):
            self.heading = pose
            return
        self.fix = pose
        ends = [to_point(fix.latitude_deg, fix.longitude_deg) for fix in (pose, self.path[-1] if self.path else pose)]
        if not self.path or math.dist(*ends) > PATH_STEP_M:
            self.path.append(pose)


class Stations(dict[str, Station]):
    """`on_bearings` is given each measurement and its station."""

    def __init__(
        self,
        node: Node,
        on_bearings: Callable[[Station, Measurement], object],
        searches: bool = True,
    ) -> None:
        super().__init__()
        self._node, self._on_bearings = node, on_bearings
        self._home = node.get_namespace().rstrip("/")
        self._join(self._home)
        if searches:
            node.create_timer(SEARCH_S, self._search)

    def _search(self) -> None:
        for topic, types in self._node.get_topic_names_and_types():
            name, own = decoding.split_topic(topic, types[0]) or ("", "")
            is_new = own.endswith("bearings") and name not in self and name.startswith(f"{self._home}/")
            if is_new and len(self) < MAX_STATIONS:
                self._join(name)

    def _join(self, name: str) -> None:
        station = self[name] = Station(name)
        for kind, topic in (NavSatFix, "fix"), (Imu, "heading"):
            read = partial(self._on_pose, station, decoding.TOPICS[topic][1])
            self._node.create_subscription(kind, f"{name}/{topic}", read, qos_profile_sensor_data)
        for topic in "bearings", "yagi/bearings":
            self._node.create_subscription(msg.BearingArray, f"{name}/{topic}", partial(self._hear, station), QUEUE)

    def _on_pose(self, station: Station, read: Callable[[Any], Fix | Heading | None], message: Any) -> None:
        if pose := read(message):
            station.add(pose)

    def _hear(self, station: Station, message: msg.BearingArray) -> None:
        station.heard_at = time.monotonic()
        self._on_bearings(station, decoding.measurement(message))
