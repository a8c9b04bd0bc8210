"""Pairing power readings with the antenna's angle, and cutting them into sweeps."""

import math
from collections import deque

import numpy as np

from deepaoa_ros.dsp.frames import Sweep
from deepaoa_ros.geo.angles import wrap

MAX_GAP_NS = 1_000_000_000  # between angles
LEAST_SPAN_DEG = 170.0  # of a leg between end stops
BACKLASH_DEG = 3.0
MAX_READINGS = 200_000


class Turns:
    """Angles are degrees clockwise from the mount's front, and go on past 360. Two threads may feed it, under a lock.

    A sweep ends after a whole circle, or where the antenna turns back.
    """

    def __init__(self, has_stops: bool) -> None:
        self._has_stops, self._sequence = has_stops, 0
        self._angles: list[tuple[int, float]] = []
        self._readings: deque[tuple[int, float]] = deque(maxlen=MAX_READINGS)
        self._farthest_deg = 0.0
        self.north_deg: float | None = None  # if it is known, circles start there

    def hear(self, stamp_ns: int, power_db: float) -> None:
        self._readings.append((stamp_ns, power_db))

    def abandon(self) -> None:
        self._angles = []

    def turn(self, stamp_ns: int, angle_deg: float) -> Sweep | None:
        """The sweep that this angle completes, however few its readings."""
        if self._angles and not 0 < stamp_ns - self._angles[-1][0] < MAX_GAP_NS:
            self.abandon()
        self._angles.append((stamp_ns, angle_deg))
        first_deg, before_deg = self._angles[0][1], self._angles[max(-2, -len(self._angles))][1]
        span_deg = abs(angle_deg - first_deg)
        self._farthest_deg = span_deg if len(self._angles) == 1 else max(self._farthest_deg, span_deg)
        if self._has_stops:
            has_ended, is_whole = span_deg < self._farthest_deg - BACKLASH_DEG, self._farthest_deg > LEAST_SPAN_DEG
        else:
            north_deg = first_deg if self.north_deg is None else self.north_deg
            has_ended = (angle_deg - north_deg) // 360 > (before_deg - north_deg) // 360 or span_deg > 370
            is_whole = span_deg > 340
        if not has_ended:
            return None
        angles, self._angles, self._farthest_deg = self._angles, self._angles[-1:], 0.0
        return self._cut(angles) if is_whole else None

    def _cut(self, angles: list[tuple[int, float]]) -> Sweep:
        start_ns, end_ns = angles[0][0], angles[-1][0]
        held = [(at_ns - start_ns, power_db) for at_ns, power_db in self._readings if start_ns <= at_ns < end_ns]
        self._readings.clear()
        times_ns, power_db = np.reshape(held, (-1, 2)).T
        angles_deg = np.interp(times_ns, [at_ns - start_ns for at_ns, _ in angles], [angle for _, angle in angles])
        self._sequence += 1
        azimuths = wrap(-angles_deg * math.pi / 180)
        return Sweep(azimuths, power_db, times_ns / 1e9, start_ns, self._sequence - 1, end_ns - start_ns)
