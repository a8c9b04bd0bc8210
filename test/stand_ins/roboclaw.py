"""A RoboClaw and its motor behind a pty, byte for byte."""

import os
import pty
import select
import struct
import threading
import time
import tty

LENGTHS = {16: 2, 17: 2, 32: 6, 41: 13}


def crc(content):
    value = 0
    for byte in content:
        value ^= byte << 8
        for _ in range(8):
            value = (value << 1 ^ 0x1021 * (value >> 15)) & 0xFFFF
    return value.to_bytes(2, "big")


class Controller:
    """The antenna really turns once in `counts_per_turn`, and count 0 is `start_deg` from the mark."""

    def __init__(self, link, counts_per_turn=3600, start_deg=0.0, clock=time.monotonic):
        self.link, self._per_turn, self._start_deg, self._clock = link, counts_per_turn, start_deg, clock
        self._count, self._speed, self._left, self._at = 0.0, 0, 0.0, clock()
        self.garbles_every, self.is_jammed, self.noise, self._replies = 0, False, None, 0
        self._lock = threading.Lock()
        self.plug()

    @property
    def angle_deg(self):
        with self._lock:
            now = self._clock()
            step = min(self._left, self._speed * (now - self._at)) * (not self.is_jammed)
            self._count, self._left, self._at = self._count + step, self._left - step, now
            return self._start_deg + 360 * self._count / self._per_turn

    @property
    def is_driven(self):
        return self.angle_deg is not None and self._left > 0

    def plug(self):
        self._near, self._far = pty.openpty()
        tty.setraw(self._far)
        self.link.symlink_to(os.ttyname(self._far))
        self._pulled, self._thread = False, threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def pull(self):
        self._pulled = True
        self._thread.join()
        self.link.unlink()
        os.close(self._near), os.close(self._far)

    def _serve(self):
        pending = b""
        while not self._pulled:
            ready = select.select([self._near], [], [], 0.01)[0]
            pending = pending + os.read(self._near, 99) if ready else b""
            if len(pending) >= 2 and len(pending) == LENGTHS.get(pending[1]) and pending[0] == 0x80:
                reply, pending, self._replies = self._answer(pending), b"", self._replies + 1
                if self.garbles_every and self._replies % self.garbles_every == 0:
                    reply = bytes([reply[0] ^ 0x40]) + reply[1:]
                os.write(self._near, reply if self.noise is None else self.noise)

    def _answer(self, request):
        angle_deg = self.angle_deg
        if len(request) == 2:
            reply = struct.pack(">iB", int(self._count if request[1] == 16 else angle_deg // 360), 0)
            return reply + crc(request + reply)
        assert request[-2:] == crc(request[:-2])
        self._speed, self._left, at_once = struct.unpack(">iIB", request[2:-2]) if request[1] == 41 else (0, 0, 1)
        assert at_once
        return b"\xff"
