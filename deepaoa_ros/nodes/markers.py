"""How bearings are drawn."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from geometry_msgs.msg import Point, Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

import deepaoa_ros.msg as msg
from deepaoa_ros.geo.angles import mirror

LENGTH_M = 4.0
WEDGE_STEP = math.radians(6.0)
MIRROR_OPACITY = 0.22
RANGE_DB = 30.0
COLOURS = ((1.0, 0.62, 0.0), (0.34, 0.71, 0.91), (0.0, 0.75, 0.52), (0.85, 0.52, 0.7))  # safe for colour-blind eyes


def draw(bearings: list[msg.Bearing]) -> Iterator[Marker]:
    """For each bearing an arrow, a wedge two standard deviations each side, and a label; and its mirror image."""
    # From left to right, so that a source keeps its colour when another outshouts it.
    for index, bearing in enumerate(sorted(bearings, key=lambda bearing: -bearing.azimuth)):
        sigma = math.sqrt(bearing.variance)
        yield paint(_arrow(bearing.azimuth), "arrow", index, 1.0)
        yield paint(_wedge(bearing.azimuth, sigma), "wedge", index, 0.4)
        yield paint(_label(bearing.azimuth, sigma), "label", index, 1.0)
        if bearing.mirror_ambiguous:
            image = float(mirror(bearing.azimuth))
            yield paint(_arrow(image), "mirror_arrow", index, MIRROR_OPACITY)
            yield paint(_wedge(image, sigma), "mirror_wedge", index, 0.4 * MIRROR_OPACITY)


def paint(marker: Marker, part: str, index: int, opacity: float) -> Marker:
    """Index -1 is white, for what is true or final."""
    red, green, blue = COLOURS[index % len(COLOURS)] if index >= 0 else (1.0, 1.0, 1.0)
    marker.ns, marker.id, marker.color = part, index, ColorRGBA(r=red, g=green, b=blue, a=opacity)
    return marker


def draw_labels(bearings: list[msg.Bearing]) -> Iterator[Marker]:
    for index, bearing in enumerate(bearings):
        ends = [(end.x, end.y) for end in (_towards(bearing.azimuth, share * LENGTH_M) for share in (0, 1.05))]
        yield paint(line(ends, 0.02), f"truth{index}", -1, 0.8)


def draw_power(azimuths: np.ndarray, power_db: np.ndarray) -> Iterator[Marker]:
    """A spatial spectrum, or an antenna's sweep, as a polar pattern."""
    if len(power_db):
        ahead_db = np.interp(np.linspace(0, math.tau, 180, endpoint=False), azimuths, power_db, period=math.tau)
        yield paint(line(outline(radii(ahead_db), 0.8 * LENGTH_M), 0.025), "power", 1, 0.7)


def radii(power_db: np.ndarray) -> np.ndarray:
    return np.maximum(0, 1 + (power_db - power_db.max()) / RANGE_DB)


def outline(shares: np.ndarray, radius_m: float, start: float = 0.0) -> np.ndarray:
    """A closed loop, (N + 1, 2), through so many radii evenly spread counter-clockwise."""
    rim = radius_m * np.append(shares, shares[0]) * np.exp(1j * (start + np.linspace(0, math.tau, len(shares) + 1)))
    return np.column_stack([rim.real, rim.imag])


def line(points: ArrayLike, width_m: float) -> Marker:
    corners = [Point(x=x, y=y) for x, y in np.asarray(points, float).tolist()]
    return Marker(type=Marker.LINE_STRIP, points=corners, scale=Vector3(x=width_m))


def text(words: str, place: Point, height_m: float) -> Marker:
    marker = Marker(type=Marker.TEXT_VIEW_FACING, text=words, scale=Vector3(z=height_m))
    marker.pose.position = place
    return marker


def _towards(azimuth: float, distance_m: float) -> Point:
    return Point(x=distance_m * math.cos(azimuth), y=distance_m * math.sin(azimuth))


def _arrow(azimuth: float) -> Marker:
    return Marker(
        type=Marker.ARROW, points=[Point(), _towards(azimuth, LENGTH_M)], scale=Vector3(x=0.035, y=0.16, z=0.3)
    )


def _wedge(azimuth: float, sigma: float) -> Marker:
    reach = min(2 * sigma, math.pi)
    steps = max(1, math.ceil(2 * reach / WEDGE_STEP))
    rim = [_towards(azimuth + reach * (2 * step / steps - 1), LENGTH_M) for step in range(steps + 1)]
    corners = [corner for edge in pairwise(rim) for corner in (Point(), *edge)]
    return Marker(type=Marker.TRIANGLE_LIST, points=corners, scale=Vector3(x=1.0, y=1.0, z=1.0))


def _label(azimuth: float, sigma: float) -> Marker:
    # RViz's font has only ASCII, and its spaces are far too wide.
    words = f"{math.degrees(azimuth):+.1f}deg\nsd={math.degrees(sigma):.1f}"
    return text(words, _towards(azimuth, LENGTH_M + 0.6), 0.3)
