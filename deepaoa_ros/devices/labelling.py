"""From the bytes of a GPS, a compass and a LoRa modem to the station's poses and the beacon's labels."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from deepaoa_ros.devices import nmea
from deepaoa_ros.devices.lora import MODEMS, Received
from deepaoa_ros.devices.station import Station
from deepaoa_ros.geo.bearings import Measurement
from deepaoa_ros.geo.labels import Labeler, Packet
from deepaoa_ros.geo.pose import Fix, Heading

FAULT_MEMORY_NS = 10 * 10**9
SILENCE_NS = 30 * 10**9


class Labelling:
    """`settings` are the labeler node's."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.station = Station(
            *(settings[name] for name in ("latitude", "longitude", "heading_deg", "declination_deg"))
        )
        self.modem, self.counters = MODEMS[settings["modem"]](settings["spreading_factor"]), Counter[str]()
        self._labeler = Labeler(self.station.poses, self.station.clock, (*settings["frequency"], math.nan)[0])
        self._delay_ns, self._has_modem = round(settings["modem_delay"] * 1e9), bool(settings["lora"])
        self._framers: dict[str, nmea.Framer] = defaultdict(nmea.Framer)
        self._faults: dict[str, int] = {}
        self._last_packet_ns = -SILENCE_NS

    def read(self, port: str, content: bytes, stamp_ns: int) -> list[Fix | Heading]:
        """Take bytes from the port named gps, compass or lora, and return the station's new poses."""
        if port == "lora":
            for received in self.modem.packets(content, stamp_ns):
                self._hear(received)
            return []
        poses = []
        for sentence, arrival_ns in self._framers[port].sentences(content, stamp_ns):
            if report := self._parse(sentence, arrival_ns, f"A line from the {port} was corrupt: check its cable."):
                poses += self.station.read(report, arrival_ns)
        return poses

    def labels(self, now_ns: int) -> list[Measurement]:
        labels, refusals = self._labeler.labels(now_ns), self._labeler.refusals
        while refusals:
            self._note("unlabelled", refusals.pop(), now_ns)
        return labels

    def faults(self, now_ns: int) -> list[str]:
        self._faults = {fault: at_ns for fault, at_ns in self._faults.items() if now_ns - at_ns < FAULT_MEMORY_NS}
        is_silent = self._has_modem and now_ns - self._last_packet_ns > SILENCE_NS
        return [*self.station.faults(now_ns), *self._faults, *["No beacon is being heard."] * is_silent]

    def _hear(self, received: Received) -> None:
        end_ns = self._last_packet_ns = received.end_ns - self._delay_ns
        self.counters["packets"] += 1
        sentences = nmea.SENTENCE.findall(received.payload)
        reports = filter(None, (self._parse(text, end_ns, "A packet had a bad checksum.") for text in sentences))
        if report := next((report for report in reports if report.is_position), None):
            if report.fix:
                start_ns = end_ns - self.modem.airtime_ns(received.payload)
                self._labeler.hear(Packet(received.address, start_ns, end_ns, report.fix))
            else:
                self._note("unlabelled", "The beacon has no GPS fix.", end_ns)

    def _parse(self, sentence: bytes, stamp_ns: int, complaint: str) -> nmea.Report | None:
        try:
            return nmea.parse(sentence)
        except ValueError:
            self._note("corrupt", complaint, stamp_ns)
            return None

    def _note(self, counter: str, fault: str, stamp_ns: int) -> None:
        self.counters[counter] += 1
        self._faults[fault] = stamp_ns
