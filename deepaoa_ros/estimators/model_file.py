"""A model file: a zip archive of `model.json` and `network.tflite`. Nothing in it is ever run as Python."""

from __future__ import annotations

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deepaoa_ros.dsp.array import SPEED_OF_LIGHT_M_S
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError

FORMAT_VERSION = 1
MAX_BYTES = 256 * 1024**2


@dataclass(frozen=True)
class Model:
    """A network for uniform lines, the arrays it covers, and how it was made."""

    name: str
    num_elements: int
    spacings: tuple[float, float]  # least and greatest, in wavelengths
    training: dict[str, Any]
    network: bytes

    def mismatch(self, front_end: FrontEnd) -> str | None:
        """Why this model can't be used on a front end, or None if it can."""
        array, (low, high) = front_end.array, self.spacings
        if array.spacing_m is None:
            found = "this array is not a uniform line"
        elif len(array) != self.num_elements:
            found = f"this one has {len(array)}"
        elif 0.99 * low <= (spacing := array.spacing_m * front_end.frequency_hz / SPEED_OF_LIGHT_M_S) <= 1.01 * high:
            return None
        else:
            found = f"these are {spacing:.3g} apart"
        return (
            f"The model {self.name} is for a line of {self.num_elements} elements "
            f"{low:g} to {high:g} wavelengths apart, and {found}"
        )

    def save(self, path: Path) -> None:
        description = {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "num_elements": self.num_elements,
            "spacings": self.spacings,
            "training": self.training,
        }
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in ("model.json", json.dumps(description, indent=2)), ("network.tflite", self.network):
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # undated, so repeatable

    @classmethod
    def load(cls, path: Path) -> Model:
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise InputError(f"{path} unpacks to over {MAX_BYTES // 1024**2} MB, the limit for a model.")
                description = json.loads(archive.read("model.json"))
                if description["format_version"] > FORMAT_VERSION:
                    raise InputError(f"{path} was made by a later release of deepaoa_ros: upgrade to use it.")
                low, high = map(float, description["spacings"])
                name, num_elements = str(description["name"]), int(description["num_elements"])
                return cls(name, num_elements, (low, high), description["training"], archive.read("network.tflite"))
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError):
            raise InputError(f"{path} is damaged, or is not a deepaoa_ros model file.") from None
