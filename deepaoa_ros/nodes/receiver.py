"""The receiver node: a source's samples in, each filtered channel out on `iq`."""

import threading
from contextlib import closing
from typing import Any

from rclpy.duration import Duration

import deepaoa_ros.msg as msg
from deepaoa_ros.devices.opening import check_array, open_source, request_of
from deepaoa_ros.devices.playback import SimSource
from deepaoa_ros.dsp.frames import IqFrame
from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.nodes.base import DRAIN_S, LEVELS, QUEUE, SourceNode, Status, spin
from deepaoa_ros.nodes.messages import iq_to_msg, measurement_to_msg


class Receiver(SourceNode):
    def __init__(self) -> None:
        super().__init__("receiver")
        self._source, self._channelizer = open_source(self.settings)
        self._iq = self.create_publisher(msg.IqFrame, "iq", QUEUE)
        if isinstance(self._source, SimSource):
            self._truth = self.create_publisher(msg.BearingArray, "truth", QUEUE)
        self.offer("~/proceed", self._source.proceed)
        self.offer("~/synchronise", self._source.synchronise)
        self._num_frames = 0

    def change(self, settings: dict[str, Any]) -> None:
        request = request_of(settings)
        self._source.check(request)
        check_array(self._source, request, settings)
        self._source.wanted = request

    def status(self) -> Status:
        level, sentence = self._source.condition
        return LEVELS[level], sentence, {"frames": self._num_frames, **self._source.counters}

    def work(self, stop: threading.Event) -> None:
        with closing(self._source.frames(self._channelizer, stop)) as frames:
            for frame in frames:
                self._publish(frame)
        if not stop.is_set():
            self._iq.wait_for_all_acked(Duration(seconds=5))
            self.get_logger().info(f"The recording has ended, after {self._num_frames} frames.")
            stop.wait(DRAIN_S)

    def _publish(self, frame: IqFrame) -> None:
        frame_id = self.settings["frame_id"]
        if isinstance(self._source, SimSource):
            on_air = self._source.truth(frame)
            bearings = tuple(Bearing(azimuth, 0.0, snr_db) for azimuth, snr_db in on_air)
            truth = Measurement(frame.stamp_ns, frame.duration_ns, frame.front_end.frequency_hz, "simulator", bearings)
            self._truth.publish(measurement_to_msg(truth, frame_id))
        self._iq.publish(iq_to_msg(frame, frame_id))
        self._num_frames += 1


def main() -> None:
    spin(Receiver)
