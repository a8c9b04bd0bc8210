"""Every setting, declared once. ROS parameters, launch arguments and command-line options are all made from these."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deepaoa_ros.errors import InputError


@dataclass(frozen=True)
class Setting:
    """The default fixes the type. A default of 0 or "" stands for "not given", whatever the range."""

    name: str
    default: bool | int | float | str
    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    @property
    def constraint(self) -> str:
        """What a value must be, in words."""
        if self.limits:
            number = "a whole number" if isinstance(self.default, int) else "a number"
            return f"{number} from {self.limits[0]:g} to {self.limits[1]:g}"
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        return "true or false" if isinstance(self.default, bool) else "text"

    @property
    def help(self) -> str:
        choices = f" One of {', '.join(self.choices)}." if self.choices else ""
        return self.description + choices + (f" By default {self.default}." if self.default else "")

    def parse(self, given: object) -> Any:
        """The value as typed or as read from YAML, in the setting's own type."""
        text = str(given)
        if isinstance(self.default, bool):
            if text.lower() in ("true", "false"):
                return text.lower() == "true"
        elif isinstance(self.default, str):
            if not self.choices:
                return text
            if text.lower() in (*self.choices, self.default):
                return text.lower()
        else:
            try:
                number = float(text)
            except ValueError:
                number = math.nan
            low, high = self.limits or (-math.inf, math.inf)
            if (low <= number <= high or number == self.default) and type(self.default)(number) == number:
                return type(self.default)(number)
        raise InputError(f"{self.name} must be {self.constraint}, not {text!r}.")


def load_yaml(path: Path) -> Any:
    import yaml

    try:
        return yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}.") from None


SOURCE = Setting(
    "source", "kerberos", "Where the samples come from.", choices=("kerberos", "kraken", "heimdall", "file", "sim")
)
INPUT = Setting("input", "", "The SigMF recording for source file, or a scene's YAML file for source sim.")
FREQUENCY = Setting(
    "frequency", 0.0, "Centre of the channel, Hz. By default 868e6, or the middle of a recording.", (1e5, 1e11)
)
BANDWIDTH = Setting("bandwidth", 0.0, "Width of the channel, Hz. By default 125e3.", (100, 1e8))
ARRAY = Setting(
    "array", "", "The array's shape. By default as recorded, or the paper's line.", choices=("ula", "uca", "custom")
)
SPACING = Setting("spacing", 0.0, "Between neighbours in a line (ula), metres.", (1e-3, 1e3))
RADIUS = Setting("radius", 0.0, "Of a circle (uca), metres.", (1e-3, 1e3))
POSITIONS = Setting("positions", "", "Of a custom array's elements, in metres, x ahead and y left: 'x,y x,y ...'.")
ELEMENTS = Setting("elements", 0, "How many elements a simulated line or circle has. By default 4.", (2, 16))
SEED = Setting("seed", 0, "Of the simulator's random numbers.", (0, 2**31))
FRAME_ID = Setting("frame_id", "array", "The array's coordinate frame.")
DETECTOR = Setting(
    "detector", "adaptive", "adaptive learns the noise; fixed is the paper's threshold.", choices=("adaptive", "fixed")
)
THRESHOLD = Setting(
    "threshold", 1e-4, "The fixed detector's, on off-diagonal magnitudes; full scale is 1.", (1e-30, 1e30)
)
ESTIMATOR = Setting(
    "estimator", "auto", "deepaoanet, music or a model file; auto is deepaoanet where it fits, else music."
)
LIFETIME = Setting("lifetime", 2.0, "How long a bearing stays drawn, seconds.", (0.1, 3600))

GRAPH_SIZE = Setting("graph_size", 0, "How many nodes start together; the launchers set it on each.", (1, 100))

GEOMETRY = (ARRAY, SPACING, RADIUS, POSITIONS)
NODES = {
    "receiver": (SOURCE, INPUT, FREQUENCY, BANDWIDTH, *GEOMETRY, ELEMENTS, SEED, FRAME_ID),
    "detector": (DETECTOR, THRESHOLD),
    "estimator": (ESTIMATOR,),
    "visualizer": (LIFETIME,),
    "monitor": (),
}
