"""Serial LoRa modems: transparent ones, such as Ebyte's, and Reyax's, which take AT commands."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from deepaoa_ros.devices.nmea import Framer

BANDWIDTH_HZ = 125e3
RECEIVED = re.compile(rb"\+RCV=(\d{1,5}),(\d{1,3}),")
REYAX_PAYLOAD = 240


def airtime_ns(num_bytes: int, spreading_factor: int, preamble: int = 8) -> int:
    """Semtech's formula, at 125 kHz and coding rate 4/5, with a header and a CRC."""
    bits_per_block = 4 * (spreading_factor - 2 * (spreading_factor >= 11))
    blocks = max(0, math.ceil((8 * num_bytes - 4 * spreading_factor + 44) / bits_per_block))
    return round((preamble + 12.25 + 5 * blocks) * 2**spreading_factor / BANDWIDTH_HZ * 1e9)


@dataclass(frozen=True)
class Received:
    address: str
    payload: bytes
    end_ns: int  # a modem speaks once the packet has ended


class Modem(Framer):
    """A transparent modem passes bytes through, so all that is known of a packet is the sentence in it."""

    baud, preamble = 9600, 8

    def __init__(self, spreading_factor: int) -> None:
        super().__init__()
        self.spreading_factor = spreading_factor

    def airtime_ns(self, payload: bytes) -> int:
        return airtime_ns(len(payload), self.spreading_factor, self.preamble)

    def greeting(self) -> bytes:
        """What sets the modem up."""
        return b""

    def wrap(self, payload: bytes) -> bytes:
        return payload

    def packets(self, content: bytes, stamp_ns: int) -> Iterator[Received]:
        return (Received("", sentence + b"\r\n", end_ns) for sentence, end_ns in self.sentences(content, stamp_ns))


class Reyax(Modem):
    baud, preamble = 115_200, 12

    def greeting(self) -> bytes:
        return b"AT+PARAMETER=%d,7,1,%d\r\n" % (self.spreading_factor, self.preamble)  # 125 kHz, 4/5

    def wrap(self, payload: bytes) -> bytes:
        payload = payload.rstrip()
        return b"AT+SEND=0,%d,%s\r\n" % (len(payload), payload)

    def packets(self, content: bytes, stamp_ns: int) -> Iterator[Received]:
        self._append(content, stamp_ns)
        while match := RECEIVED.search(self._pending):
            # By length, since a payload has commas and line ends of its own.
            end = match.end() + int(match[2])
            if int(match[2]) <= REYAX_PAYLOAD and len(self._pending) <= end:
                return
            if self._pending[end : end + 1] == b",":
                yield Received(match[1].decode(), self._pending[match.end() : end], self._take(match.start(), end))
            else:
                self._take(match.start(), match.end())


MODEMS = {"transparent": Modem, "reyax": Reyax}
