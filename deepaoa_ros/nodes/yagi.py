"""The yagi node: turns a directional antenna, and sends `yagi/sweep` and `yagi/bearings` every turn."""

import math
import threading
from contextlib import closing
from dataclasses import replace

from sensor_msgs.msg import Imu

import deepaoa_ros.msg as msg
from deepaoa_ros.devices.simulated_rig import SimulatedAntenna
from deepaoa_ros.devices.yagi import RotatingAntenna
from deepaoa_ros.dsp.frames import Sweep
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators import yagi
from deepaoa_ros.estimators.yagi_paper import Regressor
from deepaoa_ros.geo.angles import to_compass
from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.nodes.base import ERROR, LEVELS, OK, QUEUE, SourceNode, Status, spin, summarise
from deepaoa_ros.nodes.messages import measurement_to_msg, sweep_to_msg
from deepaoa_ros.recordings import decoding

LEAST_READINGS = 3


class Yagi(SourceNode):
    def __init__(self) -> None:
        super().__init__("yagi")
        self._estimator = yagi.choose(self.settings["estimator"])
        if isinstance(self._estimator, Regressor) and not self._estimator.runs_live:
            raise InputError(f"{self._estimator.name} needs tsfresh, so can't run live: train pattern or three-tree.")
        self._antenna, self._news = RotatingAntenna(self.settings), "Making the first turn."
        self._heading: float | None = None
        self._num_turns = self._num_bearings = 0
        self._sweeps = self.create_publisher(msg.Sweep, "yagi/sweep", QUEUE)
        self._bearings = self.create_publisher(msg.BearingArray, "yagi/bearings", QUEUE)
        if isinstance(self._antenna.source, SimulatedAntenna):
            self._truth = self.create_publisher(msg.BearingArray, "truth", QUEUE)
        self.create_subscription(Imu, "heading", self._on_heading, 10)

    def status(self) -> Status:
        antenna, (level, sentence) = self._antenna, self._antenna.source.condition
        counters: dict[str, object] = {"turns": self._num_turns, "bearings": self._num_bearings}
        counters |= antenna.source.counters
        if antenna.rotator.fault:
            return ERROR, antenna.rotator.fault, counters
        if LEVELS[level] != OK:
            return LEVELS[level], sentence, counters
        faults = ["The radio is overdriven and clips: lower the gain."] * bool(antenna.meter and antenna.meter.clips)
        return summarise(
            faults + ["Looking for the index mark."] * (not antenna.rotator.is_aligned), counters, self._news
        )

    def work(self, stop: threading.Event) -> None:
        with closing(self._antenna.sweeps(stop)) as sweeps:
            for sweep in sweeps:
                self._publish(sweep)

    def _publish(self, sweep: Sweep) -> None:
        frame_id, self._num_turns = self.settings["frame_id"], self._num_turns + 1
        span = Measurement(sweep.stamp_ns, sweep.duration_ns, sweep.frequency_hz, self._estimator.name, ())
        if isinstance(source := self._antenna.source, SimulatedAntenna):
            truth = replace(span, method="simulator", bearings=(Bearing(source.azimuth, 0.0),))
            self._truth.publish(measurement_to_msg(truth, frame_id))
        if len(sweep.azimuths) < LEAST_READINGS:
            self._news = "The last turn heard no signal."
        else:
            bearing = replace(self._estimator.estimate(sweep), snr_db=float(sweep.power_db.max() - sweep.noise_db))
            self._bearings.publish(measurement_to_msg(replace(span, bearings=(bearing,)), frame_id))
            clockwise_deg = math.degrees(to_compass(bearing.azimuth, self._heading or 0))
            origin = "the mount's front" if self._heading is None else "north"
            self._news = f"The transmitter is {clockwise_deg:.0f} degrees clockwise from {origin}."
            self._num_bearings += 1
        self._sweeps.publish(sweep_to_msg(sweep, frame_id, self.settings["source"]))

    def _on_heading(self, message: Imu) -> None:
        if heading := decoding.heading(message):
            self._heading, self._antenna.turns.north_deg = heading.heading, -math.degrees(heading.heading)


def main() -> None:
    spin(Yagi)
