"""The Yagi paper's estimators at run time, as plain arrays. They work in degrees clockwise, as it does."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from deepaoa_ros.dsp.frames import Sweep
from deepaoa_ros.geo.angles import to_azimuth, to_compass
from deepaoa_ros.geo.bearings import Bearing

WIDTHS = np.arange(3, 46, 2)
WELCH = len(WIDTHS)  # its column. The features up to this one need only NumPy.
NUM_FEATURES = 108
SEGMENT = 256
PEAK_41 = WIDTHS.tolist().index(41)


def resample(sweep: Sweep) -> np.ndarray:
    """dB at each of 360 degrees."""
    return np.interp(np.arange(360), np.degrees(to_compass(sweep.azimuths, 0)), sweep.power_db, period=360)


def quick_features(rotation: np.ndarray) -> np.ndarray:
    """The peak of each moving average, then the second coefficient of Welch's density."""
    sums, centres = np.cumsum(np.tile(rotation - rotation.max(), 3)), 360 + np.arange(360)
    peaks = (sums[centres + WIDTHS[:, None] // 2] - sums[centres - WIDTHS[:, None] // 2 - 1]).argmax(axis=1)
    window = np.hanning(SEGMENT + 1)[:-1]
    spectrum = np.fft.rfft((rotation[:SEGMENT] - rotation[:SEGMENT].mean()) * window)
    return np.append(peaks, 2 * abs(spectrum[2]) ** 2 / (window @ window))


@dataclass(frozen=True, eq=False)
class Regressor:
    """It has no variance output, so its standard deviation is that of its held-out errors."""

    name: str
    kind: str  # one of KINDS
    columns: tuple[int, ...]
    arrays: tuple[np.ndarray, ...] = ()
    sigma: float = math.radians(40)  # for the bare peak, as on real WiFi sweeps

    @property
    def runs_live(self) -> bool:
        return max(self.columns) <= WELCH

    def estimate(self, sweep: Sweep, features: np.ndarray | None = None) -> Bearing:
        features = quick_features(resample(sweep)) if features is None else features
        bearing_deg = KINDS[self.kind](features[list(self.columns)], *self.arrays)
        return Bearing(float(to_azimuth(math.radians(bearing_deg), 0)), self.sigma)


def _forest(row: np.ndarray, weights: np.ndarray, *trees: np.ndarray) -> float:
    """The weighted median of trees whose rows are a feature, a threshold, two children and a value."""
    answers = []
    for tree in trees:
        node = 0
        while (child := int(tree[node, 2 + int(np.float32(row[int(tree[node, 0])]) > tree[node, 1])])) > node:
            node = child
        answers.append(tree[node, 4])
    order = np.argsort(answers)
    return answers[order[np.argmax(weights[order].cumsum() >= weights.sum() / 2)]]


def _kernel(row: np.ndarray, scaling: np.ndarray, centres: np.ndarray, weights: np.ndarray, rest: np.ndarray) -> float:
    gamma, intercept = rest
    return weights @ np.exp(-gamma * (((row - scaling[0]) / scaling[1] - centres) ** 2).sum(axis=1)) + intercept


def _layers(row: np.ndarray, scaling: np.ndarray, *layers: np.ndarray) -> float:
    """Each layer's last row is its bias."""
    row = np.append((row - scaling[0]) / scaling[1], 1) @ layers[0]
    for layer in layers[1:]:
        row = np.append(np.maximum(row, 0), 1) @ layer
    return row[0]


KINDS: dict[str, Callable[..., float]] = {
    "feature": lambda row: row[0],
    "forest": _forest,
    "kernel": _kernel,
    "layers": _layers,
}
PEAK = Regressor("peak", "feature", (PEAK_41,))
