"""The frames of Heimdall, KrakenSDR's acquisition firmware, as it sends them and as its .iqf files hold them."""

from __future__ import annotations

import logging
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from deepaoa_ros.dsp.array import MAX_ELEMENTS, Array
from deepaoa_ros.dsp.frames import Block, Tuning
from deepaoa_ros.errors import InputError

# Sync word, frame type, channels; frequency, sample rate, length; time, index; sample type and bits, overdrive,
# the first channel's gain; the two sync flags, the noise source.
HEADER = struct.Struct("<II20xI8xQ8xQI4xQ4xI8xIIII124xII4xI772x")
SYNC_WORD = 0x2BF7B95A
DATA, DUMMY, LAST_TYPE = 0, 1, 4
COMPLEX_FLOAT = 3, 32
MAX_PAYLOAD_BYTES = 256 * 1024**2
MAX_MAGNITUDE = 100.0  # full scale is 1, before the firmware evens out the channels

log = logging.getLogger(__name__)


class Garbled(Exception):
    """Its text completes the words "a frame"."""


@dataclass(frozen=True)
class Header:
    index: int
    end_ns: int
    tuning: Tuning
    num_channels: int
    length: int
    overdriven: int  # a bit for each channel
    unfit: str  # why the frame can give no bearings; empty if it can

    @classmethod
    def parse(cls, raw: bytes) -> Header:
        if len(raw) < HEADER.size:
            raise Garbled("that is cut short")
        word, kind, channels, centre, rate, length, ms, index, *rest = HEADER.unpack(raw)
        *sample_type, overdriven, gain, delay_synced, phase_synced, noise_on = rest
        if word != SYNC_WORD or kind > LAST_TYPE:
            raise Garbled("with a garbled header")
        if 8 * channels * length > MAX_PAYLOAD_BYTES:
            raise Garbled(f"that claims to be over {MAX_PAYLOAD_BYTES // 1024**2} MB long")
        unfit = "" if delay_synced and phase_synced else "not synchronised"
        unfit = "calibrating" if kind != DATA or noise_on else unfit
        sound = 2 <= channels <= MAX_ELEMENTS and length and 1e3 <= rate <= 1e8 and 1e5 <= centre <= 1e11
        if not unfit and not (sound and tuple(sample_type) == COMPLEX_FLOAT and length / rate < ms / 1e3 < 2**31):
            raise Garbled("with impossible settings")
        tuning = Tuning(float(centre), float(rate), gain / 10)
        return cls(index, ms * 10**6, tuning, channels, length * (kind != DUMMY), overdriven, unfit)

    @property
    def payload_bytes(self) -> int:
        return 8 * self.num_channels * self.length

    def follows(self, previous: Header | None) -> bool:
        return previous is not None and self.index == (previous.index + 1) % 2**32

    def block(self, payload: np.ndarray, previous: Header | None) -> Block:
        """The samples in these bytes. `previous` is the last frame that was used."""
        if len(payload) < self.payload_bytes:
            raise Garbled("that is cut short")
        values = payload.view("<f4").reshape(self.num_channels, self.length, 2)
        if not -MAX_MAGNITUDE < values.min() <= values.max() < MAX_MAGNITUDE:
            raise Garbled("with garbled samples")
        start_ns = self.end_ns - round(self.length * 1e9 / self.tuning.sample_rate_hz)
        return Block(start_ns, self.tuning, values.swapaxes(0, 1), not self.follows(previous))


def iqf_files(path: Path) -> list[Path]:
    files = path.iterdir() if path.is_dir() else [path]
    return [file for file in files if file.suffix.lower() == ".iqf" and (file == path or file.name[0] != ".")]


class IqfRecording:
    """One .iqf file or a folder of them, a frame in each. Those that can't be used are counted in a warning."""

    array: Array | None = None

    def __init__(self, path: Path) -> None:
        self._path, self._skipped = path, Counter[str]()
        self._frames: list[tuple[Header, Path]] = []
        for file in iqf_files(path):
            with file.open("rb") as stream:
                try:
                    header = Header.parse(stream.read(HEADER.size))
                    if header.unfit:
                        raise Garbled(f"taken while {header.unfit}")
                    self._frames.append((header, file))
                except Garbled as problem:
                    self._skipped[str(problem)] += 1
        if not self._frames:
            raise InputError(f"{path} has no usable Heimdall frame: {self._describe_skipped()}.")
        self._frames.sort(key=lambda frame: (frame[0].end_ns, frame[0].index))
        self.num_samples = sum(header.length for header, _ in self._frames)
        self.sample_rate_hz = self._frames[0][0].tuning.sample_rate_hz

    def blocks(self, size: int) -> Iterator[Block]:
        previous = None
        for header, file in self._frames:
            try:
                whole = header.block(np.fromfile(file, np.uint8, header.payload_bytes, offset=HEADER.size), previous)
            except Garbled as problem:
                self._skipped[str(problem)] += 1
                continue
            previous = header
            for start in range(0, header.length, size):
                stamp_ns = whole.stamp_ns + round(start * 1e9 / header.tuning.sample_rate_hz)
                samples, gap = whole.samples[start : start + size], whole.follows_gap and not start
                yield replace(whole, stamp_ns=stamp_ns, samples=samples, follows_gap=gap)
        if previous is None:
            raise InputError(f"{self._path} has no usable Heimdall frame: {self._describe_skipped()}.")
        if self._skipped:
            log.warning("Skipped frames in %s: %s.", self._path, self._describe_skipped())

    def _describe_skipped(self) -> str:
        return ", ".join(f"{count} {problem}" for problem, count in sorted(self._skipped.items()))
