"""A model file: `model.json`, the network for LiteRT, and its weights for further training."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators import archive
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.coverage import Coverage

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Model:
    """A network, the arrays it covers, and how it was made."""

    name: str
    coverage: Coverage
    network: bytes
    weights: bytes = b""  # float16, in Keras's order
    training: dict[str, Any] = field(default_factory=dict)  # its data, and its held-out scores
    calibration: Calibration | None = None  # of the site that it was trained for
    sigmas: tuple[float, ...] = ()  # for one source and for two; only the paper's networks have these

    def mismatch(self, front_end: FrontEnd) -> str | None:
        """Why this model can't be used on a front end, or None if it can."""
        reason = self.coverage.mismatch(front_end)
        return reason and f"The model {self.name} {reason}"

    def check(self, front_end: FrontEnd) -> None:
        if reason := self.mismatch(front_end):
            raise InputError(f"{reason}.")

    def save(self, path: Path) -> None:
        description: dict[str, Any] = {"name": self.name, "coverage": asdict(self.coverage), "training": self.training}
        description |= {"sigmas": self.sigmas, "calibration": self.calibration and self.calibration.to_json()}
        parts = {"network.tflite": self.network, "weights.f16": self.weights}
        archive.write(path, "model", FORMAT_VERSION, description, parts)

    @classmethod
    def load(cls, path: Path) -> Model:
        with archive.reading(path, "model", FORMAT_VERSION) as (description, parts):
            calibration, sigmas = description.get("calibration"), tuple(map(float, description.get("sigmas", ())))
            if sigmas and not (len(sigmas) == 2 and all(0 < sigma < 7 for sigma in sigmas)):
                raise ValueError("no such deviations")
            return cls(
                str(description["name"]),
                Coverage.of_json(description["coverage"]),
                parts["network.tflite"],
                parts["weights.f16"],
                dict(description["training"]),
                Calibration.of_json(calibration) if calibration else None,
                sigmas,
            )
