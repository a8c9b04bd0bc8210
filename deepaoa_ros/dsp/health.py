"""Faults of the receiver that show in its covariances."""

from deepaoa_ros.dsp.frames import Covariance
from deepaoa_ros.kernels.evidence import shortfalls_db

WEAK_DB = 12.0  # tuners at one gain setting differ by a few dB at most
FADE_DB = 6.0  # what reflections can add to that while a signal is on
SETTLING_FRAMES = 8
CLIPPED_SHARE = 0.005
MEMORY_FRAMES = 16


class HealthMonitor:
    """Follows each element's level in silence and in signal. Fading alone can weaken one in a single frame."""

    def __init__(self) -> None:
        self._levels_db: dict[bool, list[float]] = {}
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
        if frame.clipped is not None and max(frame.clipped.tolist()) > CLIPPED_SHARE:
            faults["clipping"] = f"Channel {frame.clipped.argmax()} is overdriven and clips: lower the gain."
        return faults

    def _deficits_db(self, frame: Covariance) -> list[float]:
        """How far each weak element is below the strongest, and 0 for the others."""
        now_db, kind = shortfalls_db(frame.windows), frame.detected
        count = self._counts[kind] = min(self._counts[kind] + 1, MEMORY_FRAMES)
        pairs = zip(self._levels_db.get(kind, now_db), now_db, strict=True)
        self._levels_db[kind] = [before + (now - before) / count for before, now in pairs]
        deficits_db = [0.0] * len(now_db)
        for in_signal, levels_db in self._levels_db.items():
            limit_db = WEAK_DB + FADE_DB * in_signal
            if max(levels_db) > limit_db and self._counts[in_signal] >= SETTLING_FRAMES * in_signal:
                deficits_db = [
                    max(old, new * (new > limit_db)) for old, new in zip(deficits_db, levels_db, strict=True)
                ]
        return deficits_db
