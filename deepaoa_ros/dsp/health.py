"""Faults of the receiver that show in its covariances."""

import numpy as np

from deepaoa_ros.dsp.covariance import loaded, powers
from deepaoa_ros.dsp.frames import Covariance

WEAK_DB = 12.0  # tuners at one gain setting differ by a few dB at most
FADE_DB = 6.0  # what reflections can add to that while a signal is on
SETTLING_FRAMES = 8
CLIPPED_SHARE = 0.005
MEMORY_FRAMES = 16


def is_unbalanced(levels: np.ndarray) -> np.ndarray:
    """Whether some element's level, (..., M), is so far below another's that the hardware is at fault."""
    return levels.min(axis=-1) * 10 ** (WEAK_DB / 10) < levels.max(axis=-1)


class HealthMonitor:
    """Follows each element's level in silence and in signal. Fading alone can weaken one in a single frame."""

    def __init__(self) -> None:
        self._levels_db: dict[bool, np.ndarray] = {}
        self._counts = {False: 0, True: 0}

    def check(self, frame: Covariance) -> dict[str, str]:
        """Each fault now present: a name that stays the same, and a sentence with the cause and the remedy."""
        faults = {}
        for channel, deficit_db in enumerate(self._deficits_db(frame)):
            if deficit_db:
                faults[f"weak {channel}"] = (
                    f"Channel {channel} is {deficit_db:.0f} dB weaker than the strongest, so uncalibrated bearings "
                    "can't be trusted: check its antenna, cable and gain."
                )
        if frame.clipped is not None and frame.clipped.max() > CLIPPED_SHARE:
            faults["clipping"] = f"Channel {frame.clipped.argmax()} is overdriven and clips: lower the gain."
        return faults

    def _deficits_db(self, frame: Covariance) -> np.ndarray:
        """How far each weak element is below the strongest, and 0 for the others."""
        levels = powers(loaded(frame.windows.sum(axis=0)))
        now_db, kind = 10 * np.log10(levels.max() / levels), frame.detected
        self._counts[kind] = min(self._counts[kind] + 1, MEMORY_FRAMES)
        before_db = self._levels_db.get(kind, now_db)
        self._levels_db[kind] = before_db + (now_db - before_db) / self._counts[kind]
        deficits_db = np.zeros(len(levels))
        for in_signal, level_db in self._levels_db.items():
            if self._counts[in_signal] >= SETTLING_FRAMES * in_signal:
                deficits_db = np.maximum(deficits_db, level_db * (level_db > WEAK_DB + FADE_DB * in_signal))
        return deficits_db
