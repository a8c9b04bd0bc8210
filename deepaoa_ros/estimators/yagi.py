"""Choosing a Yagi estimator, and the file that holds a trained one."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators import archive
from deepaoa_ros.estimators.pattern import GENERIC, ORDERS, Pattern
from deepaoa_ros.estimators.yagi_paper import KINDS, NUM_FEATURES, PEAK, Regressor

FORMAT_VERSION = 1
type YagiEstimator = Pattern | Regressor
UNTRAINED: dict[str, YagiEstimator] = {"auto": GENERIC, "pattern": GENERIC, "peak": PEAK}


def choose(name: str = "auto") -> YagiEstimator:
    if name.lower() in UNTRAINED:
        return UNTRAINED[name.lower()]
    if not (path := Path(name).expanduser()).is_file():
        raise InputError(
            f"The estimator must be {', '.join(UNTRAINED)} or a file from deepaoa yagi train, not {name!r}."
        )
    with archive.reading(path, "yagi", FORMAT_VERSION) as (content, _):
        return _pattern(content) if content["kind"] == "pattern" else _regressor(content)


def save(estimator: YagiEstimator, path: Path, training: dict[str, Any]) -> None:
    content = {"kind": "pattern", **vars(estimator), "training": training}
    if isinstance(estimator, Pattern):
        content |= {"shape": estimator.shape.view(float).tolist(), "spreads": estimator.spreads.tolist()}
        content.pop("_turned", None)
    else:
        content["arrays"] = [array.tolist() for array in estimator.arrays]
    archive.write(path, "yagi", FORMAT_VERSION, content, {})


def _pattern(content: dict[str, Any]) -> Pattern:
    shape, spreads = (np.array(content[name], float).reshape(len(ORDERS), -1) for name in ("shape", "spreads"))
    sizes = [float(content[name]) for name in ("fading", "least_sigma", "stretch")]
    if not (abs(shape) < 1e3).all() or not all(1e-6 < size < 1e3 for size in [*spreads.ravel(), *sizes]):
        raise ValueError("out of range")
    return Pattern(shape.view(complex).reshape(len(ORDERS)), spreads.reshape(len(ORDERS)), sizes[0], sizes[1], sizes[2])


def _regressor(content: dict[str, Any]) -> Regressor:
    columns, arrays = tuple(map(int, content["columns"])), tuple(np.array(part, float) for part in content["arrays"])
    regressor = Regressor(str(content["name"]), content["kind"], columns, arrays, float(content["sigma"]))
    answer = KINDS[regressor.kind](np.zeros(NUM_FEATURES)[list(columns)], *arrays)
    trees = arrays[1:] * (regressor.kind == "forest")
    are_sound = all((abs(tree[:, 0]) < len(columns)).all() and (abs(tree[:, 2:4]) < len(tree)).all() for tree in trees)
    if not (math.isfinite(answer) and are_sound and min(columns) >= 0 and 0 < regressor.sigma < 7):
        raise ValueError("out of range")
    return regressor
