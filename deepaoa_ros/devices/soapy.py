"""Any radio that SoapySDR drives, through its C library. Its Python module exists only for the system's own Python."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from ctypes import CDLL, byref, c_bool, c_char_p, c_double, c_int, c_long, c_longlong, c_size_t, c_void_p
from typing import Any

import numpy as np

from deepaoa_ros.devices.single import SingleRadio
from deepaoa_ros.devices.source import BLOCK_S, Request
from deepaoa_ros.devices.usb import RadioFault
from deepaoa_ros.dsp.frames import PAPER_BANDWIDTH_HZ, Block, Tuning
from deepaoa_ros.errors import InputError

RECEIVE, OVERFLOW = 1, -4
TIMEOUT_US = c_long(10**6)


class Library:
    def __init__(self) -> None:
        try:
            self._library = CDLL("libSoapySDR.so.0.8")
        except OSError:
            raise InputError("Source soapy needs SoapySDR 0.8: sudo apt install soapysdr-module-all.") from None
        self._library.SoapySDRDevice_lastError.restype = self._library.SoapySDR_errToStr.restype = c_char_p

    def call(self, name: str, *arguments: object, returns: Any = c_int) -> Any:
        """A function of Device.h. A driver's exception or error code, other than an overflow, is a RadioFault."""
        function = getattr(self._library, f"SoapySDRDevice_{name}")
        function.restype = returns
        result = function(*arguments)
        if self._library.SoapySDRDevice_lastStatus():
            cause = self._library.SoapySDRDevice_lastError()
        elif returns is c_int and result < 0 and result != OVERFLOW:
            cause = self._library.SoapySDR_errToStr(result)
        else:
            return result
        raise RadioFault(f"The SoapySDR radio can't be read ({cause.decode('latin-1')}): check its cable, and input.")

    def try_to(self, name: str, *arguments: object) -> None:
        """For closing, where a radio that has gone must not hide why."""
        with suppress(RadioFault):
            self.call(name, *arguments)


class Soapy(SingleRadio):
    """Chosen by its device string."""

    def check(self, request: Request) -> None:
        if (request.bandwidth_hz or PAPER_BANDWIDTH_HZ) > self._rate_hz / 3:
            raise InputError(f"bandwidth must be at most {self._rate_hz / 3:.0f}, a third of the sample rate.")

    def _stream(self) -> Iterator[Block]:
        library = Library()
        call = library.call
        with ExitStack() as undo:
            device = c_void_p(call("makeStrArgs", self._which.encode(), returns=c_void_p))
            undo.callback(library.try_to, "unmake", device)
            channel = device, RECEIVE, c_size_t(0)
            call("setSampleRate", *channel, c_double(self._rate_hz))
            call("setFrequency", *channel, c_double(self.request.frequencies_hz[0] + self._rate_hz / 4), None)
            call("setGainMode", *channel, c_bool(False))
            call("setGain", *channel, c_double(self._gain_db))
            centre_hz, rate_hz = (call(name, *channel, returns=c_double) for name in ("getFrequency", "getSampleRate"))
            tuning = Tuning(centre_hz, rate_hz, self._gain_db)

            stream = c_void_p(call("setupStream", device, RECEIVE, b"CF32", None, c_size_t(0), None, returns=c_void_p))
            undo.callback(library.try_to, "closeStream", device, stream)
            call("activateStream", device, stream, 0, c_longlong(0), c_size_t(0))
            undo.callback(library.try_to, "deactivateStream", device, stream, 0, c_longlong(0))
            flags_and_time = byref(c_int()), byref(c_longlong())
            while True:
                samples, filled = np.empty((round(BLOCK_S * rate_hz), 1, 2), np.float32), 0
                while filled < len(samples):
                    room = byref(c_void_p(samples[filled:].ctypes.data)), c_size_t(len(samples) - filled)
                    count = call("readStream", device, stream, *room, *flags_and_time, TIMEOUT_US)
                    if count == OVERFLOW:
                        self.note_overflow()
                    filled = 0 if count == OVERFLOW else filled + count
                yield Block(time.time_ns() - round(BLOCK_S * 1e9), tuning, samples)
