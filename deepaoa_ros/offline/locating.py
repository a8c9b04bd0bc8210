"""Transmitters' positions from a bag or a table of bearings, and as GeoJSON."""

import logging
import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from deepaoa_ros.errors import InputError
from deepaoa_ros.geo.locator import Locator, Transmitter
from deepaoa_ros.geo.pose import Fix, Poses
from deepaoa_ros.geo.survey import Sighting
from deepaoa_ros.recordings.bag_storage import is_bag
from deepaoa_ros.recordings.columns import number, read_columns

CAPACITY = 100_000
UNSTATED_SIGMA_DEG = 5.0
UNSTATED_SCALE = 0.2  # how far the scatter may show that to be too wide

log = logging.getLogger(__name__)


def locate(*paths: str | Path) -> list[Transmitter]:
    """Best first. If the geometry fixes no position there is none, and the log says why."""
    locator = Locator(CAPACITY)
    for path in map(Path, paths):
        (_read_bag if is_bag(path) else _read_table)(path, locator)
    if not (transmitters := locator.update()):
        log.warning("There is no position. %s", locator.reason)
    return transmitters


def as_geojson(transmitters: list[Transmitter]) -> dict[str, Any]:
    features = []
    for transmitter in transmitters:
        position, frequency_hz = transmitter.position, transmitter.frequency_hz
        major_m, minor_m, bearing = position.ellipse()
        properties = {
            "id": transmitter.id,
            "frequency_hz": None if math.isnan(frequency_hz) else frequency_hz,
            "num_bearings": position.num_bearings,
            "semi_major_m": round(major_m, 2),
            "semi_minor_m": round(minor_m, 2),
            "major_bearing_deg": round(math.degrees(bearing), 1),
            "confidence": 0.95,
        }
        point = {"type": "Point", "coordinates": [round(position.longitude_deg, 7), round(position.latitude_deg, 7)]}
        features.append({"type": "Feature", "geometry": point, "properties": properties})
    return {"type": "FeatureCollection", "features": features}


def _read_table(path: Path, locator: Locator) -> None:
    required = {"latitude": number(90), "longitude": number(360), "bearing_deg": number(720)}
    optional, is_stated = {"sigma_deg": number(360, 0), "frequency_hz": number(1e12, 0)}, False
    for latitude_deg, longitude_deg, bearing_deg, sigma_deg, frequency_hz in read_columns(path, required, optional):
        if latitude_deg or longitude_deg:  # what a GPS with no fix writes
            sigma, is_stated = math.radians(sigma_deg or UNSTATED_SIGMA_DEG), is_stated or bool(sigma_deg)
            sighting = Sighting(Fix(0, latitude_deg, longitude_deg, 0.0), math.radians(bearing_deg), sigma)
            locator.add(sighting, frequency_hz or math.nan)
    locator.least_scale = locator.least_scale if is_stated else UNSTATED_SCALE


def _read_bag(path: Path, locator: Locator) -> None:
    from deepaoa_ros.recordings.bags import Bag

    poses, num_heard, num_placed = defaultdict[str, Poses](lambda: Poses(memory_s=600)), 0, 0
    for station, topic, content in Bag(path).read(["fix", "heading", "bearings", "yagi/bearings"]):
        if topic in ("fix", "heading"):
            poses[station].add(content)
        else:
            num_heard, num_placed = num_heard + 1, num_placed + locator.hear(content, poses[station])
    if not num_heard:
        raise InputError(f"{path} holds no bearings.")
    if not num_placed:
        raise InputError(f"{path} has no position and heading for its bearings: record with gps and a heading.")
    if num_placed < num_heard:
        log.warning("Left out %d of %d bearings, for want of a position or heading.", num_heard - num_placed, num_heard)
