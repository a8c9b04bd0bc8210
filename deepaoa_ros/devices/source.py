"""What the receiver node asks of a source of samples."""

import threading
import time
from collections.abc import Iterable, Iterator
from typing import Protocol

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import Block

BLOCK_S = 0.016


class Source(Protocol):
    array: Array | None  # if the source knows it

    def blocks(self, stop: threading.Event) -> Iterator[Block]:
        """Samples as they are acquired, until they end or `stop` is set."""


def in_real_time(blocks: Iterable[Block], stop: threading.Event) -> Iterator[Block]:
    """Hold each block back until its last sample would have arrived."""
    due = time.monotonic()
    for block in blocks:
        due += len(block.samples) / block.tuning.sample_rate_hz
        if stop.wait(max(0.0, due - time.monotonic())):
            return
        yield block
