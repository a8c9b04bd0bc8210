"""NMEA sentences: finding them in a stream of bytes, and reading fixes and headings from them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pynmea2

from deepaoa_ros.geo.pose import Fix

SENTENCE = re.compile(rb"\$[ -#%-)+-~]{5,160}\*[0-9A-Fa-f]{2}")
MAX_PENDING = 512
# By GGA quality, along each axis at an HDOP of 1. The others are no fix, dead reckoning, typed in or simulated.
SIGMAS_M = {1: 2.5, 2: 1.2, 3: 2.5, 4: 0.03, 5: 0.4}
USUAL_HDOP = 1.2
KNOT_M_S = 0.514444
SIDES = {"E": 1, "W": -1}


class Framer:
    """Collects bytes, and remembers when each came."""

    def __init__(self) -> None:
        self._pending, self._stamps = b"", list[int]()

    def sentences(self, content: bytes, stamp_ns: int) -> Iterator[tuple[bytes, int]]:
        """Each sentence completed, and when it began to arrive."""
        self._append(content, stamp_ns)
        while match := SENTENCE.search(self._pending):
            yield match[0], self._take(match.start(), match.end())

    def _append(self, content: bytes, stamp_ns: int) -> None:
        self._pending = self._pending[-MAX_PENDING:] + content
        self._stamps = self._stamps[-MAX_PENDING:] + [stamp_ns] * len(content)

    def _take(self, start: int, end: int) -> int:
        stamp_ns, self._pending, self._stamps = self._stamps[start], self._pending[end:], self._stamps[end:]
        return stamp_ns


@dataclass(frozen=True)
class Report:
    """What one sentence says. A fix's stamp is its time of day."""

    kind: str
    fix: Fix | None = None
    quality: int = 1
    hdop: float = USUAL_HDOP
    heading_deg: float | None = None
    is_magnetic: bool = False
    speed_m_s: float = 0.0

    @property
    def is_position(self) -> bool:
        return self.kind in ("GGA", "RMC", "GLL")


def parse(sentence: bytes) -> Report:
    """Raises ValueError for a bad checksum or field."""
    try:
        parsed = pynmea2.parse(sentence.decode(), check=True)
    except (pynmea2.SentenceTypeError, IndexError):  # sound, but of a kind that it doesn't know
        return Report("")
    kind = getattr(parsed, "sentence_type", "")
    try:
        if Report(kind).is_position:
            return _position(kind, parsed)
        if kind not in ("HDT", "HDM", "HDG") or not parsed.data[0]:
            return Report("")
        heading_deg, is_magnetic = _number(parsed.heading), kind != "HDT"
        if kind == "HDG" and parsed.deviation:
            heading_deg += _number(parsed.deviation) * SIDES[parsed.dev_dir]
        if kind == "HDG" and parsed.var_dir and parsed.variation is not None:
            heading_deg, is_magnetic = heading_deg + _number(parsed.variation) * SIDES[parsed.var_dir], False
        return Report(kind, heading_deg=heading_deg, is_magnetic=is_magnetic)
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError(error) from None


def _position(kind: str, parsed: pynmea2.NMEASentence) -> Report:
    if kind == "GGA":
        quality, hdop = int(parsed.gps_qual or 0), _number(parsed.horizontal_dil or 0) or USUAL_HDOP
    else:
        mode = "".join(parsed.data[11:12] if kind == "RMC" else parsed.data[6:7])
        quality, hdop = int(parsed.status == "A" and mode not in ("E", "M", "N", "S")), USUAL_HDOP
    if quality not in SIGMAS_M or not (parsed.latitude or parsed.longitude):
        return Report(kind)
    if not (
        abs(parsed.latitude) <= 90 and abs(parsed.longitude) <= 180 and parsed.lat_dir and parsed.lon_dir and hdop > 0
    ):
        raise ValueError("no such place")
    time = parsed.timestamp
    time_ns = ((time.hour * 60 + time.minute) * 60 + time.second) * 10**9 + time.microsecond * 1000
    has_height = kind == "GGA" and parsed.altitude is not None and parsed.geo_sep
    altitude_m = _number(parsed.altitude) + _number(parsed.geo_sep) if has_height else math.nan
    fix = Fix(time_ns, parsed.latitude, parsed.longitude, SIGMAS_M[quality] * hdop, altitude_m)
    if kind == "RMC" and parsed.true_course is not None and parsed.spd_over_grnd:
        speed_m_s = _number(parsed.spd_over_grnd) * KNOT_M_S
        return Report(kind, fix, heading_deg=_number(parsed.true_course), speed_m_s=speed_m_s)
    return Report(kind, fix, quality, hdop)


def _number(field: str | float) -> float:
    if not math.isfinite(number := float(field)):
        raise ValueError("not a number")
    return number


def short_sentence(report: Report, fix: Fix) -> bytes:
    """A GGA that ends at its HDOP: time, place to 2 cm, and quality in 52 bytes, or 55 between whole seconds."""

    def angle(degrees: float, digits: int, sides: str) -> tuple[str, str]:
        whole, minutes = divmod(round(abs(degrees) * 6_000_000), 6_000_000)
        return f"{whole:0{digits}}{minutes / 1e5:08.5f}", sides[degrees < 0]

    minutes, hundredths = divmod(fix.stamp_ns // 10**7, 6000)
    time = f"{minutes // 60:02}{minutes % 60:02}{hundredths / 100:05.2f}".removesuffix(".00")
    place = *angle(fix.latitude_deg, 2, "NS"), *angle(fix.longitude_deg, 3, "EW")
    fields = time, *place, str(report.quality), "", f"{min(max(report.hdop, 0.1), 99):.2g}"
    return pynmea2.GGA("GP", "GGA", fields).render(newline=True).encode()
