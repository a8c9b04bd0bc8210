"""Scoring several estimators on the same frames."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from deepaoa_ros.estimators.calibrated import Calibrated
from deepaoa_ros.estimators.choice import EstimatorChoice
from deepaoa_ros.learning.calibrating import LEAST_SECTORS, calibrate
from deepaoa_ros.learning.scoring import Scores
from deepaoa_ros.offline.labelled import Labelled

OPTIMISTIC = "optimistic"


def evaluate(data: Labelled, estimators: Sequence[tuple[str, str]]) -> dict[str, Scores]:
    """Each estimator, with its calibration if any. One that has learned from these recordings is named optimistic."""
    scores, runs = {}, set(data.describe()["runs"])
    for name, calibration in dict.fromkeys(estimators):
        choice = EstimatorChoice(name, calibration)
        estimator = choice.make(data.front_end)
        origins = [choice.model and choice.model.training, choice.calibration and choice.calibration.summary]
        learned = [origin["data"] for origin in origins if origin and isinstance(origin.get("data"), dict)]
        title = Path(name).name if choice.model else estimator.name
        if calibration:
            title = f"{title} with {Path(calibration).name}"
        if any(runs.intersection(seen.get("runs", ())) for seen in learned):
            title = f"{title} ({OPTIMISTIC}: learned from these recordings)"
        scores[title] = Scores.of(estimator, data)
    return scores


def cross_validate(data: Labelled, hold_out: str) -> dict[str, Scores]:
    """What calibrating would achieve, if there are enough angles to try: each frame is scored by a fit without it."""
    folds = data.folds(hold_out)
    if any(len(np.unique(data.sectors[~held & data.is_single])) < LEAST_SECTORS for held in folds):
        return {}
    parts = [Scores.of(Calibrated(data.front_end, calibrate(data.take(~held))), data.take(held)) for held in folds]
    title = f"random split ({OPTIMISTIC})" if hold_out == "random" else f"{hold_out} held out"
    return {f"calibrated, {title}": Scores.joined(parts)}
