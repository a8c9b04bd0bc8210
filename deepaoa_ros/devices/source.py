"""What the receiver node asks of a source of samples."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.channelizer import Channelizer
from deepaoa_ros.dsp.frames import Block, IqFrame
from deepaoa_ros.errors import InputError

BLOCK_S = 0.016
LONGEST_BLOCK_S = 0.07
FAULT_MEMORY_S = 10.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """What a person wants received. With no frequency it is the middle of the band."""

    frequencies_hz: tuple[float, ...]
    bandwidth_hz: float | None = None
    gain_db: float | None = None


class Source(ABC):
    """One thread reads `frames`. Any other may set `wanted`, after a `check`, and read the condition and counters."""

    array: Array | None = None  # if the source knows it
    num_elements: int | None = None
    _shortfall = 0
    _watch: Callable[[Sequence[IqFrame]], bool] | None = None  # says whether one moment's frames are fit to use

    def __init__(self, request: Request) -> None:
        self.request = self.wanted = request  # the one in force, and the one that will be
        self.counters: Counter[str] = Counter()
        self._state = logging.INFO, "Starting."
        self._fault, self._fault_until = "", 0.0

    @abstractmethod
    def blocks(self, stop: threading.Event) -> Generator[Block, None, None]:
        """Samples as they are acquired, until they end or `stop` is set. Each comes under `self.request`."""

    @abstractmethod
    def check(self, request: Request) -> None:
        """Refuse what this source can't receive."""

    def _accept(self, frames: Sequence[IqFrame]) -> bool:
        if self._watch is None or self._watch(frames):
            return True
        self.counters["withheld"] += len(frames)
        return False

    def _block_size(self, rate_hz: float) -> int:
        """A block that ends where a frame does keeps that frame from waiting for the next one."""
        return min(self._shortfall, round(LONGEST_BLOCK_S * rate_hz)) or round(BLOCK_S * rate_hz)

    def proceed(self) -> None:
        """Hear that a person has done what the source is waiting for."""
        raise InputError("The receiver is not waiting for anything.")

    def synchronise(self) -> None:
        raise InputError("Only source kerberos or kraken can be synchronised from here.")

    def frames(self, channelizer: Channelizer, stop: threading.Event) -> Generator[IqFrame, None, None]:
        channelizer.accept = self._accept
        with closing(self.blocks(stop)) as blocks:
            for block in blocks:
                self.num_elements, channelizer.frequencies_hz = block.samples.shape[1], self.request.frequencies_hz
                yield from channelizer.push(block)
                self._shortfall = channelizer.shortfall
            yield from channelizer.flush()

    @property
    def condition(self) -> tuple[int, str]:
        """A logging level and a sentence. A fault stays in it for a while, however quickly it was put right."""
        level, sentence = self._state
        if time.monotonic() < self._fault_until:
            return max(level, logging.WARNING), f"{self._fault} {sentence}"
        return level, sentence

    @property
    def is_down(self) -> bool:
        return self._state[0] >= logging.ERROR

    def set_state(self, level: int, sentence: str) -> None:
        if level > logging.INFO and (level, sentence) != self._state:
            log.warning(sentence)
        self._state = level, sentence

    def note_overflow(self) -> None:
        self.note_fault("overflows", "Samples were dropped: this computer is overloaded.")

    def note_fault(self, counter: str, sentence: str) -> None:
        if sentence != self._fault or time.monotonic() > self._fault_until:
            log.warning(sentence)
        self.counters[counter] += 1
        self._fault, self._fault_until = sentence, time.monotonic() + FAULT_MEMORY_S


def in_real_time(blocks: Iterable[Block], stop: threading.Event) -> Iterator[Block]:
    """Hold each block back until its last sample would have arrived."""
    due = time.monotonic()
    for block in blocks:
        due += len(block.samples) / block.tuning.sample_rate_hz
        if stop.wait(max(0.0, due - time.monotonic())):
            return
        yield block
