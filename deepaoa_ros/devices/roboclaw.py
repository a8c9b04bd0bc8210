"""A motor and encoder on a RoboClaw's first channel, in packet serial mode."""

import binascii
import struct
import time

import numpy as np
import serial

from deepaoa_ros.devices.rotator import Rotator
from deepaoa_ros.devices.serial_link import split_port
from deepaoa_ros.errors import InputError

ADDRESS = 0x80
READ_ENCODER, READ_INDEX, DUTY, SPEED_AND_DISTANCE = 16, 17, 32, 41
ACKNOWLEDGED = b"\xff"
NUM_TRIES = 3
LEASE_S = 0.5  # each command turns the motor for only so long, so it stops even if we are killed
MAX_JUMP_S = 2.0  # of turning, between readings: any more and the count has been reset
NUM_MARKS = 16


class RoboClaw(Rotator):
    """Count 0 is the mount's front; or the index mark is, if one is wired to the second encoder's input."""

    name = "motor controller"

    def __init__(self, address: str, counts_per_turn: float, turn_s: float, drift_deg: float, has_index: bool) -> None:
        if not address or not counts_per_turn:
            raise InputError("Give motor:=, the RoboClaw's serial port, and counts_per_turn:= of the antenna.")
        self._address, self._port = split_port(address, 38_400), serial.Serial(timeout=0.1, write_timeout=0.1)
        self._nominal, self._speed = counts_per_turn, max(1, round(counts_per_turn / turn_s))
        self._zero, self._per_turn = 0.0, counts_per_turn * (1 + drift_deg / 360)
        self._has_index, self.is_aligned, self.stall_s = has_index, not has_index, max(2.0, turn_s / 60)
        self._count: int | None = None
        self._index: int | None = None
        self._marks: list[float] = []

    def open(self) -> None:
        (self._port.port, self._port.baudrate), self._index = self._address, None
        self._port.open()

    def close(self) -> None:
        self._port.close()

    def stop(self) -> None:
        self._ask(DUTY, struct.pack(">h", 0))

    def advance(self) -> tuple[int, float]:
        began_ns, (raw, _), before = time.time_ns(), struct.unpack(">iB", self._ask(READ_ENCODER)), self._count
        stamp_ns = (began_ns + time.time_ns()) // 2
        self._count = count = raw if before is None else before + (raw - before + 2**31) % 2**32 - 2**31
        if before is not None and not -self._speed * LEASE_S < count - before < self._speed * MAX_JUMP_S:
            if not self._has_index:
                raise InputError("The encoder's count has jumped, as after a power cut: point the antenna ahead again.")
            self._marks, self.is_aligned, before = [], False, None
        if self._has_index:
            self._look_for_mark(count if before is None else before, count)
        self._ask(SPEED_AND_DISTANCE, struct.pack(">iIB", self._speed, max(1, round(self._speed * LEASE_S)), 1))
        return stamp_ns, 360 * (count - self._zero) / self._per_turn

    def _look_for_mark(self, before: int, count: int) -> None:
        """Each mark is only known to lie between two readings, so a line is fitted through the last few."""
        earlier, (self._index, _) = self._index, struct.unpack(">iB", self._ask(READ_INDEX))
        if earlier in (None, self._index) or (self._marks and count - self._marks[-1] < self._nominal / 2):
            return
        turn = round((count - self._zero) / self._per_turn)
        self._marks = [*self._marks[1 - NUM_MARKS :], (before + count) / 2]
        turns = turn - np.append(np.cumsum(np.rint(np.diff(self._marks) / self._per_turn)[::-1])[::-1], 0)
        if len(turns) > 1:
            self._per_turn = float(np.polyfit(turns, self._marks, 1)[0])
        self._zero, self.is_aligned = float(np.mean(self._marks - turns * self._per_turn)), True

    def _ask(self, command: int, data: bytes = b"") -> bytes:
        """With data it is a command, which is acknowledged. Without, the reply has a count, a status and a CRC."""
        request = bytes([ADDRESS, command]) + data
        for _ in range(NUM_TRIES):
            self._port.read(self._port.in_waiting if self._port.is_open else 0)
            self._port.write(request + (_crc(request) if data else b""))
            reply = self._port.read(1 if data else 7)
            if reply == ACKNOWLEDGED if data else len(reply) == 7 and reply[5:] == _crc(request + reply[:5]):
                return reply[:5]
            time.sleep(0.012)  # after 10 ms of quiet the controller forgets half a packet
        raise OSError("bad checksums" if reply else "no reply")


def _crc(content: bytes) -> bytes:
    return binascii.crc_hqx(content, 0).to_bytes(2, "big")
