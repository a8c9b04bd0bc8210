"""Several RTL-SDR dongles on one clock, read without gaps as one stream."""

from __future__ import annotations

import contextlib
import ctypes
import threading
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from deepaoa_ros.devices.usb import RadioFault, fault_of, open_dongle

TRANSFER_SAMPLES = 32_768  # small, so that five dongles' transfers fit in the kernel's default 16 MB
NUM_TRANSFERS = 15  # that librtlsdr keeps queued
RING_TRANSFERS = 64
STALL_S = 0.5
SETTLE_S = 0.1  # after a switch, for the tuner's PLL and for what was on its way
CLOCK_TRANSFERS = 128
MAX_SKEW_S = 0.02
STOP_S = 2.0


class Overflow(Exception):
    """The reader fell behind. The samples it missed were counted, so the tuners are still in step."""


class Stream:
    """One dongle's samples, which its own thread writes into a ring."""

    def __init__(self, dongle: Any, channel: int, rate_hz: float) -> None:
        self._dongle, self._channel, self._rate_hz = dongle, channel, rate_hz
        self._ring = np.empty((RING_TRANSFERS * TRANSFER_SAMPLES, 2), np.uint8)
        self._address = self._ring.ctypes.data
        self._received = self._awaited = 0
        self._arrived = threading.Event()
        self._origins: deque[float] = deque(maxlen=CLOCK_TRANSFERS)
        self._last_arrival = time.monotonic()
        self._fault: RadioFault | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def origin(self) -> float:
        """When its first sample was taken, on the monotonic clock, going by the promptest of the recent transfers."""
        return min(self._origins.copy())

    def wait_for(self, end: int) -> None:
        self._awaited = end
        while not self._fault and self._received < end:
            self._arrived.wait(STALL_S / 4)
            self._arrived.clear()
            if self._received < end and time.monotonic() - self._last_arrival > STALL_S:
                self._fail("stalled: check the radio's power supply and USB cable")
        if self._fault:
            raise self._fault

    def copy(self, start: int, out: np.ndarray) -> None:
        self.wait_for(start + len(out))
        first = self._ring[start % len(self._ring) :][: len(out)]
        out[: len(first)], out[len(first) :] = first, self._ring[: len(out) - len(first)]
        if self._received + TRANSFER_SAMPLES - start > len(self._ring):
            raise Overflow

    def stop(self) -> bool:
        """Whether the read has ended."""
        deadline = time.monotonic() + STOP_S
        while self._thread.is_alive() and time.monotonic() < deadline:
            self._dongle.cancel()  # again and again, since a read that has yet to start can't be cancelled
            self._thread.join(0.05)
        return not self._thread.is_alive()

    def _run(self) -> None:
        try:
            self._dongle.read_bytes_async(self._on_transfer, 2 * TRANSFER_SAMPLES)
        except OSError as error:
            if not self._received:
                self._fault = fault_of(error)
        self._fail("was unplugged, or lost power")

    def _on_transfer(self, transfer: ctypes.Array[ctypes.c_ubyte], _: object) -> None:
        now = time.monotonic()
        if len(transfer) != 2 * TRANSFER_SAMPLES:
            self._fail("lost samples on the USB bus: try another port or cable")
        elif self._received and (now - self._last_arrival) * self._rate_hz > (NUM_TRANSFERS - 1) * TRANSFER_SAMPLES:
            self._fail("stalled and lost samples: this computer or its USB bus is overloaded")
        else:
            ctypes.memmove(self._address + 2 * (self._received % len(self._ring)), transfer, len(transfer))
            self._origins.append(now - (self._received + TRANSFER_SAMPLES) / self._rate_hz)
            self._received, self._last_arrival = self._received + TRANSFER_SAMPLES, now
            if self._received >= self._awaited:
                self._arrived.set()

    def _fail(self, how: str) -> None:
        self._fault = self._fault or RadioFault(f"The tuner of channel {self._channel} {how}.")
        self._arrived.set()


class Tuners:
    """A context, on leaving which the noise source is off. pyrtlsdr's errors leave it as RadioFault."""

    def __init__(self, indices: Sequence[int], rate_hz: float, centre_hz: float, gain_db: float) -> None:
        self._indices, self.rate_hz, self.centre_hz, self._gain_db = indices, rate_hz, centre_hz, gain_db
        self._dongles: list[Any] = []
        self._streams: list[Stream] = []

    def __enter__(self) -> Tuners:
        try:
            for index in self._indices:
                self._dongles.append(dongle := open_dongle(index))
                dongle.set_bias_tee(False)  # a program that was killed may have left the noise source on
                dongle.set_agc_mode(False)
                dongle.set_sample_rate(self.rate_hz)
                dongle.set_center_freq(self.centre_hz)
                dongle.set_gain(self._gain_db)
            self.rate_hz = self._dongles[0].get_sample_rate()  # the nearest that the chip's divider gives
            self._streams += (Stream(dongle, m, self.rate_hz) for m, dongle in enumerate(self._dongles))
            for stream in self._streams:
                stream.wait_for(4 * TRANSFER_SAMPLES)
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        # Where each is next read. Their times of arrival line them up roughly; `shift` does the rest.
        self._positions = np.rint(-self._origins() * self.rate_hz).astype(int)
        self._positions -= self._positions.min()
        self._skews_s = self._origins()
        self.skip_to_now()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        for dongle in self._dongles:
            with contextlib.suppress(OSError):
                dongle.set_bias_tee(False)
            dongle.cancel()
        stopped = [stream.stop() for stream in self._streams] or [True] * len(self._dongles)
        for dongle, has_stopped in zip(self._dongles, stopped, strict=False):
            if has_stopped:  # librtlsdr's close would wait for the read for ever
                dongle.release()
        if isinstance(error, OSError):
            raise fault_of(error) from None

    def set_noise_source(self, on: bool) -> None:
        # It hangs on one dongle's GPIO 0, and on a board that was never flashed there's no knowing which.
        for dongle in self._dongles:
            dongle.set_bias_tee(on)
        self.skip_to_now()

    def set_gain(self, gain_db: float) -> None:
        for dongle in self._dongles:
            dongle.set_gain(gain_db)
        self.skip_to_now()

    def shift(self, lags: np.ndarray) -> None:
        self._positions += lags - lags.min()
        self._skews_s = self._origins()

    def skip_to_now(self) -> None:
        """Pass over every sample that was taken before this moment."""
        now = (time.monotonic() + SETTLE_S - self._origins()) * self.rate_hz
        self._positions += max(0, int((now - self._positions).max()))

    def read(self, count: int = TRANSFER_SAMPLES) -> tuple[int, np.ndarray]:
        """The time of the next samples, and those samples: uint8 (count, M, 2)."""
        samples = np.empty((len(self._streams), count, 2), np.uint8)
        for stream, position, out in zip(self._streams, self._positions.tolist(), samples, strict=True):
            stream.copy(position, out)
        origins = self._origins()
        skews_s = origins - self._skews_s
        if skews_s.max() - skews_s.min() > MAX_SKEW_S:
            raise RadioFault(f"The tuner of channel {skews_s.argmax()} lost samples: its USB bus may be overloaded.")
        age_s = time.monotonic() - origins[0] - self._positions[0] / self.rate_hz
        self._positions += count
        return time.time_ns() - round(age_s * 1e9), samples.swapaxes(0, 1)

    def _origins(self) -> np.ndarray:
        return np.array([stream.origin for stream in self._streams])
