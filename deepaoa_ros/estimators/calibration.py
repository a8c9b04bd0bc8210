"""An array's measured response at its site, and the file that holds it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deepaoa_ros.dsp.covariance import whitener
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators import archive
from deepaoa_ros.estimators.coverage import Coverage
from deepaoa_ros.estimators.manifold import Manifold
from deepaoa_ros.geo.angles import GRID

FORMAT_VERSION = 1
TABLES = ("noise", "responses", "misfits", "least_sigmas")
FIGURES = ("stretch", "usual_sigma", "summary")


@dataclass(frozen=True, eq=False)
class Calibration:
    """Each table has a row for each azimuth of GRID."""

    coverage: Coverage
    noise: np.ndarray  # (M, M)
    responses: np.ndarray  # (360, M), once that noise has been whitened
    misfits: np.ndarray  # (360,): the share of a source's power that is expected to lie off its response
    least_sigmas: np.ndarray  # (360,)
    stretch: float = 1.0  # of standard deviations, so that they cover the errors on held-out angles
    usual_sigma: float = 0.0  # of those errors, for estimators that take the response as exact
    summary: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def whitener(self) -> np.ndarray:
        return whitener(self.noise)

    def manifold(self, front_end: FrontEnd) -> Manifold:
        if reason := self.coverage.mismatch(front_end):
            raise InputError(f"The calibration {reason}.")
        nominal = Manifold.nominal(front_end.positions)

        def respond(azimuths: np.ndarray) -> np.ndarray:
            responses = self.at(nominal.fold(azimuths), self.responses)
            return responses * (abs(responses) ** 2).mean(axis=-1, keepdims=True) ** -0.5  # dividing by NaN would warn

        return replace(nominal, respond=respond)

    @staticmethod
    def at(azimuths: np.ndarray, table: np.ndarray) -> np.ndarray:
        rows, shares = np.divmod(np.degrees(azimuths) + 180, 1)  # NaN gives NaN
        rows, shares = np.fmax(rows % len(table), 0).astype(int), shares.reshape(shares.shape + (1,) * (table.ndim - 1))
        return (1 - shares) * table[rows] + shares * table[(rows + 1) % len(table)]

    def to_json(self) -> dict[str, Any]:
        """Complex numbers are real, imaginary pairs."""
        tables = {name: getattr(self, name).view(float).tolist() for name in TABLES}
        return {"coverage": asdict(self.coverage), **tables} | {name: getattr(self, name) for name in FIGURES}

    @classmethod
    def of_json(cls, content: dict[str, Any]) -> Calibration:
        """Raises ValueError for one that makes no sense."""
        coverage = Coverage.of_json(content["coverage"])
        stretch, usual_sigma, summary = (
            float(content["stretch"]),
            float(content["usual_sigma"]),
            dict(content["summary"]),
        )
        noise, responses, misfits, sigmas = tables = [np.array(content[name], float) for name in TABLES]
        size, rows = 2 * len(coverage.shape), len(GRID)
        if [table.shape for table in tables] != [(size // 2, size), (rows, size), (rows,), (rows,)]:
            raise ValueError("wrong shapes")
        if not all((abs(table) < 1e30).all() for table in tables) or not (1 <= stretch < 1e6 and 0 <= usual_sigma < 7):
            raise ValueError("not finite")
        if misfits.min() <= 0 or not responses.any(axis=1).all():
            raise ValueError("no response")
        whitener(noise.view(complex))
        return cls(
            coverage, noise.view(complex), responses.view(complex), misfits, sigmas, stretch, usual_sigma, summary
        )

    def save(self, path: Path) -> None:
        archive.write(path, "calibration", FORMAT_VERSION, self.to_json(), {})

    @classmethod
    def load(cls, path: Path) -> Calibration:
        with archive.reading(path, "calibration", FORMAT_VERSION) as (description, _):
            return cls.of_json(description)
