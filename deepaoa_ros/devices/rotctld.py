"""An amateur rotator behind Hamlib's rotctld, swept to and fro between its end stops."""

import math
import socket
import time
from contextlib import suppress
from typing import BinaryIO

from deepaoa_ros.devices.rotator import Rotator
from deepaoa_ros.dsp.turns import LEAST_SPAN_DEG
from deepaoa_ros.errors import InputError

PORT = 4533
TIMEOUT_S = 2.0
LEAD_DEG = 15.0  # it is only ever sent this far ahead, so it stops even if we are killed
ARRIVED_DEG = 2.0
MAX_LINES = 32


class Rotctld(Rotator):
    """The mount's front is the rotator's own azimuth 0."""

    name, has_stops, period_s, stall_s = "rotator", True, 0.1, 5.0

    def __init__(self, address: str) -> None:
        host, _, port = (address or "127.0.0.1").partition(":")
        if port and not (port.isdecimal() and 0 < int(port) < 65_536):
            raise InputError(f"rotctld's address goes as HOST or HOST:PORT, unlike {address!r}.")
        self._address, self._direction = (host, int(port or PORT)), 0
        self._link: BinaryIO | None = None

    def open(self) -> None:
        with socket.create_connection(self._address, TIMEOUT_S) as connection:
            self._link = connection.makefile("rwb")  # type: ignore[assignment]
        # The state's length varies between versions, so a second command marks its end.
        self._send("\\dump_state\n+S")
        lines = [line for _, line in zip(range(MAX_LINES), iter(self._line, "RPRT 0"), strict=False)]
        low_deg, high_deg = (_angle(line.rpartition("=")[2]) for line in [*lines[2:4], "", ""][:2])
        if high_deg - low_deg < LEAST_SPAN_DEG + 2 * ARRIVED_DEG:
            raise InputError(
                f"The rotator turns only from {low_deg:g} to {high_deg:g} degrees, too little for a sweep."
            )
        low_deg = max(low_deg, min(0, high_deg - 360))
        self._ends, self._target = (low_deg, min(high_deg, low_deg + 360)), math.inf

    def close(self) -> None:
        if self._link:
            link, self._link = self._link, None
            with suppress(OSError):  # from a last command that a broken link can't take
                link.close()

    def stop(self) -> None:
        self._send("S")
        self._line()

    def advance(self) -> tuple[int, float]:
        began_ns = time.time_ns()
        self._send("p")
        angle_deg, elevation_deg = _angle(self._line()), _angle(self._line())
        stamp_ns, (low_deg, high_deg) = (began_ns + time.time_ns()) // 2, self._ends
        if angle_deg > high_deg - ARRIVED_DEG or (not self._direction and angle_deg > (low_deg + high_deg) / 2):
            self._direction = -1
        elif angle_deg < low_deg + ARRIVED_DEG or not self._direction:
            self._direction = 1
        target = min(max(angle_deg + self._direction * LEAD_DEG, low_deg), high_deg)
        if abs(target - self._target) > LEAD_DEG / 4 or (target in self._ends and target != self._target):
            self._send(f"P {target:.1f} {elevation_deg:.1f}")
            if (reply := self._line()) != "RPRT 0":
                raise OSError(f"it refuses to turn, with {reply[:20]!r}")
            self._target = target
        return stamp_ns, angle_deg

    def _send(self, command: str) -> None:
        if not self._link:
            raise OSError("not connected")
        self._link.write(f"{command}\n".encode())
        self._link.flush()

    def _line(self) -> str:
        if not (line := self._link.readline(256) if self._link else b""):
            raise OSError("the connection closed")
        return line.decode(errors="replace").strip()


def _angle(text: str) -> float:
    try:
        if abs(angle_deg := float(text)) <= 1080:
            return angle_deg
    except ValueError:
        pass
    raise OSError(f"it sent {text[:20]!r} for an angle")
