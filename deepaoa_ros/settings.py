"""Every setting, declared once. ROS parameters, launch arguments and command-line options are all made from these."""

from __future__ import annotations

import math
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deepaoa_ros.errors import InputError


@dataclass(frozen=True)
class Setting:
    """The default fixes the type; None makes it a number. A default of None, 0 or "" stands for "not given"."""

    name: str
    default: bool | int | float | str | None
    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[str | float, ...] = ()
    adjustable: bool = False  # while the node runs

    @property
    def constraint(self) -> str:
        """What a value must be, in words."""
        if self.limits:
            number = "a whole number" if isinstance(self.default, int) else "a number"
            return f"{number} from {self.limits[0]:g} to {self.limits[1]:g}"
        if self.choices:
            return f"one of {', '.join(map(str, self.choices))}"
        return "true or false" if isinstance(self.default, bool) else "text"

    @property
    def help(self) -> str:
        choices = f" {self.constraint.capitalize()}." if self.choices else ""
        return self.description + choices + (f" By default {self.default}." if self.default else "")

    def parse(self, given: object) -> Any:
        """The value as typed or as read from YAML, in the setting's own type."""
        text = ",".join(map(str, given)) if isinstance(given, (list, tuple, array)) else str(given)
        if isinstance(self.default, bool):
            if text.lower() in ("true", "false"):
                return text.lower() == "true"
        elif isinstance(self.default, str):
            if not self.choices:
                return text
            if text.lower() in (*self.choices, self.default):
                return text.lower()
        elif self.default is None and text.lower() in ("", "none", "nan"):
            return None
        else:
            try:
                number = float(text)
            except ValueError:
                number = math.nan
            kind = int if isinstance(self.default, int) else float
            allowed = self.limits[0] <= number <= self.limits[1] if self.limits else number in self.choices
            if (allowed or number == self.default) and kind(number) == number:
                return kind(number)
        raise InputError(f"{self.name} must be {self.constraint}, not {text!r}.")

    def as_parameter(self, given: object) -> bool | int | float | str:
        """The checked value, in a type that ROS can pass on a command line."""
        value = self.parse(given)
        return "none" if value is None else value


@dataclass(frozen=True)
class Numbers(Setting):
    """One number or several, with commas between, read as a tuple."""

    most: int = 16

    def parse(self, given: object) -> tuple[float, ...]:
        items = given if isinstance(given, (list, tuple, array)) else str(given).strip("[]").replace(",", " ").split()
        numbers = tuple(dict.fromkeys(filter(None, map(super().parse, items))))
        if len(numbers) > self.most:
            raise InputError(f"{self.name} takes at most {self.most} values, not {len(numbers)}.")
        return numbers

    def as_parameter(self, given: object) -> float | str:
        numbers = self.parse(given)
        return numbers[0] if len(numbers) == 1 else ",".join(map(repr, numbers))


def load_yaml(path: Path) -> Any:
    import yaml

    try:
        return yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}.") from None


SOURCE = Setting(
    "source", "kerberos", "Where the samples come from.", choices=("kerberos", "kraken", "heimdall", "file", "sim")
)
INPUT = Setting("input", "", "HOST[:PORT] for source heimdall, a recording for file or replay, a scene for sim.")
FREQUENCY = Numbers(
    "frequency",
    0.0,
    "Centre of the channel, Hz, or of up to 16 with commas between. By default 868e6, or the middle of a given band.",
    (1e5, 1e11),
    adjustable=True,
)
GAINS_DB: tuple[float, ...] = (
    0.0, 0.9, 1.4, 2.7, 3.7, 7.7, 8.7, 12.5, 14.4, 15.7, 16.6, 19.7, 20.7, 22.9, 25.4,
    28.0, 29.7, 32.8, 33.8, 36.4, 37.2, 38.6, 40.2, 42.1, 43.4, 43.9, 44.5, 48.0, 49.6,
)  # fmt: skip
DEFAULT_GAIN_DB = 22.9
GAIN = Setting("gain", None, "Of the tuners, dB. By default 22.9, or Heimdall's own.", None, GAINS_DB, adjustable=True)
SAMPLE_RATE = Setting("sample_rate", 2.048e6, "Of a USB radio, samples a second.", (900_001, 2.4e6))
TUNERS = Setting("tuners", "", "Serial numbers or USB indices, in channel order. By default 1000, 1001 and so on.")
RECHECK = Setting("recheck", 60.0, "Seconds between KrakenSDR's checks on its noise source.", (1, 86_400))
RETUNE = Setting("retune", False, "Whether to retune Heimdall when a channel is outside its band.")
BANDWIDTH = Setting("bandwidth", 0.0, "Width of the channel, Hz. By default 125e3.", (100, 1e8))
ARRAY = Setting(
    "array", "", "The array's shape. By default as recorded, or the paper's line.", choices=("ula", "uca", "custom")
)
SPACING = Setting("spacing", 0.0, "Between neighbours in a line (ula), metres.", (1e-3, 1e3))
RADIUS = Setting("radius", 0.0, "Of a circle (uca), metres.", (1e-3, 1e3))
POSITIONS = Setting("positions", "", "Of a custom array's elements, in metres, x ahead and y left: 'x,y x,y ...'.")
ELEMENTS = Setting("elements", 0, "How many elements a simulated line or circle has. By default 4.", (2, 16))
SEED = Setting("seed", 0, "Of the random numbers, in simulating and in training.", (0, 2**31))
FRAME_ID = Setting("frame_id", "array", "The array's coordinate frame.")
DETECTOR = Setting(
    "detector", "adaptive", "adaptive learns the noise; fixed is the paper's threshold.", choices=("adaptive", "fixed")
)
THRESHOLD = Setting(
    "threshold", 1e-4, "The fixed detector's, on off-diagonal magnitudes; full scale is 1.", (1e-30, 1e30)
)
ESTIMATOR = Setting(
    "estimator",
    "auto",
    "deepaoanet, deepaoanet-cnn, bartlett, capon, music, root-music, ml or a model file; auto picks the best.",
)
CALIBRATION = Setting("calibration", "", "A file from deepaoa calibrate.")
GPS = Setting("gps", "", "The GPS receiver's serial port, as PORT or PORT@BAUD. By default 9600 baud.")
COMPASS = Setting("compass", "", "An NMEA compass's serial port, if it is not the GPS's. By default 4800 baud.")
LORA = Setting("lora", "", "The LoRa modem's serial port. By default 9600 baud, or 115200 for a Reyax.")
MODEM = Setting("modem", "transparent", "The kind of LoRa modem.", choices=("transparent", "reyax"))
SPREADING_FACTOR = Setting("spreading_factor", 7, "Of the beacon's packets, which sets their airtime.", (7, 12))
MODEM_DELAY = Setting("modem_delay", 0.0, "Seconds from a packet's end until the modem passes it on.", (0, 2))
LATITUDE = Setting("latitude", None, "Of a fixed station, degrees north.", (-90, 90))
LONGITUDE = Setting("longitude", None, "Of a fixed station, degrees east.", (-180, 180))
HEADING = Setting("heading_deg", None, "Of the array's or mount's front, clockwise from true north.", (-360, 360))
DECLINATION = Setting("declination_deg", None, "Of magnetic north, east of true, for a compass or IMU.", (-180, 180))
AZIMUTH = Setting("azimuth_deg", None, "The transmitter's true azimuth; none clears it.", (-360, 360), adjustable=True)
OUTPUT = Setting("output", "", "The bag's folder. By default named after the time.")
RECORD_IQ = Setting("iq", False, "Whether to record IQ too, at 15 GB an hour.")
SPLIT = Setting("split_mb", 1000.0, "The size at which a bag goes on to another file.", (0.01, 1e6))
RESERVE = Setting("reserve_mb", 200.0, "Recording stops when the disk has only so much free.", (1, 1e12))
RATE = Setting("rate", 1.0, "How many times faster than it was recorded a bag is played.", (0.01, 100))
LIFETIME = Setting("lifetime", 2.0, "How long a bearing stays drawn, seconds.", (0.1, 3600))
YAGI_SOURCE = Setting("source", "rtlsdr", "The rotating antenna's radio.", choices=("rtlsdr", "soapy", "sim"))
YAGI_INPUT = Setting("input", "", "An RTL-SDR's serial number or index, or a SoapySDR device string like driver=uhd.")
YAGI_FREQUENCY = Numbers("frequency", 0.0, "Centre of the channel, Hz. By default 868e6.", (1e5, 1e11))
YAGI_GAIN = Setting("gain", None, "Of the radio, dB. By default 22.9.", (-20, 120))
YAGI_SAMPLE_RATE = Setting("sample_rate", 2.048e6, "Of the radio, samples a second.", (900_001, 2e7))
YAGI_ESTIMATOR = Setting("estimator", "auto", "pattern, peak or a file from deepaoa yagi train; auto is pattern.")
ROTATOR = Setting("rotator", "roboclaw", "What turns the antenna.", choices=("roboclaw", "rotctld"))
MOTOR = Setting("motor", "", "The RoboClaw's PORT or PORT@BAUD, by default 38400; or rotctld's HOST[:PORT].")
COUNTS = Setting("counts_per_turn", 0.0, "Of the RoboClaw's encoder, for one turn of the antenna.", (36, 1e8))
TURN = Setting("turn_s", 10.0, "Seconds that the RoboClaw takes for a turn.", (1, 600))
DRIFT = Setting("drift_deg", 0.0, "That the encoder gains in a turn, from deepaoa yagi drift.", (-30, 30))
INDEX_MARK = Setting("index_mark", False, "Whether a mark at the mount's front is wired to the second encoder input.")
MEMORY = Setting("memory_s", 86_400.0, "How long a bearing counts towards a position.", (1, 1e7))
PAGE = Setting("page", "", "Serves the live page on PORT, or on HOST:PORT to let other machines see it.")

NAMESPACE = Setting("namespace", "", "Of the nodes and their topics: one for each station.")
GRAPH_SIZE = Setting("graph_size", 0, "How many nodes start together; the launchers set it on each.", (1, 100))

GEOMETRY = (ARRAY, SPACING, RADIUS, POSITIONS)
RADIO = (GAIN, SAMPLE_RATE, TUNERS, RECHECK, RETUNE)
YAGI_RADIO = (YAGI_SOURCE, YAGI_INPUT, YAGI_FREQUENCY, BANDWIDTH, YAGI_GAIN, YAGI_SAMPLE_RATE)
POSE = (GPS, COMPASS, LATITUDE, LONGITUDE, HEADING, DECLINATION)
NODES = {
    "receiver": (SOURCE, INPUT, FREQUENCY, BANDWIDTH, *RADIO, *GEOMETRY, ELEMENTS, SEED, FRAME_ID),
    "detector": (DETECTOR, THRESHOLD),
    "estimator": (ESTIMATOR, CALIBRATION),
    "visualizer": (LIFETIME,),
    "labeler": (*POSE, LORA, MODEM, SPREADING_FACTOR, MODEM_DELAY, AZIMUTH, FREQUENCY, FRAME_ID),
    "recorder": (OUTPUT, RECORD_IQ, SPLIT, RESERVE),
    "player": (INPUT, RATE, FRAME_ID),
    "yagi": (*YAGI_RADIO, ROTATOR, MOTOR, COUNTS, TURN, DRIFT, INDEX_MARK, YAGI_ESTIMATOR, SEED, FRAME_ID),
    "tracker": (FRAME_ID,),
    "locator": (MEMORY,),
    "page": (PAGE,),
    "monitor": (),
}
