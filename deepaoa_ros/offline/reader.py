"""Any kind of recording, as covariances with the detector's verdict."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from deepaoa_ros.dsp.array import PAPER_FREQUENCY_HZ, ArrayOptions
from deepaoa_ros.dsp.channelizer import Channelizer
from deepaoa_ros.dsp.detection import PAPER_THRESHOLD
from deepaoa_ros.dsp.frames import PAPER_BANDWIDTH_HZ, Block, Covariance, FrontEnd, IqFrame
from deepaoa_ros.errors import InputError
from deepaoa_ros.pipeline import DetectionStage, filter_blocks
from deepaoa_ros.recordings import tables
from deepaoa_ros.recordings.bag_storage import is_bag
from deepaoa_ros.recordings.samples import holds_samples, open_recording

BLOCK_SAMPLES = 2**18  # smaller blocks take more joining, and larger ones fall out of the cache

type Progress = Callable[[float], object]
# Each frame comes with its station (for a table, its file's name), and whether a detector has already judged it.
type Frames = Iterator[tuple[str, IqFrame | Covariance, bool]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reader:
    array: ArrayOptions = field(default_factory=ArrayOptions)
    frequency_hz: float | Sequence[float] = ()
    bandwidth_hz: float | None = None
    detector: str = "adaptive"
    threshold: float = PAPER_THRESHOLD
    table_samples: float = 4096

    def covariances(self, path: Path, progress: Progress = lambda _: None) -> Iterator[tuple[str, Covariance]]:
        """Each sound frame, with its station or the name of its file in a folder."""
        read = self._of_bag if is_bag(path) else self._of_samples if holds_samples(path) else self._of_files
        detection = DetectionStage(self.detector, self.threshold)
        for origin, frame, is_judged in read(path, progress):
            if covariance := detection.process(frame, is_judged and self.detector == "adaptive"):
                yield origin, covariance

        if detection.num_frames == detection.num_damaged:
            problem = (
                "NaNs or infinities in every frame" if detection.num_damaged else "not even one whole, sound frame"
            )
            channel = " on that channel" * bool(self._frequencies_hz and not detection.num_damaged and is_bag(path))
            raise InputError(f"{path} has {problem}{channel}.")
        if detection.num_damaged:
            log.warning(
                "Skipped %d damaged of the %d frames in %s: they hold NaNs or infinities.",
                *(detection.num_damaged, detection.num_frames, path),
            )
        if not detection.num_detected:
            log.info("No signal was detected in the %d frames of %s.", detection.num_frames, path)

    @property
    def _frequencies_hz(self) -> list[float]:
        return list(dict.fromkeys(np.ravel(self.frequency_hz).tolist()))

    def _assumed(self, num_elements: int) -> FrontEnd:
        """For the DeepAoANet authors' tables and bags, which state none."""
        if len(self._frequencies_hz) > 1:
            raise InputError("A covariance table holds one channel, so give one frequency.")
        frequency_hz, bandwidth_hz = (*self._frequencies_hz, PAPER_FREQUENCY_HZ)[0], self.bandwidth_hz
        array = self.array.resolve(num_elements, frequency_hz)
        return FrontEnd(array, frequency_hz, bandwidth_hz or PAPER_BANDWIDTH_HZ, source="table")

    def _of_samples(self, path: Path, progress: Progress) -> Frames:
        recording = open_recording(path, next(iter(self._frequencies_hz), None))

        def blocks() -> Iterator[Block]:
            for block in recording.blocks(BLOCK_SAMPLES):
                yield block
                progress(len(block.samples) / recording.num_samples)

        channelizer = Channelizer(
            self.array, self._frequencies_hz, self.bandwidth_hz, recorded_array=recording.array, source="file"
        )
        return (("", frame, False) for frame in filter_blocks(blocks(), channelizer))

    def _of_bag(self, path: Path, progress: Progress) -> Frames:
        from deepaoa_ros.recordings.bags import Bag

        @cache
        def as_asked(end: FrontEnd) -> FrontEnd | None:
            if (
                self._frequencies_hz
                and min(abs(end.frequency_hz - hz) for hz in self._frequencies_hz) > end.bandwidth_hz / 2
            ):
                return None
            if self.bandwidth_hz not in (None, end.bandwidth_hz):
                raise InputError(
                    f"{path} was recorded with a bandwidth of {end.bandwidth_hz:g}, which can't be changed."
                )
            return replace(end, array=self.array.resolve(len(end.array), end.frequency_hz, end.array))

        for station, frame, is_judged in Bag(path).frames(cache(self._assumed), self.table_samples, progress):
            if front_end := as_asked(frame.front_end):
                yield station, replace(frame, front_end=front_end), is_judged

    def _of_files(self, path: Path, progress: Progress) -> Frames:
        """Covariance tables, or the ROS 1 bags that they came from."""
        suffixes = (*tables.SUFFIXES, ".bag")
        files = sorted(file for file in path.iterdir() if file.suffix.lower() in suffixes) if path.is_dir() else [path]
        files = [file for file in files if file == path or not file.name.startswith(".")]
        if not files:
            raise InputError(f"{path} holds no covariance tables or bag; a SigMF recording is given by its own name.")
        total_bytes, assumed = max(1, sum(file.stat().st_size for file in files)), cache(self._assumed)
        for file in files:
            if is_bag(file):
                yield from ((file.name, frame, judged) for _, frame, judged in self._of_bag(file, lambda _: None))
                progress(file.stat().st_size / total_bytes)
                continue
            try:
                for row, (stamp_ns, matrix) in enumerate(tables.read_table(file, lambda n: progress(n / total_bytes))):
                    end, samples = assumed(len(matrix)), self.table_samples
                    yield file.name, Covariance(stamp_ns, row, 0, end, matrix[None], samples, np.zeros(1, bool)), False
            except tables.NotATable:
                if file == path:
                    raise
                log.warning("Skipped %s, which is not a covariance table.", file)
