"""How an estimator's answers compare with the truth."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import permutations

import numpy as np

from deepaoa_ros.estimators.base import Estimator
from deepaoa_ros.estimators.features import MAX_SOURCES
from deepaoa_ros.geo.angles import wrap
from deepaoa_ros.offline.labelled import Labelled

BATCH = 256
NUM_TIMED = 50


@dataclass(frozen=True, eq=False)
class Scores:
    """A row for each true source, against its match, or against the nearest bearing if too few were given."""

    truths: np.ndarray
    errors: np.ndarray
    sigmas: np.ndarray
    snrs_db: np.ndarray
    counts: np.ndarray  # for each frame: true, and found
    penalised: np.ndarray  # for each frame, (B, 2): the terms of the paper's equations 17 and 18
    latencies_s: np.ndarray

    @classmethod
    def of(cls, estimator: Estimator, data: Labelled) -> Scores:
        found = np.full((len(data), len(data.front_end.array) + MAX_SOURCES, 3), np.nan)
        for start in range(0, len(data), BATCH):
            for row, bearings in enumerate(estimator.estimate(data.frames[start : start + BATCH]), start):
                found[row, : len(bearings)] = [(b.azimuth, b.sigma, b.snr_db) for b in bearings]
        latencies_s = []
        for frame in data.frames[:NUM_TIMED]:
            began = time.perf_counter()
            estimator.estimate([frame])
            latencies_s.append(time.perf_counter() - began)
        return cls.of_arrays(data.azimuths, found[..., 0], found[..., 1], found[..., 2], np.array(latencies_s))

    @classmethod
    def of_arrays(
        cls,
        truths: np.ndarray,
        azimuths: np.ndarray,
        sigmas: np.ndarray,
        snrs_db: np.ndarray | float = math.nan,
        latencies_s: np.ndarray | None = None,
    ) -> Scores:
        """True azimuths (B, K), and for those found (B, any), with NaN where there is none."""
        there, rows = np.isfinite(truths), np.arange(len(truths))[:, None]
        counts = np.stack([there.sum(axis=1), np.isfinite(azimuths).sum(axis=1)], axis=1)
        errors = wrap(azimuths[:, None] - truths[..., None])
        costs = np.nan_to_num(abs(errors), nan=10.0) * there[..., None]
        matches, width = costs.argmin(axis=2), int(np.flatnonzero(np.isfinite(azimuths).any(axis=0)).max(initial=0)) + 1
        for count in set(counts[counts[:, 0] <= counts[:, 1], 0].tolist()) - {1}:
            ways = np.array(list(permutations(range(width), count)))
            chosen = (counts[:, 0] == count) & (counts[:, 1] >= count)
            matches[chosen, :count] = ways[costs[chosen][:, np.arange(count), ways].sum(axis=2).argmin(axis=1)]
        matched = np.take_along_axis(errors, matches[..., None], 2)[..., 0]
        # With one source the paper scores the mean of its two answers, so one that is split in two pays for it.
        mean = np.nansum(errors[:, 0, :2], axis=1) / np.clip(counts[:, 1], 1, 2)
        terms = np.where(counts[:, :1] == 1, mean[:, None], matched) * there
        return cls(
            truths[there],
            matched[there],
            sigmas[rows, matches][there],
            np.broadcast_to(snrs_db, azimuths.shape)[rows, matches][there],
            counts,
            np.stack([np.nansum(terms**2, axis=1), np.nansum(abs(terms), axis=1)], axis=1),
            np.empty(0) if latencies_s is None else latencies_s,
        )

    @classmethod
    def joined(cls, parts: Sequence[Scores]) -> Scores:
        return cls(*(np.concatenate([getattr(part, item.name) for part in parts]) for item in fields(cls)))

    @property
    def mean_error(self) -> float:
        return float(abs(self.errors).mean())

    def summary(self) -> dict[str, float]:
        square, absolute = self.penalised.mean(axis=0)
        figures = {
            "mean_error_deg": math.degrees(self.mean_error),
            "median_error_deg": np.degrees(np.median(abs(self.errors))),
            "paper_rmse_deg": math.degrees(math.sqrt(square)),
            "paper_mae_deg": math.degrees(absolute),
            "count_right_percent": 100 * np.mean(self.counts[:, 0] == self.counts[:, 1]),
            "within_2_sigma_percent": 100 * np.mean(abs(self.errors) <= 2 * self.sigmas),
            "median_sigma_deg": np.degrees(np.median(self.sigmas)),
        }
        return {name: round(float(value), 2) for name, value in figures.items()}
