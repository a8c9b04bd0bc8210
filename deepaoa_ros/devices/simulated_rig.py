"""A motor, an antenna and a radio, all simulated."""

import logging
import threading
import time
from collections.abc import Generator, Iterator
from itertools import count

import numpy as np

from deepaoa_ros.devices.rotator import Rotator
from deepaoa_ros.devices.source import BLOCK_S, Request, Source, in_real_time
from deepaoa_ros.dsp.frames import Block, Tuning
from deepaoa_ros.sim.rig import Rig
from deepaoa_ros.sim.waveforms import complex_normal, phasor

RATE_HZ = 1.024e6
AZIMUTH = np.radians(-60.0)
BURST_S, PERIOD_S = 0.21, 0.29


class SimulatedMotor(Rotator):
    name = "simulated motor"

    def __init__(self, turn_s: float) -> None:
        self._turn_s, self._start = turn_s, time.monotonic()

    def open(self) -> None:
        self._start = time.monotonic()

    def advance(self) -> tuple[int, float]:
        return time.time_ns(), 360 * (time.monotonic() - self._start) / self._turn_s

    def stop(self) -> None:
        """It only turns while it is asked."""

    close = stop


class SimulatedAntenna(Source):
    """A bursty transmitter, heard through an antenna that follows any rotator's angles, real or simulated."""

    def __init__(self, request: Request, seed: int) -> None:
        super().__init__(request)
        self._rng, self._rig, self.azimuth = np.random.default_rng(seed), Rig(), float(AZIMUTH)
        self._paths = self._rig.paths(self._rng, self.azimuth)
        self.angles = [(0, 0.0), (1, 0.0)]  # the rotator's last two

    def check(self, request: Request) -> None:
        """It is tuned beside whatever channel is asked for."""

    def blocks(self, stop: threading.Event) -> Generator[Block, None, None]:
        self.set_state(logging.INFO, "Simulating.")
        size, tuning = round(BLOCK_S * RATE_HZ), Tuning(self.request.frequencies_hz[0] + RATE_HZ / 4, RATE_HZ)
        carrier = phasor(-np.arange(size) / 4)

        def silences() -> Iterator[Block]:
            while True:
                yield Block(0, tuning, 0.003 * complex_normal(self._rng, size))

        for index, block in zip(count(), in_real_time(silences(), stop)):
            stamp_ns, ((before_ns, before_deg), (last_ns, last_deg)) = time.time_ns(), self.angles
            onward = min((stamp_ns - last_ns) / (last_ns - before_ns), 5)
            field = self._rig.field(-np.radians(last_deg + (last_deg - before_deg) * onward), *self._paths)
            fading = 1 + 0.1 * self._rng.standard_normal()
            samples = (
                block.samples + np.complex64(0.2 * field * fading * (index * BLOCK_S % PERIOD_S < BURST_S)) * carrier
            )
            yield Block(stamp_ns - round(BLOCK_S * 5e8), tuning, samples.view(np.float32).reshape(-1, 1, 2))
