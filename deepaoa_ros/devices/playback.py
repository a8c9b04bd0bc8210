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


class Playback(Source):
    """Its band is what it is, but any channels inside that may be chosen."""

    _tuning: Tuning | None = None

    @abstractmethod
    def _generate(self) -> Iterator[Block]: ...

    def check(self, request: Request) -> None:
        if request.gain_db is not None:
            raise InputError("Only a real radio has a gain to set.")
        if self._tuning:
            check_channels(request.frequencies_hz, request.bandwidth_hz, self._tuning)

    def blocks(self, stop: threading.Event) -> Generator[Block, None, None]:
        self.set_state(logging.INFO, "Playing.")
        for block in in_real_time(self._generate(), stop):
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

    def _generate(self) -> Iterator[Block]:
        self._start_ns, tuning = time.time_ns(), self._radio.tuning
        while True:
            stamp_ns = self._start_ns + round(self._radio.position * 1e9 / tuning.sample_rate_hz)
            yield Block(stamp_ns, tuning, quantise(self._radio.read(self._block_size(tuning.sample_rate_hz)), "uint8"))


class FileSource(Playback):
    """A recording, played at the speed it was made and with its own stamps."""

    def __init__(self, recording: Recording, request: Request) -> None:
        super().__init__(request)
        self.array, self._recording = recording.array, recording

    def _generate(self) -> Iterator[Block]:
        return self._recording.blocks(max(1, round(BLOCK_S * self._recording.sample_rate_hz)))
