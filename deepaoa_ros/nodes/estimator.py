"""The estimator node: `covariance` in, `bearings` out, and `spectrum` while anyone is watching."""

import deepaoa_ros.msg as msg
from deepaoa_ros.geo.angles import GRID
from deepaoa_ros.nodes.base import QUEUE, BaseNode, Inflow, Status, spin
from deepaoa_ros.nodes.messages import floats, measurement_to_msg
from deepaoa_ros.pipeline import EstimationStage
from deepaoa_ros.recordings import decoding


class Estimator(BaseNode):
    def __init__(self) -> None:
        super().__init__("estimator")
        self._stage = EstimationStage(self.settings["estimator"], self.settings["calibration"])
        self._inflow = Inflow("covariance", "detector")
        self._method, self._num_bearings = "", 0
        self._bearings = self.create_publisher(msg.BearingArray, "bearings", QUEUE)
        self._spectrum = self.create_publisher(msg.Spectrum, "spectrum", 10)
        self.create_subscription(msg.Covariance, "covariance", self._on_covariance, QUEUE)  # type: ignore[arg-type]

    def status(self) -> Status:
        return self._inflow.status([], {"method": self._method, "bearings": self._num_bearings})

    def _on_covariance(self, message: msg.Covariance, delivery: dict[str, int]) -> None:
        if not self._inflow.note(message.front_end.frequency, message.sequence, delivery):
            return
        frame = decoding.covariance(message)
        for measurement in self._stage.process([frame]):
            self._bearings.publish(measurement_to_msg(measurement, message.header.frame_id))
            self._method, self._num_bearings = measurement.method, self._num_bearings + len(measurement.bearings)
        if frame.detected and self._spectrum.get_subscription_count():
            spectrum = msg.Spectrum(header=message.header, frequency=message.front_end.frequency)
            spectrum.azimuth_min, spectrum.azimuth_increment = float(GRID[0]), float(GRID[1] - GRID[0])
            spectrum.power_db = floats(self._stage.spectrum_db(frame))
            self._spectrum.publish(spectrum)


def main() -> None:
    spin(Estimator)
