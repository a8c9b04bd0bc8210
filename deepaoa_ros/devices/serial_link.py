"""A serial port that is read in a thread of its own, and opened again whenever it is lost."""

import logging
import os
import threading
import time
from collections.abc import Callable

import serial

from deepaoa_ros.errors import InputError

RETRY_S = 0.5

log = logging.getLogger(__name__)


def split_port(address: str, baud: int = 0) -> tuple[str, int]:
    """From PORT or PORT@BAUD."""
    port, _, given = address.partition("@")
    if given and not (given.isdecimal() and 50 <= int(given) <= 4_000_000):
        raise InputError(f"A serial port goes as PORT or PORT@BAUD, unlike {address!r}.")
    return port, int(given or baud)


def describe_failure(name: str, port: str, error: OSError) -> str:
    reason = os.strerror(error.errno) if error.errno else "it has gone"
    return f"The {name} at {port} can't be read ({reason}): check its cable."


class SerialLink:
    """`deliver` is given each piece that is read, and its stamp. `fault` is a sentence while the port is lost."""

    def __init__(
        self, name: str, address: str, baud: int, deliver: Callable[[bytes, int], object], greeting: bytes = b""
    ) -> None:
        self._name, self._deliver, self._greeting, self.fault = name, deliver, greeting, ""
        self._address, self._baud = split_port(address, baud)
        self._port: serial.Serial | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def write(self, content: bytes) -> bool:
        """Whether the port took it."""
        try:
            return self._port is not None and self._port.write(content) == len(content)
        except OSError:
            return False

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stop.is_set():
            try:
                with serial.Serial(self._address, self._baud, timeout=0.2, write_timeout=1) as port:
                    port.write(self._greeting)
                    self._port, self.fault = port, ""
                    while not self._stop.is_set():
                        if first := port.read(1):
                            stamp_ns = time.time_ns()
                            self._stop.wait(0.01)  # so as not to wake for every byte
                            self._deliver(first + port.read(port.in_waiting), stamp_ns)
            except OSError as error:
                if not self.fault:
                    log.warning("%s It is being retried.", describe_failure(self._name, self._address, error))
                self._port, self.fault = None, describe_failure(self._name, self._address, error)
                self._stop.wait(RETRY_S)
