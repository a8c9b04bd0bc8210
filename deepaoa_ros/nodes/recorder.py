"""The recorder node: a station's topics in, a bag out."""

import itertools
import shutil
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message

import deepaoa_ros.msg as msg
from deepaoa_ros.errors import InputError
from deepaoa_ros.geo.label_index import Coverage
from deepaoa_ros.nodes.base import OK, QUEUE, BaseNode, Status, spin
from deepaoa_ros.recordings import decoding, definitions
from deepaoa_ros.recordings.bag_storage import Topic, is_free
from deepaoa_ros.recordings.bag_writer import BagWriter

SYNC_S = 0.5
SHOW_S = 5.0


class Recorder(BaseNode):
    linger_s = 0.3  # for what the other nodes sent as they stopped

    def __init__(self) -> None:
        super().__init__("recorder")
        wanted = Path(self.settings["output"] or time.strftime("bag_%Y%m%d_%H%M%S")).expanduser()
        # The launchers refuse a name that is taken, so this is for a recorder that has been started again.
        others = (wanted.with_name(f"{wanted.name}_{number}") for number in itertools.count(2))
        self._bag = BagWriter(next(filter(is_free, itertools.chain([wanted], others))), self.settings["split_mb"] * 1e6)
        self._coverage, self._shown, self._has_failed = Coverage(), "", False
        definitions.typestore()  # slow, the first time
        types = {topic: type_name for topic, (type_name, _) in decoding.TOPICS.items()}
        for name, type_name in (types | {"/diagnostics": "diagnostic_msgs/msg/DiagnosticArray"}).items():
            if name != "iq" or self.settings["iq"]:
                module, _, kind = type_name.replace("/", ".").rpartition(".")
                quality = qos_profile_sensor_data if name == "fix" else 4 * QUEUE  # any GPS driver's will do
                writer = self._writer_for(Topic(self.resolve_topic_name(name), type_name), name == "labels")
                self.create_subscription(getattr(import_module(module), kind), name, writer, quality, raw=True)
        self.create_timer(SYNC_S, self._sync)
        self.create_timer(SHOW_S, self._show)
        self.get_logger().info(f"Recording to {self._bag.folder}.")

    def status(self) -> Status:
        counters = {"messages": self._bag.whole.count, "coverage": ",".join(map(str, self._coverage.counts))}
        return OK, f"Recording to {self._bag.folder.name}.", counters

    def destroy_node(self) -> None:
        if not self._has_failed:
            self._bag.close()
            self.get_logger().info(f"{self._bag.folder} holds {self._bag.whole.count} messages.")
        super().destroy_node()

    def _writer_for(self, topic: Topic, is_labels: bool) -> Callable[[bytes], None]:
        def write(data: bytes) -> None:
            self._on_disk(self._bag.write, topic, time.time_ns(), data)
            if is_labels:
                self._coverage.add(deserialize_message(data, msg.BearingArray).bearings)

        return write

    def _sync(self) -> None:
        self._on_disk(self._bag.sync)
        if (free_mb := shutil.disk_usage(self._bag.folder).free / 1e6) < self.settings["reserve_mb"]:
            raise InputError(f"The disk has only {free_mb:.0f} MB free, so recording has stopped. The bag is whole.")

    def _on_disk(self, action: Callable[..., None], *arguments: Any) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self._has_failed = True
            raise InputError(
                f"Recording has stopped ({error.strerror}). {self._bag.folder} reads up to here."
            ) from None

    def _show(self) -> None:
        if any(self._coverage.counts) and (picture := str(self._coverage)) != self._shown:
            self.get_logger().info(f"Labelled: {picture}")
            self._shown = picture


def main() -> None:
    spin(Recorder)
