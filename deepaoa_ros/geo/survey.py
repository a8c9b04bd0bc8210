"""The bearings taken on one channel, gathered by where they were taken, in bounded memory."""

import math
import random
from dataclasses import dataclass
from itertools import product

import numpy as np

from deepaoa_ros.geo.angles import mirror, to_compass
from deepaoa_ros.geo.bearings import Bearing
from deepaoa_ros.geo.earth import to_point
from deepaoa_ros.geo.pose import Fix, Heading

SPOT_M = 15.0  # bearings taken this close together may share their errors
MAX_SPOT_M = 50.0
CELL_M = 2 * MAX_SPOT_M
LEAST_SIGMA = math.radians(0.01)
# The columns of `Survey.table`.
SPOT, COUNT, BEARING, IMAGE, VARIANCE, STAMP = range(6)
POINT = slice(6, 9)


@dataclass(frozen=True)
class Sighting:
    """A compass bearing from a place. `image` is another that is just as likely."""

    fix: Fix
    bearing: float
    sigma: float
    image: float = math.nan

    @classmethod
    def of(cls, bearing: Bearing, fix: Fix, heading: Heading) -> "Sighting":
        image = to_compass(mirror(bearing.azimuth), heading.heading) if bearing.mirror_ambiguous else math.nan
        direct = to_compass(bearing.azimuth, heading.heading)
        return cls(fix, float(direct), math.hypot(bearing.sigma, heading.sigma), float(image))


class Survey:
    """Sightings from one spot that agree within a degree share a row. When it is full, rows go at random."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._random = capacity, random.Random(0)
        self._rows: dict[tuple[int, ...], list[float]] = {}
        self._cells: dict[tuple[int, ...], list[tuple[int, tuple[float, ...]]]] = {}
        self._num_spots = 0

    def add(self, sighting: Sighting) -> None:
        fix, sigma = sighting.fix, max(sighting.sigma, LEAST_SIGMA)
        point = to_point(fix.latitude_deg, fix.longitude_deg)
        spot = self._spot_at(point, min(max(SPOT_M, 4 * fix.sigma_m), MAX_SPOT_M))
        bearing, image = sighting.bearing % math.tau, sighting.image % math.tau
        degrees = (-1 if math.isnan(angle) else int(math.degrees(angle)) for angle in (bearing, image))
        key, new = (spot, round(math.log2(sigma)), *degrees), [spot, 1, bearing, image, sigma**2, fix.stamp_ns, *point]
        if old := self._rows.get(key):
            count = old[COUNT] + 1
            new = [was + (now - was) / count for was, now in zip(old, new, strict=True)]
            new[COUNT], new[STAMP] = count, fix.stamp_ns
        self._rows[key] = new
        if len(self._rows) > self._capacity:
            self._keep(self._random.sample(list(self._rows), self._capacity * 3 // 4))

    def forget(self, before_ns: float) -> None:
        if len(recent := [key for key, row in self._rows.items() if row[STAMP] >= before_ns]) < len(self._rows):
            self._keep(recent)

    def table(self) -> np.ndarray:
        """A row for each group of sightings, in order of their spots."""
        table = np.array(list(self._rows.values())).reshape(-1, POINT.stop)
        return table[table[:, SPOT].argsort(kind="stable")]

    def _spot_at(self, point: tuple[float, ...], reach_m: float) -> int:
        corner = [math.floor(along / CELL_M - 0.5) for along in point]
        for cell in product(*((low, low + 1) for low in corner)):
            for spot, centre in self._cells.get(cell, ()):
                if math.dist(centre, point) < reach_m:
                    return spot
        self._num_spots += 1
        self._cells.setdefault(tuple(math.floor(along / CELL_M) for along in point), []).append(
            (self._num_spots, point)
        )
        return self._num_spots

    def _keep(self, keys: list[tuple[int, ...]]) -> None:
        self._rows, spots = {key: self._rows[key] for key in keys}, {key[0] for key in keys}
        cells = ((cell, [entry for entry in entries if entry[0] in spots]) for cell, entries in self._cells.items())
        self._cells = {cell: entries for cell, entries in cells if entries}
