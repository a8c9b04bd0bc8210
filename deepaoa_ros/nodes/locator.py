"""The locator node: stations' bearings and poses in, `transmitters` out, and `map_markers` while anyone is watching."""

import time

import deepaoa_ros.msg as msg
from deepaoa_ros.geo.bearings import Measurement
from deepaoa_ros.geo.locator import Locator as Positions
from deepaoa_ros.nodes.base import SILENCE_S, BaseNode, Status, spin, summarise
from deepaoa_ros.nodes.map_view import MapView
from deepaoa_ros.nodes.messages import transmitters_to_msg
from deepaoa_ros.nodes.stations import Station, Stations

UPDATE_S = 1.0
FAULT_MEMORY_S = 5.0


class Locator(BaseNode):
    def __init__(self) -> None:
        super().__init__("locator")
        self._positions, self._num_found = Positions(memory_s=self.settings["memory_s"]), 0
        self._unplaced_at: dict[str, float] = {}
        self._publisher, self._view = self.create_publisher(msg.TransmitterArray, "transmitters", 10), MapView(self)
        self._stations = Stations(self, self._on_bearings)
        self.create_timer(UPDATE_S, self._update)

    def status(self) -> Status:
        now = time.monotonic()
        faults = [
            f"The station {name or '/'} sends bearings with no fresh position and heading, so they are left out."
            for name, at in self._unplaced_at.items()
            if now - at < FAULT_MEMORY_S
        ]
        heard = sum(now - station.heard_at < SILENCE_S for station in self._stations.values())
        news = f"Transmitters located: {self._num_found}." if self._num_found else self._positions.reason
        return summarise(faults, {"stations": heard, "transmitters": self._num_found}, news)

    def _on_bearings(self, station: Station, measurement: Measurement) -> None:
        if self._positions.hear(measurement, station.poses):
            self._view.hear(station, measurement)
        else:
            self._unplaced_at[station.name] = time.monotonic()

    def _update(self) -> None:
        transmitters = self._positions.update()
        self._num_found = len(transmitters)
        self._publisher.publish(transmitters_to_msg(transmitters, self._positions.newest_ns))
        self._view.draw(self._stations, transmitters)


def main() -> None:
    spin(Locator)
