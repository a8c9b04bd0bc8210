"""Radios with one channel, for a directional antenna."""

import logging
import threading
from abc import abstractmethod
from collections.abc import Generator, Iterator

from deepaoa_ros.devices.source import Request, Source
from deepaoa_ros.devices.tuners import Overflow, Tuners
from deepaoa_ros.devices.tuning import choose_centre
from deepaoa_ros.devices.usb import RadioFault, find_tuners
from deepaoa_ros.dsp.frames import Block, Tuning
from deepaoa_ros.errors import InputError
from deepaoa_ros.settings import DEFAULT_GAIN_DB

RETRY_S = 1.0


class SingleRadio(Source):
    """A radio that can't be opened at the start is refused. One that is lost later is waited for."""

    def __init__(self, request: Request, which: str, rate_hz: float) -> None:
        super().__init__(request)
        self._which, self._rate_hz = which, rate_hz
        self._gain_db = DEFAULT_GAIN_DB if request.gain_db is None else request.gain_db

    @abstractmethod
    def _stream(self) -> Iterator[Block]:
        """Raises RadioFault when the radio is lost."""

    def blocks(self, stop: threading.Event) -> Generator[Block, None, None]:
        has_worked = False
        while not stop.is_set():
            try:
                for block in self._stream():
                    has_worked = True
                    self.set_state(logging.INFO, "Receiving.")
                    yield block
                    if stop.is_set():
                        return
            except RadioFault as fault:
                if not has_worked:
                    raise InputError(str(fault)) from None
                self.set_state(logging.ERROR, str(fault))
                stop.wait(RETRY_S)


class RtlSdr(SingleRadio):
    def check(self, request: Request) -> None:
        choose_centre(request, self._rate_hz)

    def _stream(self) -> Iterator[Block]:
        centre_hz = choose_centre(self.request, self._rate_hz)
        with Tuners(find_tuners(1, self._which or "0"), self._rate_hz, centre_hz, self._gain_db) as tuners:
            while True:
                try:
                    stamp_ns, samples = tuners.read()
                    yield Block(stamp_ns, Tuning(centre_hz, tuners.rate_hz, self._gain_db), samples)
                except Overflow:
                    self.note_overflow()
                    tuners.skip_to_now()
