"""A simulated directional antenna: its pattern, and what it hears of one transmitter as it turns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from deepaoa_ros.dsp.frames import Sweep
from deepaoa_ros.geo.angles import wrap
from deepaoa_ros.sim.waveforms import complex_normal

NUM_REFLECTIONS = 3
FADING_DB = 1.5  # from reading to reading
FLOOR_DB = -35.0  # under the direct path


@dataclass(frozen=True)
class Rig:
    offset_deg: float = 7.0  # of the main lobe from where the encoder says that the antenna points
    back_lobe_db: float = -12.0
    reflections_db: tuple[float, float] = (-20.0, -10.0)  # together, under the direct path
    drift_deg: float = 0.0  # that the encoder gains clockwise in a turn
    duty: float = 0.7  # the share of the time that the transmitter is on

    def gain(self, off_axis: np.ndarray) -> np.ndarray:
        """The complex field pattern: a main lobe wider on one side, two unequal side lobes, and a back lobe."""
        angle_deg = np.degrees(wrap(off_axis - np.radians(self.offset_deg)))

        def lobe(centre_deg: float, width_deg: float | np.ndarray, level_db: float) -> np.ndarray:
            return 10 ** (level_db / 20) * np.exp(
                -0.5 * (((angle_deg - centre_deg + 180) % 360 - 180) / width_deg) ** 2
            )

        main = lobe(0, np.where(angle_deg > 0, 34, 24), 0)
        return main - lobe(88, 14, -10) - lobe(-72, 12, -14) + 1j * lobe(172, 26, self.back_lobe_db)

    def paths(self, rng: np.random.Generator, azimuth: float) -> tuple[np.ndarray, np.ndarray]:
        """The azimuths and complex gains of the direct path and its reflections, at one place."""
        gains = complex_normal(rng, NUM_REFLECTIONS)
        gains *= 10 ** (rng.uniform(*self.reflections_db) / 20) / np.linalg.norm(gains)
        return np.append(azimuth, rng.uniform(-np.pi, np.pi, NUM_REFLECTIONS)), np.concatenate([[1], gains])

    def field(self, pointing: np.ndarray, azimuths: np.ndarray, gains: np.ndarray) -> np.ndarray:
        return self.gain(azimuths - pointing[..., None]) @ gains

    def run(self, rng: np.random.Generator, azimuth: float, num_turns: int, readings: int = 2200) -> Iterator[Sweep]:
        """Clockwise turns with a fixed transmitter. The encoder is right at the start."""
        azimuths, gains = self.paths(rng, azimuth)
        for turn in range(num_turns):
            is_on = (rng.random(24) < self.duty).repeat(-(-readings // 24))[:readings]
            turns = turn + np.sort(rng.random(readings))[np.roll(is_on, rng.integers(readings))]
            wander = np.exp(0.3j * rng.standard_normal(len(gains)))
            field = self.field(-2 * np.pi * turns * (1 - self.drift_deg / 360), azimuths, gains * wander)
            power_db = 10 * np.log10(abs(field) ** 2 + 10 ** (FLOOR_DB / 10)) + FADING_DB * rng.standard_normal(
                len(turns)
            )
            yield Sweep(wrap(-2 * np.pi * turns), power_db - 50, sequence=turn)
