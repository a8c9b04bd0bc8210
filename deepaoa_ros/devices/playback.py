"""Sources that stand in for a radio: a simulated scene, and a recording."""

import logging
import threading
import time
from abc import abstractmethod
from collections.abc import Generator, Iterator

from deepaoa_ros.devices.source import BLOCK_S, Request, Source, in_real_time
from deepaoa_ros.dsp.channelizer import check_channels
from deepaoa_ros.dsp.frames import Block, IqFrame, Tuning
from deepaoa_ros.errors import InputError
from deepaoa_ros.recordings.samples import Recording
from deepaoa_ros.sim.radio import SimulatedRadio, quantise

QUEUE_S = 1.0  # about what the tuners' rings hold


class Playback(Source):
    """Its band is what it is, but any channels inside that may be chosen."""

    _tuning: Tuning | None = None

    @abstractmethod
    def _play(self, stop: threading.Event) -> Iterator[Block]: ...

    def check(self, request: Request) -> None:
        if request.gain_db is not None:
            raise InputError("Only a real radio has a gain to set.")
        if self._tuning:
            check_channels(request.frequencies_hz, request.bandwidth_hz, self._tuning)

    def blocks(self, stop: threading.Event) -> Generator[Block, None, None]:
        self.set_state(logging.INFO, "Playing.")
        for block in self._play(stop):
            self.request, self._tuning = self.wanted, block.tuning
            yield block


class SimSource(Playback):
    """An 8-bit radio in a simulated scene, stamped by the system clock."""

    def __init__(self, radio: SimulatedRadio, request: Request) -> None:
        super().__init__(request)
        self.array, self._radio, self._start_ns = radio.array, radio, 0

    def truth(self, frame: IqFrame) -> list[tuple[float, float]]:
        """The azimuth and SNR of each transmitter that was on in a frame's channel."""
        begin_s, channel = (frame.stamp_ns - self._start_ns) / 1e9, frame.front_end
        return [
            (azimuth, transmitter.snr_db)
            for transmitter, azimuth in self._radio.scene.truth(begin_s, begin_s + frame.duration_ns / 1e9)
            if abs(self._radio.frequency_hz + transmitter.offset_hz - channel.frequency_hz) < channel.bandwidth_hz
        ]

    def _play(self, stop: threading.Event) -> Iterator[Block]:
        """Like a radio, it loses the samples that aren't taken in time."""
        self._start_ns, began, radio, gap = time.time_ns(), time.monotonic(), self._radio, False
        rate_hz = radio.tuning.sample_rate_hz
        while True:
            stamp_ns = self._start_ns + round(radio.position * 1e9 / rate_hz)
            block = Block(stamp_ns, radio.tuning, quantise(radio.read(self._block_size(rate_hz)), "uint8"), gap)
            if stop.wait(max(0.0, began + radio.position / rate_hz - time.monotonic())):
                return
            now = round((time.monotonic() - began) * rate_hz)
            if gap := now - radio.position > QUEUE_S * rate_hz:
                self.note_overflow()
                radio.position = now
            else:
                yield block


class FileSource(Playback):
    """A recording, played at the speed it was made and with its own stamps."""

    def __init__(self, recording: Recording, request: Request) -> None:
        super().__init__(request)
        self.array, self._recording = recording.array, recording

    def _play(self, stop: threading.Event) -> Iterator[Block]:
        return in_real_time(self._recording.blocks(max(1, round(BLOCK_S * self._recording.sample_rate_hz))), stop)
