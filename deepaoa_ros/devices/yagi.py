"""A rotating antenna as a whole: a rotator and a radio in, a sweep a turn out."""

import math
import threading
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from typing import Any

from deepaoa_ros.devices.opening import request_of
from deepaoa_ros.devices.roboclaw import RoboClaw
from deepaoa_ros.devices.rotator import Rotator
from deepaoa_ros.devices.rotctld import Rotctld
from deepaoa_ros.devices.simulated_rig import SimulatedAntenna, SimulatedMotor
from deepaoa_ros.devices.single import RtlSdr
from deepaoa_ros.devices.soapy import Soapy
from deepaoa_ros.devices.source import Source
from deepaoa_ros.dsp.frames import Sweep
from deepaoa_ros.dsp.power import PowerMeter
from deepaoa_ros.dsp.turns import Turns
from deepaoa_ros.errors import InputError


class RotatingAntenna:
    """`settings` are the yagi node's."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.source, self.rotator = _make_source(settings), _make_rotator(settings)
        self.source.check(self.source.request)
        self.turns, self._lock = Turns(self.rotator.has_stops), threading.Lock()
        self.meter: PowerMeter | None = None

    def sweeps(self, stop: threading.Event) -> Generator[Sweep, None, None]:
        """Until `stop` is set, which either device's error also does. The motor waits for the radio."""
        with ThreadPoolExecutor(1) as worker, closing(self.rotator.angles(stop)) as angles:
            listening = worker.submit(self._listen, stop)
            listening.add_done_callback(lambda _: stop.set())
            try:
                while not (self.meter or stop.wait(0.05)):
                    pass
                for angle in angles:
                    if (sweep := self._turn(angle)) and (meter := self.meter):
                        channel = {"frequency_hz": meter.frequency_hz, "bandwidth_hz": meter.bandwidth_hz}
                        yield replace(sweep, noise_db=10 * math.log10(meter.noise), **channel)  # type: ignore[arg-type]
            finally:
                stop.set()
        listening.result()

    def _turn(self, angle: tuple[int, float] | None) -> Sweep | None:
        if angle and isinstance(self.source, SimulatedAntenna) and angle[0] != self.source.angles[1][0]:
            self.source.angles = [self.source.angles[1], angle]
        with self._lock:
            # A turn with part of its circle unheard would pass for one in which the transmitter paused.
            if angle is None or self.source.is_down:
                self.turns.abandon()
                return None
            return self.turns.turn(*angle)

    def _listen(self, stop: threading.Event) -> None:
        request = self.source.request
        with closing(self.source.blocks(stop)) as blocks:
            for block in blocks:
                self.meter = self.meter or PowerMeter(block.tuning, request.frequencies_hz[0], request.bandwidth_hz)
                if reading := self.meter.read(block):
                    with self._lock:
                        self.turns.hear(*reading)


def _make_source(settings: Mapping[str, Any]) -> Source:
    if len((request := request_of(settings)).frequencies_hz) > 1:
        raise InputError("The rotating antenna watches one channel, so give one frequency.")
    if settings["source"] == "sim":
        return SimulatedAntenna(request, settings["seed"])
    return (Soapy if settings["source"] == "soapy" else RtlSdr)(request, settings["input"], settings["sample_rate"])


def _make_rotator(settings: Mapping[str, Any]) -> Rotator:
    if settings["rotator"] == "rotctld":
        return Rotctld(settings["motor"])
    if settings["source"] == "sim" and not settings["motor"]:
        return SimulatedMotor(settings["turn_s"])
    return RoboClaw(*(settings[name] for name in ("motor", "counts_per_turn", "turn_s", "drift_deg", "index_mark")))
