"""Sources that stand in for a radio: a simulated scene, and a recording."""

import threading
import time
from collections.abc import Iterator

from deepaoa_ros.devices.source import BLOCK_S, in_real_time
from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import Block, IqFrame
from deepaoa_ros.recordings.sigmf import SigmfRecording
from deepaoa_ros.sim.radio import SimulatedRadio, quantise


class SimSource:
    """An 8-bit radio in a simulated scene, stamped by the system clock."""

    def __init__(self, radio: SimulatedRadio) -> None:
        self.array: Array | None = radio.array
        self._radio = radio
        self._start_ns = 0

    def blocks(self, stop: threading.Event) -> Iterator[Block]:
        return in_real_time(self._generate(), stop)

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
            yield Block(stamp_ns, tuning, quantise(self._radio.read(round(BLOCK_S * tuning.sample_rate_hz)), "uint8"))


class FileSource:
    """A recording, played at the speed it was made and with its own stamps."""

    def __init__(self, recording: SigmfRecording) -> None:
        self.array = recording.array
        self._recording = recording

    def blocks(self, stop: threading.Event) -> Iterator[Block]:
        return in_real_time(self._recording.blocks(max(1, round(BLOCK_S * self._recording.sample_rate_hz))), stop)
