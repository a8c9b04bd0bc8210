"""True azimuths from a beacon's packets and the station's poses."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from geographiclib.geodesic import Geodesic

from deepaoa_ros.geo.angles import to_azimuth
from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.geo.gps_clock import GpsClock
from deepaoa_ros.geo.pose import STALE_S, Fix, Heading, Poses

BEACON_GAP_S = 10.0
SPAN_NS = 128_000_000  # a longer packet gets several labels, since the beacon moves while it is sent
MAX_POSITION_SIGMA = math.radians(20)
MAX_BEACONS = 64


class Unlabelled(Exception):
    """Its text is the reason."""


@dataclass(frozen=True)
class Packet:
    """When a beacon was on the air, and the fix it sent, whose stamp is a GPS time of day."""

    beacon: str
    start_ns: int
    end_ns: int
    fix: Fix


def true_bearing(station: Fix, heading: Heading, beacon: Fix) -> Bearing:
    line = Geodesic.WGS84.Inverse(
        station.latitude_deg, station.longitude_deg, beacon.latitude_deg, beacon.longitude_deg
    )
    across_m, range_m = math.hypot(station.sigma_m, beacon.sigma_m), line["s12"]
    if across_m >= MAX_POSITION_SIGMA * range_m:
        raise Unlabelled(
            f"The beacon is too close for GPS to resolve: keep {across_m / MAX_POSITION_SIGMA:.0f} m away."
        )
    azimuth = float(to_azimuth(math.radians(line["azi1"]), heading.heading))
    return Bearing(azimuth, math.hypot(across_m / range_m, heading.sigma), range_m=range_m)


class Labeler:
    """A packet's fix is older than the packet, so its label waits for the beacon's next fix, and lies between them."""

    def __init__(self, station: Poses, station_clock: GpsClock, frequency_hz: float = math.nan) -> None:
        self._station, self._frequency_hz = station, frequency_hz
        self._station_clock, self._beacon_clock = station_clock, GpsClock(latency_s=2.0, memory_s=600.0)
        self._packets: dict[str, list[Packet]] = defaultdict(list)  # each beacon's last few
        self._waiting: list[Packet] = []
        self.refusals: list[str] = []  # a reason for each packet left unlabelled, for the caller to take away

    def hear(self, packet: Packet) -> None:
        self._beacon_clock.observe(packet.fix.stamp_ns, packet.start_ns)
        self._packets[packet.beacon] = [*self._packets.pop(packet.beacon, [])[-7:], packet]
        if len(self._packets) > MAX_BEACONS:
            del self._packets[next(iter(self._packets))]
        self._waiting.append(packet)

    def labels(self, now_ns: int) -> list[Measurement]:
        """Those that are ready."""
        found, waiting, self._waiting = [], self._waiting, []
        for packet in waiting:
            fixes = [self._stamped(heard) for heard in self._packets.get(packet.beacon, [packet])]
            is_bracketed = fixes[-1].stamp_ns >= packet.end_ns and now_ns > packet.end_ns + 1e9
            if not is_bracketed and now_ns < packet.end_ns + BEACON_GAP_S * 1e9:
                self._waiting.append(packet)
                continue
            try:
                found += list(self._label(packet, fixes))
            except Unlabelled as reason:
                self.refusals.append(str(reason))
        return found

    def _stamped(self, packet: Packet) -> Fix:
        clock = self._beacon_clock if self._station_clock.error_ns is None else self._station_clock
        return replace(packet.fix, stamp_ns=clock.stamp(packet.fix.stamp_ns, packet.start_ns))

    def _label(self, packet: Packet, fixes: list[Fix]) -> Iterator[Measurement]:
        if not -1.0 < (packet.start_ns - self._stamped(packet).stamp_ns) / 1e9 < STALE_S:
            raise Unlabelled("The beacon's fix is stale: check its GPS.")
        walk = Poses(BEACON_GAP_S)
        for fix in sorted(fixes, key=lambda fix: fix.stamp_ns):
            walk.add(fix)
        count = -((packet.start_ns - packet.end_ns) // SPAN_NS)
        span_ns = (packet.end_ns - packet.start_ns) // count
        for stamp_ns in range(packet.start_ns, packet.start_ns + count * span_ns, span_ns):
            middle_ns = stamp_ns + span_ns // 2
            if not (station := self._station.fix_at(middle_ns)):
                raise Unlabelled("The station had no fresh position.")
            if not (heading := self._station.heading_at(middle_ns)):
                raise Unlabelled("The station had no fresh heading.")
            if beacon := walk.fix_at(middle_ns):
                bearing = replace(true_bearing(station, heading, beacon), id=packet.beacon)
                yield Measurement(stamp_ns, span_ns, self._frequency_hz, "gps", (bearing,))
