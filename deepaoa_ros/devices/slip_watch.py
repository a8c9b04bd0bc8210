"""Deciding, from what frames show, that a radio's channels are no longer in step."""

import time
from collections.abc import Sequence

import numpy as np

from deepaoa_ros.dsp.frames import IqFrame
from deepaoa_ros.dsp.slips import find_slip

QUARANTINE_S = 1.0
MEMORY_S = 600.0


class SlipWatch:
    """A frame that shows a slip is withheld, with the next second's. So many `sightings` on one channel settle it."""

    def __init__(self, sightings: int) -> None:
        self.slipped: int | None = None  # the channel, once it is settled
        self._sightings, self._turn = sightings, 0
        self._seen: list[tuple[float, int]] = []

    def __call__(self, frames: Sequence[IqFrame]) -> bool:
        if self.slipped is not None:
            return False
        # A slip is the same on every frequency, so look at the loudest, and at the others in turn.
        self._turn, now = self._turn + 1, time.monotonic()
        loudest = max(frames, key=lambda frame: np.vdot(frame.samples, frame.samples).real)
        found = {find_slip(frame) for frame in {loudest, frames[self._turn % len(frames)]}}
        self._seen = [(at, channel) for at, channel in self._seen if now - at < MEMORY_S]
        for channel in found:
            if channel is not None:
                self._seen.append((now, channel))
                if sum(channel == other for _, other in self._seen) >= self._sightings:
                    self.slipped = channel
        return not self._seen or now - self._seen[-1][0] > QUARANTINE_S
