"""Following one station's bearings over time. Tracks are kept as compass bearings, so the station may turn."""

import math
from dataclasses import dataclass, replace
from itertools import count

from deepaoa_ros.geo.bearings import Bearing, Measurement

GATE = 4.0  # standard deviations
WANDER = math.radians(2)  # of the rate, a second, in a second
FIRST_RATE = math.radians(3)
RATE_MEMORY_S = 5.0
REPEATING = 0.7  # of a bearing's deviation, which smoothing can't remove, since reflections outlast a frame
LOST_S = 60.0
MAX_REACH = math.radians(45)
CONFIRMED = 2
MAX_MISSES = 4
MAX_TRACKS = 32


def _turn(angle: float) -> float:
    return math.remainder(angle, math.tau)


@dataclass(frozen=True)
class Filter:
    """A Kalman filter of an angle and its rate."""

    angle: float
    variance: float
    rate: float = 0.0
    cross: float = 0.0
    rate_variance: float = FIRST_RATE**2
    misses: int = 0

    def after(self, gap_s: float) -> "Filter":
        kept = math.exp(-gap_s / RATE_MEMORY_S)
        span_s, noise = RATE_MEMORY_S * (1 - kept), WANDER**2 * gap_s
        return Filter(
            self.angle + span_s * self.rate,
            self.variance + 2 * span_s * self.cross + span_s**2 * (self.rate_variance + noise / 3),
            kept * self.rate,
            kept * (self.cross + span_s * (self.rate_variance + noise / 2)),
            kept**2 * self.rate_variance + WANDER**2 * RATE_MEMORY_S * (1 - kept**2) / 2,
            self.misses,
        )

    def distance(self, angles: list[float], sigma: float) -> float:
        error = min(abs(_turn(angle - self.angle)) for angle in angles)
        return error / min(math.sqrt(self.variance + sigma**2), max(MAX_REACH / GATE, sigma))

    def updated(self, angles: list[float], sigma: float) -> "Filter":
        if self.distance(angles, sigma) > GATE:
            return replace(self, misses=self.misses + 1)
        error, total = min((_turn(angle - self.angle) for angle in angles), key=abs), self.variance + sigma**2
        return Filter(
            self.angle + self.variance / total * error,
            self.variance * sigma**2 / total,
            self.rate + self.cross / total * error,
            self.cross * sigma**2 / total,
            self.rate_variance - self.cross**2 / total,
        )


@dataclass(eq=False)
class Track:
    id: str
    frequency_hz: float
    stamp_ns: int
    filters: list[Filter]  # a line array's has two, one for each mirror image
    hits: int = 0

    def at(self, stamp_ns: int) -> list[Filter]:
        return [own.after(max(0, stamp_ns - self.stamp_ns) / 1e9) for own in self.filters]


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._numbers = count(1)

    def follow(self, measurement: Measurement, heading: float = 0.0) -> Measurement:
        """The smoothed bearings, with their tracks' ids. A bearing that no track explains is held back at first."""
        now_ns, lost_ns = measurement.middle_ns, max(LOST_S * 1e9, 3 * measurement.duration_ns)
        self._tracks = [track for track in self._tracks if abs(now_ns - track.stamp_ns) < lost_ns]
        free, found = [track for track in self._tracks if track.frequency_hz == measurement.frequency_hz], []
        for bearing in measurement.bearings:
            sigma = max(bearing.sigma, 1e-4)
            angles = [heading - bearing.azimuth, heading - math.pi + bearing.azimuth][: 1 + bearing.mirror_ambiguous]
            distances = {track: min(own.distance(angles, sigma) for own in track.at(now_ns)) for track in free}
            if near := [track for track in free if distances[track] < GATE]:
                free.remove(track := min(near, key=lambda track: (track.hits < CONFIRMED, distances[track])))
                updated = (own.updated(angles, sigma) for own in track.at(now_ns))
                track.filters, track.stamp_ns = [own for own in updated if own.misses < MAX_MISSES], now_ns
            else:
                filters = [Filter(angle, sigma**2) for angle in angles]
                self._tracks.append(track := Track(str(next(self._numbers)), measurement.frequency_hz, now_ns, filters))
            track.hits += 1
            if track.hits >= CONFIRMED:
                found.append(_smoothed(bearing, track, heading))
        if len(self._tracks) > MAX_TRACKS:
            self._tracks.remove(min(self._tracks, key=lambda track: (track.hits >= CONFIRMED, track.stamp_ns)))
        return replace(measurement, bearings=tuple(found))


def _smoothed(bearing: Bearing, track: Track, heading: float) -> Bearing:
    """It stays ambiguous: a turn of the station fits one image better, but so might the transmitter's move."""
    own = min(track.filters, key=lambda own: (own.misses, abs(_turn(heading - own.angle - bearing.azimuth))))
    sigma = max(math.sqrt(own.variance), REPEATING * bearing.sigma)
    return replace(bearing, azimuth=_turn(heading - own.angle), sigma=sigma, id=track.id)
