"""A client of Heimdall, KrakenSDR's acquisition firmware, which tunes and synchronises the radio itself."""

import logging
import socket
import struct
import threading
import time
from collections.abc import Generator, Iterator
from urllib.parse import urlsplit

import numpy as np

from deepaoa_ros.devices.slip_watch import SlipWatch
from deepaoa_ros.devices.source import Request, Source
from deepaoa_ros.devices.tuning import choose_centre, covers
from deepaoa_ros.dsp.channelizer import check_channels
from deepaoa_ros.dsp.frames import Block, Tuning
from deepaoa_ros.errors import InputError
from deepaoa_ros.recordings.heimdall import HEADER, Garbled, Header

DATA_PORT = 5000  # the control port is the next
COMMAND_BYTES = 128
TIMEOUT_S = 4.0
POLL_S = 0.2
RETRY_S = 0.5
SIGHTINGS = 3


class Heimdall(Source):
    """It changes the radio's gain only if one is given, and its frequency only with `retune`."""

    def __init__(self, request: Request, address: str, retune: bool) -> None:
        super().__init__(request)
        try:
            parts = urlsplit(f"//{address}")
            self._host, self._port = (parts.hostname or "").encode("idna").decode(), parts.port or DATA_PORT
            if not self._host or parts.path or self._port == 65535:
                raise ValueError
        except ValueError:
            raise InputError(f"source:=heimdall needs input:=HOST or HOST:PORT, not {address!r}.") from None
        self._name, self._retune = f"Heimdall at {self._host}:{self._port}", retune
        self._tuning: Tuning | None = None
        self._commanded: Request | None = None
        self._watch: SlipWatch = SlipWatch(SIGHTINGS)

    def check(self, request: Request) -> None:
        if self._tuning and request.frequencies_hz and self._retune:
            choose_centre(request, self._tuning.sample_rate_hz)
        elif self._tuning:
            self._check_inside(request, self._tuning)

    def blocks(self, stop: threading.Event) -> Generator[Block, None, None]:
        while not stop.is_set():
            try:
                with socket.create_connection((self._host, self._port), TIMEOUT_S) as connection:
                    connection.settimeout(POLL_S)
                    yield from self._stream(connection, stop)
            except Garbled as problem:
                if not stop.is_set():
                    self.note_fault("garbled", f"{self._name} sent a frame {problem}.")
            except OSError as error:
                self.set_state(
                    logging.ERROR,
                    f"{self._name} can't be reached ({error.strerror or error}), and is being retried: check that it "
                    "runs with out_data_iface_type = eth, and has no other client.",
                )
            stop.wait(RETRY_S)

    def _stream(self, connection: socket.socket, stop: threading.Event) -> Iterator[Block]:
        previous = used = None
        self._commanded = None  # it may have restarted, with its own settings
        connection.sendall(b"streaming")
        while True:
            header = Header.parse(_receive(connection, HEADER.size, stop).tobytes())
            payload = _receive(connection, header.payload_bytes, stop)
            if len(payload) < header.payload_bytes:
                raise Garbled("that is cut short")
            connection.sendall(b"IQDownload")  # at once, so that it needn't wait while this one is worked on
            if self._is_usable(header, previous):
                yield header.block(payload, used)
                used = header
            previous = header

    def _is_usable(self, header: Header, previous: Header | None) -> bool:
        if header.unfit:
            self._watch = SlipWatch(SIGHTINGS)  # it lines the channels up afresh
            self.set_state(logging.WARNING, f"{self._name} is {header.unfit}, so there are no bearings for now.")
            return False
        # A header has no checksum, so settings are believed only when two in a row agree.
        if not previous or (previous.tuning, previous.payload_bytes) != (header.tuning, header.payload_bytes):
            return False
        self._tuning, self.request = header.tuning, self.wanted
        if self.request != self._commanded and self._command(header):
            return False
        try:
            self._check_inside(self.request, header.tuning)
        except InputError as error:
            self.set_state(logging.ERROR, str(error))
            return False
        if not header.follows(previous):
            self.note_fault("gaps", f"Frames from {self._name} were lost: this computer or the network is too slow.")
        if self._watch.slipped is not None:
            remedy = "so there are no bearings until it has synchronised again: restart it"
            self.set_state(logging.ERROR, f"Channel {self._watch.slipped} of {self._name} has slipped, {remedy}.")
        elif header.overdriven:
            self.set_state(
                logging.WARNING, f"Channel {header.overdriven.bit_length() - 1} is overdriven: lower the gain."
            )
        else:
            self.set_state(logging.INFO, "Receiving.")
        return True

    def _check_inside(self, request: Request, tuning: Tuning) -> None:
        try:
            check_channels(request.frequencies_hz, request.bandwidth_hz, tuning)
        except InputError as error:
            hint = "" if self._retune else "; with retune:=true, Heimdall is retuned"
            raise InputError(f"{str(error).rstrip('.')}{hint}.") from None

    def _command(self, header: Header) -> bool:
        """Send whatever the request needs, and say whether that was anything."""
        request, tuning, commands = self.request, header.tuning, []
        if self._retune and request.frequencies_hz and not covers(tuning.frequency_hz, request, tuning.sample_rate_hz):
            centre_hz = choose_centre(request, tuning.sample_rate_hz)
            if centre_hz != tuning.frequency_hz:
                commands.append(struct.pack("<4sQ", b"FREQ", int(centre_hz)))
        if request.gain_db not in (None, tuning.gain_db):
            commands.append(b"GAIN" + struct.pack("<I", round(10 * (request.gain_db or 0))) * header.num_channels)
        if commands:
            try:
                self._send([b"INIT", *commands])
            except OSError as error:
                port = f"The control port {self._port + 1} of {self._name}"
                self.set_state(logging.ERROR, f"{port} doesn't answer ({error}): it may have another client.")
                return True
        self._commanded = request
        return bool(commands)

    def _send(self, commands: list[bytes]) -> None:
        with (
            socket.create_connection((self._host, self._port + 1), TIMEOUT_S) as control,
            control.makefile("rb") as replies,
        ):
            for command in commands:
                control.sendall(command.ljust(COMMAND_BYTES, b"\0"))
                if not replies.read(COMMAND_BYTES).startswith(b"FNSD"):
                    raise ConnectionError("its reply is not Heimdall's")
            control.sendall(b"EXIT".ljust(COMMAND_BYTES, b"\0"))


def _receive(connection: socket.socket, size: int, stop: threading.Event) -> np.ndarray:
    """So many bytes, or fewer if the rest don't come."""
    content, done, last_at = np.empty(size, np.uint8), 0, time.monotonic()
    while done < size and not stop.is_set() and time.monotonic() - last_at < TIMEOUT_S:
        try:
            if not (count := connection.recv_into(content[done:].data)):
                break
        except TimeoutError:
            continue
        done, last_at = done + count, time.monotonic()
    if size and not done and not stop.is_set():
        raise ConnectionError("it sends nothing")
    return content[:done]
