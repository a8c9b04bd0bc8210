"""The page node: serves the live page and doa.xml, for every station in or below its namespace."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray

import deepaoa_ros.msg as msg
from deepaoa_ros.geo.bearings import Measurement
from deepaoa_ros.nodes.base import OK, BaseNode, Status, spin
from deepaoa_ros.nodes.on_demand import OnDemand, Wanted
from deepaoa_ros.nodes.stations import Station, Stations
from deepaoa_ros.recordings import decoding
from deepaoa_ros.web.board import FRESH_S, View
from deepaoa_ros.web.server import Server

REFRESH_S = 0.5
DEFAULT_PORT = "8081"  # KrakenSDR's
WATCHED_S = 5.0


class Page(BaseNode):
    def __init__(self) -> None:
        super().__init__("page")
        self._server = Server(self.settings["page"] or DEFAULT_PORT)
        self._board, self._extras = self._server.board, OnDemand(self)
        self._stations = Stations(self, self._on_bearings)
        self.create_subscription(msg.TransmitterArray, "transmitters", self._on_transmitters, 1)
        self.create_timer(REFRESH_S, self._refresh)
        self.get_logger().info(f"The live page is at {self._server.url}")

    def status(self) -> Status:
        return OK, f"Serving {self._server.url}", {}

    def destroy_node(self) -> None:
        self._server.close()
        super().destroy_node()

    def _refresh(self) -> None:
        with self._server.lock:
            for name, station in self._stations.items():
                view = self._board.views.setdefault(name, View())
                view.path, view.fix, view.heading = list(station.path), station.fix, station.heading
        is_watched = time.monotonic() - self._server.asked_at <= WATCHED_S
        self._extras.keep(self._for_a_browser() if is_watched else ())

    def _for_a_browser(self) -> Iterator[Wanted]:
        yield DiagnosticArray, "/diagnostics", self._on_report, 50
        for name in self._stations:
            yield msg.Spectrum, f"{name}/spectrum", partial(self._on_spectrum, name), 1
            yield msg.Sweep, f"{name}/yagi/sweep", partial(self._on_sweep, name), 1

    def _on_bearings(self, station: Station, measurement: Measurement) -> None:
        with self._server.lock:
            self._board.hear(station.name, measurement, *station.poses.at(measurement.middle_ns))

    def _on_transmitters(self, message: msg.TransmitterArray) -> None:
        self._board.transmitters = time.monotonic(), decoding.transmitters(message)

    def _on_spectrum(self, name: str, message: msg.Spectrum) -> None:
        self._show_power(name, *decoding.power_pattern(message), 0)

    def _on_sweep(self, name: str, message: msg.Sweep) -> None:
        sweep = decoding.sweep(message)
        self._show_power(name, sweep.azimuths, sweep.power_db, sweep.duration_ns / 1e9)

    def _show_power(self, name: str, azimuths: np.ndarray, power_db: np.ndarray, lasts_s: float) -> None:
        if len(power_db) and np.isfinite(power_db).all():
            shown_db = np.interp(np.arange(-180, 180, 2), np.degrees(azimuths), power_db - power_db.max(), period=360)
            with self._server.lock:
                view = self._board.views.setdefault(name, View())
                view.spectrum = time.monotonic() + FRESH_S + lasts_s, shown_db.round(1).tolist()

    def _on_report(self, message: DiagnosticArray) -> None:
        home = self.get_namespace().rstrip("/")
        for status in message.status:
            # A station's own locator has only that station's bearings, so its news would mislead.
            is_partial = status.name.endswith("/locator") and status.name != f"{home}/locator"
            if status.name.startswith(f"{home}/") and not is_partial:
                coverage = "".join(pair.value for pair in status.values if pair.key == "coverage")
                with self._server.lock:
                    self._board.report(status.name, status.level[0], status.message, coverage)


def main() -> None:
    spin(Page)
