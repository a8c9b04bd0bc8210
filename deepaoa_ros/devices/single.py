"""Radios with one channel, for a directional antenna."""

import logging
import threading
import time
from abc import abstractmethod
from collections.abc import Generator, Iterator

import numpy as np

from deepaoa_ros.devices.source import BLOCK_S, Request, Source
from deepaoa_ros.devices.tuners import Overflow, Tuners
from deepaoa_ros.devices.tuning import choose_centre
from deepaoa_ros.devices.usb import RadioFault, find_tuners
from deepaoa_ros.dsp.frames import PAPER_BANDWIDTH_HZ, Block, Tuning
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
                    self.note_fault("overflows", "Samples were dropped: this computer is overloaded.")
                    tuners.skip_to_now()


class Soapy(SingleRadio):
    """Any radio that SoapySDR drives, chosen by its device string."""

    def check(self, request: Request) -> None:
        if (request.bandwidth_hz or PAPER_BANDWIDTH_HZ) > self._rate_hz / 3:
            raise InputError(f"bandwidth must be at most {self._rate_hz / 3:.0f}, a third of the sample rate.")

    def _stream(self) -> Iterator[Block]:
        try:
            import SoapySDR
        except ImportError:
            raise InputError("Source soapy needs SoapySDR's Python module: see docs/yagi.md.") from None
        receive, device, stream = SoapySDR.SOAPY_SDR_RX, None, None
        try:
            device = SoapySDR.Device(self._which)
            device.setSampleRate(receive, 0, self._rate_hz)
            device.setFrequency(receive, 0, self.request.frequencies_hz[0] + self._rate_hz / 4)
            device.setGainMode(receive, 0, False)
            device.setGain(receive, 0, self._gain_db)
            tuning = Tuning(device.getFrequency(receive, 0), device.getSampleRate(receive, 0), self._gain_db)
            device.activateStream(stream := device.setupStream(receive, SoapySDR.SOAPY_SDR_CF32))
            while True:
                samples, filled = np.empty(round(BLOCK_S * tuning.sample_rate_hz), np.complex64), 0
                while filled < len(samples):
                    count = device.readStream(stream, [samples[filled:]], len(samples) - filled, timeoutUs=10**6).ret
                    if count == SoapySDR.SOAPY_SDR_OVERFLOW:
                        self.note_fault("overflows", "Samples were dropped: this computer is overloaded.")
                    elif count < 0:
                        raise RuntimeError(SoapySDR.errToStr(count))
                    filled = filled + count if count >= 0 else 0
                yield Block(time.time_ns() - round(BLOCK_S * 1e9), tuning, samples.view(np.float32).reshape(-1, 1, 2))
        except RuntimeError as error:
            raise RadioFault(f"The SoapySDR radio can't be read ({error}): check its cable, and input.") from None
        finally:
            if device and stream:
                device.deactivateStream(stream)
                device.closeStream(stream)
