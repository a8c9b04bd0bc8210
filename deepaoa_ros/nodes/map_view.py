"""The locator's picture for RViz. Everything is drawn in the map frame itself, so no transforms are needed."""

import math
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

import deepaoa_ros.msg as msg
from deepaoa_ros.geo.bearings import Measurement
from deepaoa_ros.geo.earth import Plan
from deepaoa_ros.geo.locator import Transmitter
from deepaoa_ros.geo.survey import Sighting
from deepaoa_ros.nodes import markers
from deepaoa_ros.nodes.messages import MAP_FRAME, duration
from deepaoa_ros.nodes.on_demand import OnDemand, Wanted
from deepaoa_ros.nodes.stations import Station
from deepaoa_ros.recordings import decoding

LIFETIME = duration(2_500_000_000)
LEAST_SPAN_M = 100.0


class MapView:
    """The origin is the first station's first fix, with x east and y north."""

    def __init__(self, node: Node) -> None:
        self._publisher, self._extras = node.create_publisher(MarkerArray, "map_markers", 10), OnDemand(node)
        self._plan: Plan | None = None
        self._lines: dict[tuple[str, str, float], list[Sighting]] = {}
        self._spectra: dict[str, msg.Spectrum] = {}

    def hear(self, station: Station, measurement: Measurement, part: str = "bearing") -> None:
        if not self._publisher.get_subscription_count():
            return
        fix, heading = station.poses.at(measurement.middle_ns)
        if fix and heading:
            key = station.name, part, np.nan_to_num(measurement.frequency_hz)
            self._lines[key] = [Sighting.of(bearing, fix, heading) for bearing in measurement.bearings]

    def draw(self, stations: Mapping[str, Station], transmitters: list[Transmitter]) -> None:
        placed = [station for station in stations.values() if station.path]
        if placed and not self._plan:
            self._plan = Plan(placed[0].path[0].latitude_deg, placed[0].path[0].longitude_deg)
        is_watched = bool(self._publisher.get_subscription_count())
        self._extras.keep(self._extras_of(placed) if is_watched else ())
        if is_watched and self._plan:
            drawn = list(self._markers(self._plan, placed, transmitters))
            for marker in drawn:
                marker.header.frame_id, marker.lifetime = MAP_FRAME, LIFETIME
            self._publisher.publish(MarkerArray(markers=drawn))
        self._lines, self._spectra = {}, {}

    def _extras_of(self, stations: list[Station]) -> Iterator[Wanted]:
        for station in stations:
            yield msg.BearingArray, f"{station.name}/labels", partial(self._label, station), 1
            yield msg.Spectrum, f"{station.name}/spectrum", partial(self._spectrum, station.name), 1

    def _label(self, station: Station, message: msg.BearingArray) -> None:
        self.hear(station, decoding.measurement(message), "label")

    def _spectrum(self, name: str, message: msg.Spectrum) -> None:
        self._spectra[name] = message

    def _markers(self, plan: Plan, stations: list[Station], transmitters: list[Transmitter]) -> Iterator[Marker]:
        paths = [[plan(fix.latitude_deg, fix.longitude_deg) for fix in station.path] for station in stations]
        places = [plan(t.position.latitude_deg, t.position.longitude_deg) for t in transmitters]
        span_m = max(LEAST_SPAN_M, float(np.ptp(np.concatenate([*paths, np.reshape(places, (-1, 2))]), axis=0).max()))
        width_m = span_m / 180

        def caption(text: str, x: float, y: float) -> Marker:
            return markers.text(text, Point(x=x, y=y - span_m / 6), span_m / 18)

        for index, (station, path) in enumerate(zip(stations, paths, strict=True)):
            paint, name = partial(markers.paint, index=index, opacity=1.0), station.name or "/"
            yield paint(markers.line(path[:1] + path, width_m), "path")
            yield paint(markers.line(path[-1] + markers.outline(np.ones(4), span_m / 80), width_m), "station")
            yield paint(caption(name, *path[-1]), "name")
            if (spectrum := self._spectra.get(station.name)) and station.heading:
                turn = math.pi / 2 - station.heading.heading + spectrum.azimuth_min
                shape = markers.outline(markers.radii(np.array(spectrum.power_db)), span_m / 8, turn)
                yield paint(markers.line(path[-1] + shape, width_m / 2), "spectrum")
            for (owner, part, frequency_hz), sightings in self._lines.items():
                for order, sighting in enumerate(sightings * (owner == station.name)):
                    start = np.array(plan(sighting.fix.latitude_deg, sighting.fix.longitude_deg))
                    for angle, opacity in (sighting.bearing, 0.8), (sighting.image, markers.MIRROR_OPACITY):
                        if math.isfinite(angle):
                            ray = markers.line(
                                [start, start + 1.5 * span_m * np.array([math.sin(angle), math.cos(angle)])],
                                width_m / 2,
                            )
                            group = f"{part}{name}/{frequency_hz:.0f}/{order}/{opacity}"
                            yield markers.paint(ray, group, -1 if part == "label" else index, opacity)
        for index, (transmitter, place) in enumerate(zip(transmitters, places, strict=True)):
            major_m, minor_m, bearing = transmitter.position.ellipse()
            axes = np.array([[math.sin(bearing), math.cos(bearing)], [math.cos(bearing), -math.sin(bearing)]])
            rim = place + markers.outline(np.ones(48), 1) * [major_m, minor_m] @ axes
            yield markers.paint(markers.line(rim, width_m), f"ellipse/{index}", -1, 1.0)
            yield markers.paint(caption(transmitter.id, *place), f"transmitter/{index}", -1, 1.0)
