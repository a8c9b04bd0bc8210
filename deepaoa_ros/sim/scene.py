"""A scene: what transmits, from where, and the receiver that hears it. Its YAML file has the same field names."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deepaoa_ros.dsp.frames import PAPER_BANDWIDTH_HZ
from deepaoa_ros.errors import InputError
from deepaoa_ros.geo.angles import wrap
from deepaoa_ros.settings import load_yaml

SIGNALS = ("lora", "fm", "carrier", "noise")


def within(default: float, low: float, high: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Checked:
    """Refuses a field that is outside its range."""

    def __post_init__(self) -> None:
        for item in fields(self):
            if "range" in item.metadata:
                (low, high), value = item.metadata["range"], getattr(self, item.name)
                if not low <= value <= high:
                    raise InputError(f"{item.name} must be from {low:g} to {high:g}, not {value:g}.")


@dataclass(frozen=True)
class Reflection(Checked):
    """A coherent echo, relative to the direct path at the array's origin."""

    azimuth_deg: float = within(0.0, -360, 360)
    gain_db: float = within(-10.0, -100, 20)
    phase_deg: float = within(0.0, -360, 360)


@dataclass(frozen=True)
class Transmitter(Checked):
    azimuth_deg: float = within(0.0, -360, 360)
    signal: str = "lora"
    snr_db: float = within(20.0, -60, 100)  # at each element, against the noise in 125 kHz
    offset_hz: float = within(0.0, -1e8, 1e8)  # from the scene's frequency
    bandwidth_hz: float = within(PAPER_BANDWIDTH_HZ, 100, 1e8)
    spreading_factor: int = within(7, 7, 12)
    start_s: float = within(0.0, 0, 1e6)
    burst_s: float = within(math.inf, 1e-4, math.inf)
    period_s: float = within(math.inf, 1e-3, math.inf)
    turn_deg_s: float = within(0.0, -360, 360)  # a steady walk around the array
    swing_deg: float = within(0.0, 0, 180)  # a walk to and fro, this far each side
    swing_period_s: float = within(60.0, 0.1, 1e6)
    reflections: tuple[Reflection, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.signal not in SIGNALS:
            raise InputError(f"The signal must be one of {', '.join(SIGNALS)}, not {self.signal!r}.")

    def azimuth(self, time_s: ArrayLike) -> np.ndarray:
        time_s = np.asarray(time_s)
        swing_deg = self.swing_deg * np.sin(2 * np.pi * time_s / self.swing_period_s)
        return wrap(np.radians(self.azimuth_deg + self.turn_deg_s * time_s + swing_deg))

    def bursts(self, begin_s: float, end_s: float) -> Iterator[tuple[float, float]]:
        """The start and end of each burst that overlaps a span of time."""
        index = max(0, math.floor((begin_s - self.start_s) / self.period_s))
        while (start_s := self.start_s + (index and index * self.period_s)) < end_s:
            if (stop_s := start_s + min(self.burst_s, self.period_s)) > begin_s:
                yield start_s, stop_s
            index += 1


@dataclass(frozen=True)
class Receiver(Checked):
    """The defaults are a well-built array on a cheap radio."""

    sample_rate_hz: float = within(2.048e6, 1e4, 1e8)
    tuning_offset_hz: float = within(0.0, -1e8, 1e8)  # of the band's centre, from the scene's frequency
    noise_dbfs: float = within(-33.0, -120, 0)  # across the whole band
    noise_spread_db: float = within(0.5, 0, 20)
    noise_correlation: float = within(0.1, 0, 0.5)
    dc_dbfs: float = within(-35.0, -200, 0)
    gain_error_db: float = within(0.05, 0, 20)
    phase_error_deg: float = within(0.3, 0, 180)
    coupling: float = within(0.003, 0, 0.5)
    gains_db: tuple[float, ...] = ()  # of the first channels, on signal and noise alike


@dataclass(frozen=True)
class Scene:
    transmitters: tuple[Transmitter, ...] = ()
    receiver: Receiver = Receiver()

    def truth(self, begin_s: float, end_s: float) -> Iterator[tuple[Transmitter, float]]:
        """Each transmitter that is on during a span, and its azimuth in the middle of it."""
        for transmitter in self.transmitters:
            if any(transmitter.bursts(begin_s, end_s)):
                yield transmitter, float(transmitter.azimuth((begin_s + end_s) / 2))

    @classmethod
    def load(cls, path: Path) -> Scene:
        content = load_yaml(path)
        if not isinstance(content, dict) or not content.keys() <= {"transmitters", "receiver"}:
            raise InputError(f"{path} is not a scene, which has only the keys transmitters and receiver.")
        transmitters = content.get("transmitters") or []
        if not isinstance(transmitters, list):
            raise InputError(f"In {path}, transmitters must be a list.")
        return cls(
            tuple(_build(Transmitter, item) for item in transmitters), _build(Receiver, content.get("receiver", {}))
        )


def _build[Part: Checked](kind: type[Part], content: Any) -> Part:
    defaults: dict[str, Any] = {item.name: item.default for item in fields(kind)}
    if not isinstance(content, dict) or not content.keys() <= defaults.keys():
        raise InputError(f"A {kind.__name__.lower()} takes the keys {', '.join(defaults)}, not {content!r}.")
    values: dict[str, Any] = {}
    for name, value in content.items():
        try:
            if name == "reflections":
                values[name] = tuple(_build(Reflection, item) for item in value)
            else:
                values[name] = tuple(map(float, value)) if name == "gains_db" else type(defaults[name])(value)
        except InputError:
            raise
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{name} can't be {value!r}.") from None
    return kind(**values)


# A LoRa beacon that walks to and fro on the left, and an FM transmitter on the right that sometimes talks over it.
# The band's centre is to one side, as a real radio's is.
DEMO = Scene(
    (
        Transmitter(25.0, "lora", spreading_factor=9, burst_s=1.2, period_s=1.5, swing_deg=20.0, swing_period_s=40.0),
        Transmitter(-35.0, "fm", snr_db=18.0, bandwidth_hz=25e3, start_s=4.0, burst_s=3.0, period_s=8.0),
    ),
    Receiver(sample_rate_hz=1.024e6, tuning_offset_hz=250e3),
)
# A beacon that walks round the same array in half a minute, sending SF7 packets.
WALK = Scene((Transmitter(-90.0, "lora", start_s=0.3, burst_s=0.1, period_s=0.3, turn_deg_s=12.0),), DEMO.receiver)
SCENES = {"": DEMO, "demo": DEMO, "walk": WALK}
