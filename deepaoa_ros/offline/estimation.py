"""Bearings from a recording."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from deepaoa_ros.geo.bearings import Measurement
from deepaoa_ros.offline.reader import Progress, Reader
from deepaoa_ros.pipeline import EstimationStage

BATCH_FRAMES = 128


def estimate(
    path: str | Path,
    *,
    estimator: str = "auto",
    calibration: str | Path = "",
    progress: Progress = lambda _: None,
    **reading: Any,
) -> Iterator[Measurement]:
    """Stream a measurement for each frame that holds a signal. `reading` has the fields of `Reader`.

    `progress` is told each further fraction of the input read. Bad input raises InputError; faults that leave the
    rest readable are logged as warnings.
    """
    estimation, threads = EstimationStage(estimator, calibration), ThreadpoolController()
    covariances = (frame for _, frame in Reader(**reading).covariances(Path(path), progress))
    while True:
        with threads.limit(limits=1, user_api="blas"):  # on matrices this small, more threads only burn CPU
            batch = list(islice(covariances, BATCH_FRAMES))
            measurements = estimation.process(batch)
        if not batch:
            return
        yield from measurements
