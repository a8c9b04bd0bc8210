"""Training any Yagi method, and scoring it on turns that it hasn't seen."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.pattern import GENERIC, Pattern
from deepaoa_ros.estimators.yagi import YagiEstimator
from deepaoa_ros.estimators.yagi_paper import PEAK
from deepaoa_ros.geo.angles import to_compass
from deepaoa_ros.learning import yagi_paper
from deepaoa_ros.learning.scoring import Scores
from deepaoa_ros.learning.yagi_training import LEAST_TURNS, fit_pattern
from deepaoa_ros.offline.sweeps import Turns


class Trials:
    """Labelled turns, whose features are worked out once for all the methods."""

    def __init__(self, turns: Turns, seed: int = 0) -> None:
        if len(turns.sweeps) < 2 * LEAST_TURNS:
            raise InputError(f"This takes at least {2 * LEAST_TURNS} labelled turns, not {len(turns.sweeps)}.")
        self._turns, self._seed = turns, seed

    def halves(self, whole_runs: bool) -> list[np.ndarray]:
        """Masks of the turns to hold out. Without whole runs it is the paper's random 50/50 split."""
        groups = self._turns.runs if whole_runs else np.arange(len(self._turns.sweeps))
        names, groups = np.unique(groups, return_inverse=True)
        held = np.random.default_rng(self._seed).permutation(len(names))[groups] % 2 == 0
        if min(held.sum(), (~held).sum()) < LEAST_TURNS:
            raise InputError(f"Scoring takes two or more bearings with {LEAST_TURNS} turns each: record another.")
        return [held, ~held]

    def train(self, method: str) -> tuple[YagiEstimator, Scores]:
        """On all the turns, with the scores that the method gets on runs held out."""
        scores, estimator = self.score(method, self.halves(True)), self._fit(method, np.arange(len(self._turns.sweeps)))
        if isinstance(estimator, Pattern):
            return estimator, scores
        sigma = max(float(np.sqrt(np.mean(scores.errors**2))), 1e-3)
        return replace(estimator, sigma=sigma), replace(scores, sigmas=np.full(len(scores.errors), sigma))

    def score(self, method: str, folds: list[np.ndarray]) -> Scores:
        parts, sweeps = [], self._turns.sweeps
        for held in folds:
            estimator, rows = self._fit(method, np.flatnonzero(~held)), np.flatnonzero(held).tolist()
            if isinstance(estimator, Pattern):
                found = [estimator.estimate(sweeps[row]) for row in rows]
            else:
                found = [estimator.estimate(sweeps[row], self._features(method)[row]) for row in rows]
            azimuths, sigmas = np.transpose([(b.azimuth, b.sigma) for b in found])[..., None]
            parts.append(Scores.of_arrays(self._turns.azimuths[rows, None], azimuths, sigmas))
        return Scores.joined(parts)

    def _fit(self, method: str, rows: np.ndarray) -> YagiEstimator:
        if method in ("untrained", "peak"):
            return PEAK if method == "peak" else GENERIC
        azimuths = self._turns.azimuths[rows]
        if method == "pattern":
            return fit_pattern([self._turns.sweeps[row] for row in rows], azimuths)
        return yagi_paper.fit(method, self._features(method)[rows], np.degrees(to_compass(azimuths, 0)), self._seed)

    def _features(self, method: str) -> np.ndarray:
        return self._quick if method in ("peak", *yagi_paper.COLUMNS) else self._all

    @cached_property
    def _quick(self) -> np.ndarray:
        return yagi_paper.features(self._turns.sweeps, quick=True)

    @cached_property
    def _all(self) -> np.ndarray:
        return yagi_paper.features(self._turns.sweeps)
