"""The receiver node: a source's samples in, one filtered channel out on `iq`."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from rclpy.duration import Duration

import deepaoa_ros.msg as msg
from deepaoa_ros.devices.opening import open_source
from deepaoa_ros.devices.playback import SimSource
from deepaoa_ros.dsp.array import ArrayOptions
from deepaoa_ros.dsp.channelizer import Channelizer
from deepaoa_ros.dsp.frames import IqFrame
from deepaoa_ros.estimators.interface import Bearing
from deepaoa_ros.nodes.base import OK, QUEUE, BaseNode, Status, spin
from deepaoa_ros.nodes.messages import iq_to_msg, measurement_to_msg
from deepaoa_ros.pipeline import Measurement, filter_blocks

LISTENER_WAIT_S = 20.0
SETTLE_S = 0.3  # for subscribers outside the graph
DRAIN_S = 1.0


class Receiver(BaseNode):
    def __init__(self) -> None:
        super().__init__("receiver")
        self._source, frequencies_hz = open_source(self.settings)
        self._channelizer = Channelizer(
            ArrayOptions.of_settings(self.settings),
            frequencies_hz,
            self.settings["bandwidth"],
            recorded_array=self._source.array,
            source=self.settings["source"],
        )
        self._iq = self.create_publisher(msg.IqFrame, "iq", QUEUE)
        if isinstance(self._source, SimSource):
            self._truth = self.create_publisher(msg.BearingArray, "truth", QUEUE)
        self._num_frames = 0
        self._stop = threading.Event()
        self._reader = ThreadPoolExecutor(1)

    def start(self) -> None:
        super().start()
        self._reading = self._reader.submit(self._read)
        ended = self.create_guard_condition(self._finish)
        self._reading.add_done_callback(lambda _: ended.trigger())

    def status(self) -> Status:
        message = f"Reading source {self.settings['source']}." if self._num_frames else "Waiting for the other nodes."
        return OK, message, {"frames": self._num_frames}

    def destroy_node(self) -> None:
        self._stop.set()
        self._reader.shutdown()
        super().destroy_node()

    def _read(self) -> None:
        self._await_listeners()
        for frame in filter_blocks(self._source.blocks(self._stop), self._channelizer):
            self._publish(frame)
        if not self._stop.is_set():
            self._iq.wait_for_all_acked(Duration(seconds=5))
            self.get_logger().info(f"The recording has ended, after {self._num_frames} frames.")
            self._stop.wait(DRAIN_S)

    def _await_listeners(self) -> None:
        """Hold back the first frames, which would be lost on nodes that are still starting."""
        deadline = time.monotonic() + LISTENER_WAIT_S
        while not (self.barrier.passed.wait(0.05) or self._stop.is_set() or time.monotonic() > deadline):
            pass
        self._stop.wait(SETTLE_S)

    def _publish(self, frame: IqFrame) -> None:
        frame_id = self.settings["frame_id"]
        if isinstance(self._source, SimSource):
            on_air = self._source.truth(frame)
            bearings = tuple(Bearing(azimuth, 0.0, snr_db) for azimuth, snr_db in on_air)
            truth = Measurement(frame.stamp_ns, frame.duration_ns, frame.front_end.frequency_hz, "simulator", bearings)
            self._truth.publish(measurement_to_msg(truth, frame_id))
        self._iq.publish(iq_to_msg(frame, frame_id))
        self._num_frames += 1

    def _finish(self) -> None:
        self._reading.result()  # the reader's error, if it had one, ends the node
        self.finished = True


def main() -> None:
    spin(Receiver)
