"""KerberosSDR and KrakenSDR over USB: synchronised on their noise source, and again whenever that is lost."""

import logging
import threading
import time
from collections.abc import Generator, Iterator

import numpy as np

from deepaoa_ros.devices.slip_watch import SlipWatch
from deepaoa_ros.devices.source import Request, Source
from deepaoa_ros.devices.terminal import enter_key
from deepaoa_ros.devices.tuners import Overflow, Tuners
from deepaoa_ros.devices.tuning import choose_centre, covers
from deepaoa_ros.devices.usb import RadioFault, find_tuners
from deepaoa_ros.dsp.channel_filter import to_complex
from deepaoa_ros.dsp.frames import Block, Correction, Tuning
from deepaoa_ros.dsp.synchronise import NUM_SAMPLES, Alignment, Disturbed, Unheard, align
from deepaoa_ros.settings import DEFAULT_GAIN_DB, GAINS_DB

RETRY_S = 1.0
GAIN_STEP_DB = 7.0
MAX_CLIPPED_SHARE = 1e-3
DRIFT_DEG = 5.0  # between one synchronisation and the next, worth a warning
SIGNAL = "then press Enter or call the receiver/proceed service"


class Interrupted(Exception):
    pass


class CoherentRadio(Source):
    """`automatic` is KrakenSDR, whose switches cut the antennas off. On KerberosSDR a person has to."""

    def __init__(
        self, request: Request, num_tuners: int, automatic: bool, chosen: str, rate_hz: float, recheck_s: float
    ) -> None:
        super().__init__(request)
        self.num_elements = self._num_tuners = num_tuners
        self._automatic, self._chosen, self._rate_hz, self._recheck_s = automatic, chosen, rate_hz, recheck_s
        self._watch: SlipWatch = SlipWatch(1)
        self._waiting = self._asked_to_synchronise = False
        self.check(request)
        find_tuners(num_tuners, chosen)  # a radio that is missing from the start is an error, not something to wait for

    def check(self, request: Request) -> None:
        choose_centre(request, self._rate_hz)

    def proceed(self) -> None:
        if not self._waiting:
            super().proceed()
        self._waiting = False

    def synchronise(self) -> None:
        self._asked_to_synchronise = True

    def blocks(self, stop: threading.Event) -> Generator[Block, None, None]:
        has_opened = False
        while not stop.is_set():
            self.request = self.wanted
            centre_hz = choose_centre(self.request, self._rate_hz)
            try:
                indices = find_tuners(self._num_tuners, self._chosen)
                with Tuners(indices, self._rate_hz, centre_hz, self._gain_db) as tuners:
                    has_opened = True
                    yield from self._receive(tuners, stop)
            except RadioFault as fault:
                if not has_opened:
                    raise
                self.note_fault("faults", str(fault))
                self.set_state(logging.ERROR, "There are no bearings until the radio is back.")
                stop.wait(RETRY_S)
            except Interrupted:
                return

    @property
    def _gain_db(self) -> float:
        return DEFAULT_GAIN_DB if self.request.gain_db is None else self.request.gain_db

    def _receive(self, tuners: Tuners, stop: threading.Event) -> Iterator[Block]:
        """Until stopped, or until the channels wanted are outside the band."""
        correction: Correction | None = None
        recheck_at, gap = 0.0, True
        while not stop.is_set():
            if (wanted := self.wanted) != self.request:
                if wanted.frequencies_hz != self.request.frequencies_hz and not covers(
                    tuners.centre_hz, wanted, tuners.rate_hz
                ):
                    return
                old_gain_db, self.request = self._gain_db, wanted
                if self._gain_db != old_gain_db:
                    tuners.set_gain(self._gain_db)
                    correction, gap = None if self._automatic else correction, True
            if self._watch.slipped is not None:
                self.note_fault("slips", f"Channel {self._watch.slipped} slipped out of step: its tuner lost samples.")
                correction = None
            if not correction or self._asked_to_synchronise or (self._automatic and time.monotonic() > recheck_at):
                correction = self._synchronise(tuners, correction, stop)
                recheck_at, gap = time.monotonic() + self._recheck_s, True
                continue
            try:
                stamp_ns, samples = tuners.read(self._block_size(tuners.rate_hz))
            except Overflow:
                self.note_overflow()
                tuners.skip_to_now()
                gap = True
                continue
            yield Block(stamp_ns, Tuning(tuners.centre_hz, tuners.rate_hz, self._gain_db), samples, gap, correction)
            gap = False

    def _synchronise(self, tuners: Tuners, before: Correction | None, stop: threading.Event) -> Correction:
        alignment = None
        while alignment is None:
            if not self._automatic:
                self._ask(f"To synchronise, unscrew all the antennas, {SIGNAL}.", tuners, stop)
            self.set_state(logging.INFO, "Synchronising.")
            try:
                alignment = self._measure(tuners)
            except (Disturbed, Overflow, Unheard) as problem:
                self.note_fault("faults", f"The radio can't be synchronised: {self._explain(problem)}.")
                self.set_state(logging.ERROR, "There are no bearings until it is.")
                if stop.wait(RETRY_S):
                    raise Interrupted from None
        tuners.shift(alignment.lags)
        if before and (
            alignment.lags.any() or abs(np.angle(alignment.correction.gains / before.gains, True)).max() > DRIFT_DEG
        ):
            self.note_fault(
                "slips", "The channels had drifted or slipped since the last check, so doubt those bearings."
            )
        if not self._automatic:
            self._ask(f"Synchronised. Screw the antennas back on, {SIGNAL}.", tuners, stop)
        tuners.skip_to_now()
        # A false alarm costs KrakenSDR half a second, and KerberosSDR's owner a walk to the mast.
        self._watch, self._asked_to_synchronise = SlipWatch(1 if self._automatic else 3), False
        self.counters["synchronisations"] += 1
        self.set_state(logging.INFO, "Receiving.")
        return alignment.correction

    def _measure(self, tuners: Tuners) -> Alignment:
        """At the gain in use if that will do, since a tuner's phase may change with its gain."""
        gain_db, tried = self._gain_db, set()
        tuners.set_noise_source(True)
        try:
            while True:
                tried.add(gain_db)
                raw = tuners.read(NUM_SAMPLES)[1]
                clipped = np.mean((raw == 0) | (raw == 255)) > MAX_CLIPPED_SHARE
                target_db = gain_db + (-GAIN_STEP_DB if clipped else GAIN_STEP_DB)
                gain_db = min(GAINS_DB, key=lambda valid_db: abs(valid_db - target_db))
                try:
                    if not clipped or gain_db in tried:
                        return align(to_complex(raw.swapaxes(0, 1)))
                except Unheard:
                    if gain_db in tried:
                        raise
                tuners.set_gain(gain_db)
        finally:
            tuners.set_noise_source(False)
            tuners.set_gain(self._gain_db)

    def _explain(self, problem: Exception) -> str:
        if isinstance(problem, Unheard):
            return f"channel {problem} doesn't hear the noise source, so check the power supply and the tuners chosen"
        if isinstance(problem, Overflow):
            return "this computer is overloaded"
        return "a strong signal leaks in" if self._automatic else "it still receives signals, so are the antennas off"

    def _ask(self, sentence: str, tuners: Tuners, stop: threading.Event) -> None:
        with enter_key() as pressed:
            self._waiting = True
            self.set_state(logging.WARNING, sentence)
            try:
                while self._waiting and not pressed():
                    if stop.is_set():
                        raise Interrupted
                    tuners.skip_to_now()
                    tuners.read(1)  # which notices an unplug
            finally:
                self._waiting = False
