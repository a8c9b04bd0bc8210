"""How bearings are drawn."""

import math
from collections.abc import Iterator
from itertools import pairwise

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

import deepaoa_ros.msg as msg
from deepaoa_ros.geo.angles import mirror

LENGTH_M = 4.0
WEDGE_STEP = math.radians(6.0)
MIRROR_OPACITY = 0.22
COLOURS = ((1.0, 0.62, 0.0), (0.34, 0.71, 0.91), (0.0, 0.75, 0.52), (0.85, 0.52, 0.7))  # safe for colour-blind eyes


def draw(bearings: list[msg.Bearing]) -> Iterator[Marker]:
    """For each bearing an arrow, a wedge two standard deviations each side, and a label; and its mirror image."""
    # From left to right, so that a source keeps its colour when another outshouts it.
    for index, bearing in enumerate(sorted(bearings, key=lambda bearing: -bearing.azimuth)):
        sigma = math.sqrt(bearing.variance)
        yield _paint(_arrow(bearing.azimuth), "arrow", index, 1.0)
        yield _paint(_wedge(bearing.azimuth, sigma), "wedge", index, 0.4)
        yield _paint(_label(bearing.azimuth, sigma), "label", index, 1.0)
        if bearing.mirror_ambiguous:
            image = float(mirror(bearing.azimuth))
            yield _paint(_arrow(image), "mirror_arrow", index, MIRROR_OPACITY)
            yield _paint(_wedge(image, sigma), "mirror_wedge", index, 0.4 * MIRROR_OPACITY)


def _paint(marker: Marker, part: str, index: int, opacity: float) -> Marker:
    red, green, blue = COLOURS[index % len(COLOURS)]
    marker.ns, marker.id, marker.color = part, index, ColorRGBA(r=red, g=green, b=blue, a=opacity)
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
    text = f"{math.degrees(azimuth):+.1f}deg\nsd={math.degrees(sigma):.1f}"
    marker = Marker(type=Marker.TEXT_VIEW_FACING, text=text, scale=Vector3(z=0.3))
    marker.pose.position = _towards(azimuth, LENGTH_M + 0.6)
    return marker
