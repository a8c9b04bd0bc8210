"""A model file: `model.json`, the network for LiteRT, and its weights for further training."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.estimators import archive
from deepaoa_ros.estimators.coverage import Coverage

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Model:
    """A network, the arrays it covers, and how it was made."""

    name: str
    coverage: Coverage
    network: bytes
    weights: bytes = b""  # float16, in Keras's order
    training: dict[str, Any] = field(default_factory=dict)

    def mismatch(self, front_end: FrontEnd) -> str | None:
        """Why this model can't be used on a front end, or None if it can."""
        reason = self.coverage.mismatch(front_end)
        return reason and f"The model {self.name} {reason}"

    def save(self, path: Path) -> None:
        description = {"name": self.name, "coverage": asdict(self.coverage), "training": self.training}
        parts = {"network.tflite": self.network, "weights.f16": self.weights}
        archive.write(path, "model", FORMAT_VERSION, description, parts)

    @classmethod
    def load(cls, path: Path) -> Model:
        with archive.reading(path, "model", FORMAT_VERSION) as (description, parts):
            return cls(
                str(description["name"]),
                Coverage.of_json(description["coverage"]),
                parts["network.tflite"],
                parts["weights.f16"],
                dict(description["training"]),
            )
