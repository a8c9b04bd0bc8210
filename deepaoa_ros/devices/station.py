"""A station's position and heading, from whichever sources it has."""

import math
from dataclasses import replace

from deepaoa_ros.devices import nmea
from deepaoa_ros.errors import InputError
from deepaoa_ros.geo.gps_clock import GpsClock
from deepaoa_ros.geo.pose import STALE_S, Fix, Heading, Poses

HEADING_SOURCES = ("given", "compass", "imu", "course")  # a source is ignored while an earlier one is heard
GIVEN_SIGMA_M = 1.0
HEADING_SIGMAS = {"given": math.radians(1), "compass": math.radians(2), "imu": math.radians(3)}
LEAST_SPEED_M_S = 1.0
SPEED_SIGMA_M_S = 0.15
PRECEDENCE_NS = 5 * 10**9


class Station:
    """Each method returns the poses that are new, which are also kept in `poses`."""

    def __init__(
        self,
        latitude_deg: float | None = None,
        longitude_deg: float | None = None,
        heading_deg: float | None = None,
        declination_deg: float | None = None,
    ) -> None:
        if (latitude_deg is None) != (longitude_deg is None):
            raise InputError("Give both latitude and longitude, or neither.")
        self._place = None if latitude_deg is None or longitude_deg is None else (latitude_deg, longitude_deg)
        self._heading_deg, self._declination_deg = heading_deg, declination_deg
        self.poses, self.clock = Poses(), GpsClock(latency_s=0.25, memory_s=30.0)
        self._heard_ns: dict[str, int] = {}
        self._needs_declination = False

    def tick(self, now_ns: int) -> list[Fix | Heading]:
        """Repeat what was given."""
        poses = self.add(Fix(now_ns, *self._place, GIVEN_SIGMA_M)) if self._place else []
        return poses + (self.turn("given", now_ns, self._heading_deg) if self._heading_deg is not None else [])

    def read(self, report: nmea.Report, arrival_ns: int) -> list[Fix | Heading]:
        if report.kind == "GGA":  # the only one with the fix's quality
            self._heard_ns["GGA"] = arrival_ns
        if not report.fix:
            if report.heading_deg is None:
                return []
            return self.turn("compass", arrival_ns, report.heading_deg, report.is_magnetic)
        self.clock.observe(report.fix.stamp_ns, arrival_ns)
        stamp_ns = self.clock.stamp(report.fix.stamp_ns, arrival_ns)
        if arrival_ns - stamp_ns > STALE_S * 1e9:
            return []
        poses = []
        if not self._place and (report.kind == "GGA" or not self._hears("GGA", arrival_ns)):
            poses += self.add(replace(report.fix, stamp_ns=stamp_ns))
        if report.heading_deg is not None and report.speed_m_s >= LEAST_SPEED_M_S:
            sigma = math.hypot(math.radians(1), SPEED_SIGMA_M_S / report.speed_m_s)
            poses += self.turn("course", stamp_ns, report.heading_deg, sigma=sigma)
        return poses

    def turn(
        self, source: str, stamp_ns: int, heading_deg: float, is_magnetic: bool = False, sigma: float = 0.0
    ) -> list[Fix | Heading]:
        if is_magnetic and self._declination_deg is None:
            self._needs_declination = True
            return []
        self._heard_ns[source] = stamp_ns
        if any(self._hears(better, stamp_ns) for better in HEADING_SOURCES[: HEADING_SOURCES.index(source)]):
            return []
        heading = math.radians(heading_deg + is_magnetic * (self._declination_deg or 0)) % (2 * math.pi)
        return self.add(Heading(stamp_ns, heading, sigma or HEADING_SIGMAS[source]))

    def add(self, pose: Fix | Heading) -> list[Fix | Heading]:
        self.poses.add(pose)
        return [pose]

    def faults(self, now_ns: int) -> list[str]:
        faults = []
        if not self.poses.fix_at(now_ns):
            faults.append("The station has no position: wait for a GPS fix, or give latitude and longitude.")
        if not self.poses.heading_at(now_ns):
            remedy = "give heading_deg, connect a compass, or move"
            remedy = "its compass is magnetic, so give declination_deg" if self._needs_declination else remedy
            faults.append(f"The station has no heading: {remedy}.")
        return faults

    def _hears(self, source: str, now_ns: int) -> bool:
        return source in self._heard_ns and abs(now_ns - self._heard_ns[source]) < PRECEDENCE_NS
