"""The detector node: `iq` in, every frame's covariance and verdict out on `covariance`."""

import deepaoa_ros.msg as msg
from deepaoa_ros.nodes.base import QUEUE, BaseNode, Inflow, Status, spin
from deepaoa_ros.nodes.messages import covariance_to_msg
from deepaoa_ros.pipeline import DetectionStage
from deepaoa_ros.recordings import decoding


class Detector(BaseNode):
    def __init__(self) -> None:
        super().__init__("detector")
        self._stage = DetectionStage(self.settings["detector"], self.settings["threshold"])
        self._inflow = Inflow("iq", "receiver")
        self._damaged_before = 0
        self._covariance = self.create_publisher(msg.Covariance, "covariance", QUEUE)
        self.create_subscription(msg.IqFrame, "iq", self._on_iq, QUEUE)  # type: ignore[arg-type]

    def status(self) -> Status:
        faults = list(self._stage.faults.values())
        if self._stage.num_damaged > self._damaged_before:
            faults.append("Frames with NaNs or infinities are being skipped: the source is damaged.")
        self._damaged_before = self._stage.num_damaged
        return self._inflow.status(faults, {"detected": self._stage.num_detected, "damaged": self._stage.num_damaged})

    def _on_iq(self, message: msg.IqFrame, delivery: dict[str, int]) -> None:
        if not self._inflow.note(message.front_end.frequency, message.sequence, delivery):
            return
        if frame := self._stage.process(decoding.iq(message)):
            self._covariance.publish(covariance_to_msg(frame, message.header.frame_id))
        elif self._stage.num_damaged == 1:
            self.get_logger().warning("Frames with NaNs or infinities are skipped, and counted in /diagnostics.")


def main() -> None:
    spin(Detector)
