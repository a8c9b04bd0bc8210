"""Transmitters on every channel, with names that last."""

import math
from dataclasses import dataclass
from itertools import count

from deepaoa_ros.geo.bearings import Measurement
from deepaoa_ros.geo.earth import to_point
from deepaoa_ros.geo.pose import Poses
from deepaoa_ros.geo.survey import Sighting, Survey
from deepaoa_ros.geo.triangulation import Position, locate

LIVE_CAPACITY = 1200
MAX_CHANNELS = 64
MAX_SIGMA = math.radians(60)  # a bearing any vaguer says nothing


@dataclass(frozen=True, eq=False)
class Transmitter:
    id: str
    frequency_hz: float
    position: Position


class Locator:
    def __init__(self, capacity: int = LIVE_CAPACITY, memory_s: float = math.inf) -> None:
        self._capacity, self._memory_ns, self.least_scale = capacity, memory_s * 1e9, 1.0
        self._surveys: dict[float, Survey] = {}  # the one last heard is last
        self._found: dict[float, list[Transmitter]] = {}
        self._changed: set[float] = set()
        self._numbers, self.newest_ns, self.reason = count(1), 0, "No bearings have been taken."

    def hear(self, measurement: Measurement, poses: Poses) -> bool:
        """Whether the station's pose was known at the time."""
        fix, heading = poses.at(measurement.middle_ns)
        if not (fix and heading):
            return False
        for bearing in measurement.bearings:
            if bearing.sigma < MAX_SIGMA:
                self.add(Sighting.of(bearing, fix, heading), measurement.frequency_hz)
        return True

    def add(self, sighting: Sighting, frequency_hz: float = math.nan) -> None:
        channel = round(frequency_hz, -3) if math.isfinite(frequency_hz) else 0.0
        survey = self._surveys[channel] = (
            self._surveys.pop(channel) if channel in self._surveys else Survey(self._capacity)
        )
        if len(self._surveys) > MAX_CHANNELS:
            del self._surveys[oldest := next(iter(self._surveys))]
            self._found.pop(oldest, None)
        survey.add(sighting)
        self._changed.add(channel)
        self.newest_ns = sighting.fix.stamp_ns

    def update(self) -> list[Transmitter]:
        """Best first. While there are none, `reason` says why."""
        changed, self._changed = self._changed & self._surveys.keys(), set()
        for channel in sorted(changed):
            self._surveys[channel].forget(self.newest_ns - self._memory_ns)
            positions, reason = locate(self._surveys[channel].table(), self.least_scale)
            before, self.reason = self._found.get(channel, []), reason or self.reason
            self._found[channel] = [
                Transmitter(self._name(position, before), channel or math.nan, position) for position in positions
            ]
        found = (t for group in self._found.values() for t in group)
        recent = (t for t in found if self.newest_ns - t.position.last_heard_ns <= self._memory_ns)
        return sorted(recent, key=lambda transmitter: -transmitter.position.num_bearings)

    def _name(self, position: Position, unclaimed: list[Transmitter]) -> str:
        def distance(other: Transmitter) -> float:
            ends = (to_point(end.latitude_deg, end.longitude_deg) for end in (position, other.position))
            return math.dist(*ends) / (position.ellipse()[0] + other.position.ellipse()[0])

        if unclaimed and distance(nearest := min(unclaimed, key=distance)) < 3:
            unclaimed.remove(nearest)
            return nearest.id
        return f"T{next(self._numbers)}"
