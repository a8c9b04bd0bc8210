"""The latest of everything that the page shows, as JSON and as KrakenSDR's doa.xml."""

import math
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

import numpy as np

from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.geo.earth import Plan
from deepaoa_ros.geo.locator import Transmitter
from deepaoa_ros.geo.pose import Fix, Heading

HISTORY_S = 60.0
HISTORY_STEP_S = 0.2
FRESH_S = 3.0
MAX_REPORTS = 512
MAX_CHANNELS = 16
NOTHING = Measurement(0, 0, 0.0, "", (Bearing(0.0, math.pi),))


@dataclass(eq=False)
class View:
    """Of one station. Times are on the monotonic clock."""

    latest: dict[float, tuple[float, Measurement]] = field(default_factory=dict)  # the newest is last
    history: deque[tuple[float, list[float]]] = field(default_factory=lambda: deque(maxlen=1000))
    spectrum: tuple[float, list[float]] = (-math.inf, [])
    path: list[Fix] = field(default_factory=list)
    fix: Fix | None = None
    heading: Heading | None = None
    posed: tuple[Measurement, Fix | None, Heading | None] | None = None  # the newest, with the pose at its time


class Board:
    def __init__(self) -> None:
        self.views: dict[str, View] = {}
        self.transmitters: tuple[float, list[Transmitter]] = (-math.inf, [])
        self._reports: dict[str, tuple[float, int, str]] = {}
        self._coverage: tuple[float, list[int]] = (-math.inf, [])

    def hear(self, station: str, measurement: Measurement, fix: Fix | None, heading: Heading | None) -> None:
        if not measurement.bearings:
            return
        view, now = self.views.setdefault(station, View()), time.monotonic()
        view.latest.pop(measurement.frequency_hz, None)
        view.latest = dict([*view.latest.items(), (measurement.frequency_hz, (now, measurement))][-MAX_CHANNELS:])
        view.posed = measurement, fix, heading
        if not view.history or now - view.history[-1][0] > HISTORY_STEP_S:
            view.history.append((now, [round(math.degrees(b.azimuth), 1) for b in measurement.bearings]))

    def report(self, node: str, level: int, sentence: str, coverage: str = "") -> None:
        if node in self._reports or len(self._reports) < MAX_REPORTS:
            self._reports[node] = time.monotonic(), level, sentence
        if coverage:
            self._coverage = time.monotonic(), [int(count) for count in coverage.split(",") if count.isdecimal()]

    def as_json(self) -> dict[str, Any]:
        now, first = time.monotonic(), next((view.path[0] for view in self.views.values() if view.path), None)
        plan = Plan(first.latitude_deg, first.longitude_deg) if first else Plan(0, 0)
        located_at, transmitters = self.transmitters
        return {
            "stations": [
                _station(name, view, plan, now) for name, view in self.views.items() if view.latest or view.fix
            ],
            "transmitters": [_transmitter(own, plan) for own in transmitters if now - located_at < FRESH_S],
            "coverage": self._coverage[1] * (now - self._coverage[0] < FRESH_S),
            "health": [
                {"node": node, "level": level, "text": text}
                if now - at < FRESH_S
                else {"node": node, "level": 3, "text": f"Not heard from for {now - at:.0f} s."}
                for node, (at, level, text) in sorted(self._reports.items())
            ],
        }

    def as_doa_xml(self, station: str | None = None) -> bytes:
        """DF-Aggregator takes heading + 360 - DOA, so DOA is our azimuth. It gives up on a receiver at any error."""
        posed = [(name, view.posed) for name, view in self.views.items() if view.posed and station in (None, name)]
        name, (measurement, fix, heading) = posed[0] if posed else (station or "", (NOTHING, None, None))
        bearing, root = measurement.bearings[0], ElementTree.Element("DATA")
        # The peak of a lobe this wide over its mean, in hundredths of a dB. With no pose it is 0, to be passed over.
        confidence = 1000 * math.log10(math.sqrt(math.tau) / max(bearing.sigma, 1e-3)) if fix and heading else 0
        fields = {
            "STATION_ID": name.strip("/") or "deepaoa",
            "TIME": measurement.stamp_ns // 10**6,
            "FREQUENCY": measurement.frequency_hz / 1e6,
            "LOCATION/LATITUDE": fix.latitude_deg if fix else 0.0,
            "LOCATION/LONGITUDE": fix.longitude_deg if fix else 0.0,
            "LOCATION/HEADING": round(math.degrees(heading.heading), 2) if heading else 0.0,
            "DOA": round(math.degrees(bearing.azimuth), 2) % 360,
            "PWR": round(100 + float(np.nan_to_num(bearing.snr_db)), 1),
            "CONF": max(0, round(confidence)),
        }
        groups = {"": root, "LOCATION": ElementTree.SubElement(root, "LOCATION")}
        for path, value in fields.items():
            group, _, tag = path.rpartition("/")
            ElementTree.SubElement(groups[group], tag).text = str(value)
        return ElementTree.tostring(root)


def _station(name: str, view: View, plan: Plan, now: float) -> dict[str, Any]:
    return {
        "name": name or "/",
        "bearings": [
            {
                "azimuth_deg": round(math.degrees(bearing.azimuth), 2),
                "sigma_deg": round(math.degrees(bearing.sigma), 2),
                "mirror": bearing.mirror_ambiguous,
                "frequency_mhz": f"{measurement.frequency_hz / 1e6:.9g}",
                "age_s": round(now - at, 1),
                "stale": now - at > FRESH_S + measurement.duration_ns / 1e9,
            }
            for at, measurement in view.latest.values()
            for bearing in measurement.bearings
        ],
        "spectrum": view.spectrum[1] * (now < view.spectrum[0]),
        "history": [[round(now - at, 1), azimuths] for at, azimuths in view.history if now - at < HISTORY_S],
        "path": [np.round(plan(fix.latitude_deg, fix.longitude_deg), 1).tolist() for fix in view.path],
        "heading_deg": view.heading and round(math.degrees(view.heading.heading), 2),
    }


def _transmitter(transmitter: Transmitter, plan: Plan) -> dict[str, Any]:
    position = transmitter.position
    major_m, minor_m, bearing = position.ellipse()
    return {
        "id": transmitter.id,
        "place": f"{position.latitude_deg:.5f}, {position.longitude_deg:.5f}",
        "at": plan(position.latitude_deg, position.longitude_deg),
        "ellipse": [major_m, minor_m, math.degrees(bearing)],
    }
