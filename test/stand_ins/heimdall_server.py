"""Heimdall's data and control ports, on loopback. Headers are packed from the firmware's own field list."""

import contextlib
import socket
import struct
import threading
import time

import numpy as np
from scenes import plane_wave, steady_source

LAYOUT = "<II16sIII4xQQQI4xQIIQIII32IIIII768xI"
RATE_HZ, LENGTH = 256_000, 32_768


def frame(index, azimuth_deg=20, kind=0, synced=1, length=LENGTH, centre_hz=868_000_000, gain=229, claimed=None):
    samples = steady_source(plane_wave(azimuth_deg), length / RATE_HZ, RATE_HZ, index).T.astype(np.complex64)
    end_ms = 1_800_000_000_000 + round((index + 1) * 1000 * length / RATE_HZ)
    fields = [0x2BF7B95A, kind, b"kraken5", 0, 4, 0, centre_hz, 2_400_000, RATE_HZ, claimed or length, end_ms]
    fields += [index, index, 0, 3, 32, 0, *[gain] * 32, synced, synced, 6 if synced else 2, kind == 3, 7]
    return struct.pack(LAYOUT, *fields) + (b"" if kind == 1 else samples.tobytes())


class Server:
    """Each connection is served the next of `sessions`, an iterable of frames, and is then closed."""

    def __init__(self, sessions):
        self.commands, self._sessions = [], iter(sessions)
        while True:
            data = socket.create_server(("127.0.0.1", 0))
            self.port = data.getsockname()[1]
            with contextlib.suppress(OSError):
                self._listeners = data, socket.create_server(("127.0.0.1", self.port + 1))
                break
        for listener, serve in zip(self._listeners, (self._stream, self._obey), strict=True):
            threading.Thread(target=self._accept, args=(listener, serve), daemon=True).start()

    def close(self):
        for listener in self._listeners:
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()

    def _accept(self, listener, serve):
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as connection, contextlib.suppress(OSError):
                    serve(connection)

    def _stream(self, connection):
        expected = b"streaming"
        for content in next(self._sessions, ()):
            if connection.recv(1024) != expected:
                return
            time.sleep(0.02)
            connection.sendall(content)
            expected = b"IQDownload"
        connection.recv(1024)

    def _obey(self, connection):
        while (command := connection.recv(128, socket.MSG_WAITALL)) and not command.startswith(b"EXIT"):
            self.commands.append(command)
            connection.sendall(b"FNSD".ljust(128, b"\0"))
