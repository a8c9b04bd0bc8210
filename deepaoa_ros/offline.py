"""Bearings from a recording, through the stages that the live nodes run."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from deepaoa_ros.dsp.array import PAPER_FREQUENCY_HZ, ArrayOptions
from deepaoa_ros.dsp.channelizer import Channelizer
from deepaoa_ros.dsp.detection import PAPER_THRESHOLD
from deepaoa_ros.dsp.frames import PAPER_BANDWIDTH_HZ, Block, Covariance, FrontEnd, IqFrame
from deepaoa_ros.errors import InputError
from deepaoa_ros.pipeline import DetectionStage, EstimationStage, Measurement, filter_blocks
from deepaoa_ros.recordings import tables
from deepaoa_ros.recordings.samples import holds_samples, open_recording

TABLE_SAMPLES = 4096
BATCH_FRAMES = 64
BLOCK_SAMPLES = 2**19

Progress = Callable[[float], object]
log = logging.getLogger(__name__)


def estimate(
    path: str | Path,
    *,
    array: ArrayOptions | None = None,
    frequency_hz: float | Sequence[float] = (),
    bandwidth_hz: float | None = None,
    estimator: str = "auto",
    detector: str = "adaptive",
    threshold: float = PAPER_THRESHOLD,
    table_samples: float = TABLE_SAMPLES,
    progress: Progress = lambda _: None,
) -> Iterator[Measurement]:
    """Stream a measurement for each frame that holds a signal, from SigMF, a covariance table or a folder of tables.

    `progress` is told each further fraction of the input read. Bad input raises InputError; faults that leave the
    rest readable are logged as warnings.
    """
    path, array = Path(path), array or ArrayOptions()
    detection, estimation = DetectionStage(detector, threshold), EstimationStage(estimator)
    frames: Iterator[IqFrame | Covariance]
    frequencies_hz = list(dict.fromkeys(np.ravel(frequency_hz).tolist()))
    if holds_samples(path):
        frames = _iq_frames(path, array, frequencies_hz, bandwidth_hz, progress)
    elif len(frequencies_hz) > 1:
        raise InputError("A covariance table holds one channel, so give one frequency.")
    else:
        channel = (*frequencies_hz, PAPER_FREQUENCY_HZ)[0], bandwidth_hz or PAPER_BANDWIDTH_HZ
        frames = _table_frames(path, array, *channel, table_samples, progress)

    covariances = filter(None, map(detection.process, frames))
    threads = ThreadpoolController()
    while True:
        with threads.limit(limits=1, user_api="blas"):  # on matrices this small, more threads only burn CPU
            batch = list(islice(covariances, BATCH_FRAMES))
            measurements = estimation.process(batch)
        if not batch:
            break
        yield from measurements

    if detection.num_frames == detection.num_damaged:
        problem = "NaNs or infinities in every frame" if detection.num_damaged else "not even one whole, sound frame"
        raise InputError(f"{path} has {problem}.")
    if detection.num_damaged:
        log.warning(
            "Skipped %d damaged of the %d frames in %s: they hold NaNs or infinities.",
            *(detection.num_damaged, detection.num_frames, path),
        )
    if not detection.num_detected:
        log.info("No signal was detected in the %d frames of %s.", detection.num_frames, path)


def _iq_frames(
    path: Path, array: ArrayOptions, frequencies_hz: list[float], bandwidth_hz: float | None, progress: Progress
) -> Iterator[IqFrame]:
    recording = open_recording(path, next(iter(frequencies_hz), None))

    def blocks() -> Iterator[Block]:
        for block in recording.blocks(BLOCK_SAMPLES):
            yield block
            progress(len(block.samples) / recording.num_samples)

    channelizer = Channelizer(array, frequencies_hz, bandwidth_hz, recorded_array=recording.array, source="file")
    return filter_blocks(blocks(), channelizer)


def _table_frames(
    path: Path, array: ArrayOptions, frequency_hz: float, bandwidth_hz: float, samples: float, progress: Progress
) -> Iterator[Covariance]:
    files = sorted(f for f in path.iterdir() if f.suffix.lower() in tables.SUFFIXES) if path.is_dir() else [path]
    files = [file for file in files if file == path or not file.name.startswith(".")]
    if not files:
        raise InputError(f"{path} holds no covariance tables; a SigMF recording is given by its own name.")
    total_bytes = max(1, sum(file.stat().st_size for file in files))

    @cache
    def front_end(num_elements: int) -> FrontEnd:
        return FrontEnd(array.resolve(num_elements, frequency_hz), frequency_hz, bandwidth_hz, source="table")

    for file in files:
        try:
            for row, (stamp_ns, matrix) in enumerate(tables.read_table(file, lambda n: progress(n / total_bytes))):
                yield Covariance(stamp_ns, row, 0, front_end(len(matrix)), matrix[None], samples, np.zeros(1, bool))
        except tables.NotATable:
            if file == path:
                raise
            log.warning("Skipped %s, which is not a covariance table.", file)
