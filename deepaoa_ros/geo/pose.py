"""Where something was, and which way it faced, at any moment between reports."""

import math
from bisect import bisect_right
from dataclasses import dataclass

METRES_PER_DEGREE = 111_200.0  # near enough for judging doubt
STALE_S = 2.5
WALKING_M_S = 1.5


@dataclass(frozen=True)
class Fix:
    stamp_ns: int
    latitude_deg: float
    longitude_deg: float
    sigma_m: float  # along each axis
    altitude_m: float = math.nan  # above the ellipsoid


@dataclass(frozen=True)
class Heading:
    """Of the array's +x, clockwise from true north, in radians."""

    stamp_ns: int
    heading: float
    sigma: float


class Trail:
    """Recent values of a complex number whose real part wraps round. It bridges gaps of up to `gap_s`."""

    def __init__(self, period: float, gap_s: float, memory_s: float) -> None:
        self._period, self._gap_ns, self._memory_ns = period, gap_s * 1e9, memory_s * 1e9
        self._stamps: list[int] = []
        self._points: list[tuple[complex, float]] = []

    def add(self, stamp_ns: int, value: complex, sigma: float) -> None:
        kept = bisect_right(self._stamps, stamp_ns - 1)  # the future is forgotten if the clock has stepped back
        del self._stamps[kept:], self._points[kept:]
        if self._points:
            value -= self._period * round((value - self._points[-1][0]).real / self._period)
        self._stamps.append(stamp_ns)
        self._points.append((value, sigma))
        if stamp_ns - self._stamps[0] > 2 * self._memory_ns:
            old = bisect_right(self._stamps, stamp_ns - self._memory_ns)
            del self._stamps[:old], self._points[:old]

    def at(self, stamp_ns: int) -> tuple[complex, float, complex, float] | None:
        """The value, its sigma as reported, how far off interpolation may be, and any seconds it was merely held."""
        after = bisect_right(self._stamps, stamp_ns)
        between, onward = self._along(after - 1, stamp_ns), self._along(after - 2, stamp_ns)
        if between is not None:
            return between, self._points[after - 1][1], 0 if onward is None else (between - onward) / 2, 0.0
        nearest = max(after - 1, 0)
        if not self._stamps or (age_s := abs(stamp_ns - self._stamps[nearest]) / 1e9) > STALE_S:
            return None
        value, sigma = self._points[nearest]
        return (value, sigma, 0, age_s) if onward is None else (onward, sigma, (onward - value) / 2, 0.0)

    def _along(self, first: int, stamp_ns: int) -> complex | None:
        """On the line through two neighbouring reports, if there are two, close enough in time."""
        if not 0 <= first < len(self._stamps) - 1:
            return None
        (begin_ns, end_ns), ((begin, _), (end, _)) = self._stamps[first : first + 2], self._points[first : first + 2]
        if end_ns - begin_ns > self._gap_ns:
            return None
        # Carried many steps on, the jitter between two quick reports would pass for speed.
        return begin + (end - begin) * min((stamp_ns - begin_ns) / (end_ns - begin_ns), 3)


class Poses:
    """One station's or beacon's fixes and headings. A stale one is none."""

    def __init__(self, gap_s: float = 3.0, memory_s: float = 60.0) -> None:
        self._fixes, self._headings = Trail(360, gap_s, memory_s), Trail(2 * math.pi, gap_s, memory_s)

    def add(self, pose: Fix | Heading) -> None:
        if isinstance(pose, Fix):
            self._fixes.add(pose.stamp_ns, complex(pose.longitude_deg, pose.latitude_deg), pose.sigma_m)
        else:
            self._headings.add(pose.stamp_ns, pose.heading, pose.sigma)

    def at(self, stamp_ns: int) -> tuple[Fix | None, Heading | None]:
        return self.fix_at(stamp_ns), self.heading_at(stamp_ns)

    def fix_at(self, stamp_ns: int) -> Fix | None:
        if not (found := self._fixes.at(stamp_ns)):
            return None
        place, sigma_m, doubt, held_s = found
        doubt_m = METRES_PER_DEGREE * math.hypot(doubt.real * math.cos(math.radians(place.imag)), doubt.imag)
        longitude_deg = (place.real + 180) % 360 - 180
        return Fix(stamp_ns, place.imag, longitude_deg, math.hypot(sigma_m, doubt_m, WALKING_M_S * held_s))

    def heading_at(self, stamp_ns: int) -> Heading | None:
        if not (found := self._headings.at(stamp_ns)):
            return None
        heading, sigma, doubt, _ = found
        return Heading(stamp_ns, heading.real % (2 * math.pi), math.hypot(sigma, doubt.real))
