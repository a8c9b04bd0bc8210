"""The labeler node: serial GPS, compass and LoRa modem in; the station's `fix` and `heading`, and `labels`, out."""

import math
import time
from collections import deque
from functools import partial
from typing import Any

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu, NavSatFix

import deepaoa_ros.msg as msg
from deepaoa_ros.devices.labelling import Labelling
from deepaoa_ros.devices.serial_link import SerialLink
from deepaoa_ros.geo.angles import wrap
from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.geo.pose import Fix, Heading
from deepaoa_ros.nodes.base import QUEUE, BaseNode, Status, spin, summarise
from deepaoa_ros.nodes.messages import fix_to_msg, heading_to_msg, measurement_to_msg
from deepaoa_ros.recordings import decoding

TICK_S = 0.25
MAX_CLOCK_STEP_NS = 100_000_000
TYPED_SIGMA = math.radians(1)
HEADING_PERIOD_NS = 90_000_000  # an IMU may send hundreds a second


class Labeler(BaseNode):
    def __init__(self) -> None:
        super().__init__("labeler")
        settings, self._work = self.settings, Labelling(self.settings)
        self._pieces: deque[tuple[str, bytes, int]] = deque(maxlen=10_000)
        self._ticked_ns, self._boot_ns = time.time_ns(), time.time_ns() - time.monotonic_ns()
        self._num_labels = self._num_ticks = self._heading_ns = 0
        self._labels = self.create_publisher(msg.BearingArray, "labels", QUEUE)
        self._heading = self.create_publisher(Imu, "heading", 10)
        self.create_subscription(Imu, "imu", self._on_imu, qos_profile_sensor_data)
        if settings["gps"] or settings["latitude"] is not None:
            self._fix = self.create_publisher(NavSatFix, "fix", 10)
        else:
            self.create_subscription(NavSatFix, "fix", self._on_fix, qos_profile_sensor_data)
        if not settings["lora"]:
            self.create_subscription(msg.BearingArray, "truth", self._on_truth, QUEUE)
        self.create_timer(TICK_S, self._tick)
        self._arrived, modem = self.create_guard_condition(self._read), self._work.modem
        ports = {"gps": (9600, b""), "compass": (4800, b""), "lora": (modem.baud, modem.greeting())}
        self._links = [
            SerialLink(name, settings[name], baud, partial(self._deliver, name), greeting)
            for name, (baud, greeting) in ports.items()
            if settings[name]
        ]

    def destroy_node(self) -> None:
        for link in self._links:
            link.close()
        super().destroy_node()

    def change(self, settings: dict[str, Any]) -> None:
        self._tick()  # the old angle holds up to this moment

    def status(self) -> Status:
        counters: dict[str, object] = {"labels": self._num_labels, **self._work.counters}
        if (error_ns := self._work.station.clock.error_ns) is not None:
            counters["clock_error_s"] = round(error_ns / 1e9, 2)
        if (azimuth_deg := self.settings["azimuth_deg"]) is not None:
            return summarise([], counters, f"Labelling all that is heard as {azimuth_deg:g} degrees.")
        if self._num_labels and not self._links and self.count_publishers("truth"):
            return summarise([], counters, "Labelling from the simulator.")
        return summarise(
            [link.fault for link in self._links if link.fault] + self._work.faults(time.time_ns()), counters
        )

    def _deliver(self, port: str, content: bytes, stamp_ns: int) -> None:
        self._pieces.append((port, content, stamp_ns))
        self._arrived.trigger()

    def _read(self) -> None:
        self._notice_clock_step()
        while self._pieces:
            self._publish_poses(self._work.read(*self._pieces.popleft()))

    def _notice_clock_step(self) -> None:
        """Times from either side of a step can't be compared, so all that went before is forgotten."""
        boot_ns = time.time_ns() - time.monotonic_ns()
        if abs(boot_ns - self._boot_ns) > MAX_CLOCK_STEP_NS:
            self._work, self._ticked_ns = Labelling(self.settings), time.time_ns()
            self._pieces.clear()
        self._boot_ns = boot_ns

    def _tick(self) -> None:
        self._notice_clock_step()
        since_ns, self._ticked_ns = self._ticked_ns, (now_ns := time.time_ns())
        if self._num_ticks % round(1 / TICK_S) == 0:
            self._publish_poses(self._work.station.tick(now_ns))
        self._num_ticks += 1
        labels = self._work.labels(now_ns)
        if (azimuth_deg := self.settings["azimuth_deg"]) is not None:
            bearing = Bearing(float(wrap(math.radians(azimuth_deg))), TYPED_SIGMA)
            frequency_hz = (*self.settings["frequency"], math.nan)[0]
            labels = [Measurement(since_ns, now_ns - since_ns, frequency_hz, "typed", (bearing,))]
        for label in labels:
            self._labels.publish(measurement_to_msg(label, self.settings["frame_id"]))
        self._num_labels += len(labels)

    def _publish_poses(self, poses: list[Fix | Heading]) -> None:
        for pose in poses:
            if isinstance(pose, Fix):
                self._fix.publish(fix_to_msg(pose, self.settings["frame_id"]))
            elif abs(pose.stamp_ns - self._heading_ns) > HEADING_PERIOD_NS:
                self._heading.publish(heading_to_msg(pose, self.settings["frame_id"]))
                self._heading_ns = pose.stamp_ns

    def _on_fix(self, message: NavSatFix) -> None:
        if fix := decoding.fix(message):
            self._work.station.add(fix)

    def _on_imu(self, message: Imu) -> None:
        if pose := decoding.heading(message):
            self._publish_poses(
                self._work.station.turn("imu", pose.stamp_ns, math.degrees(pose.heading), True, pose.sigma)
            )

    def _on_truth(self, message: msg.BearingArray) -> None:
        if message.bearings and self.settings["azimuth_deg"] is None:
            self._labels.publish(message)
            self._num_labels += 1


def main() -> None:
    spin(Labeler)
