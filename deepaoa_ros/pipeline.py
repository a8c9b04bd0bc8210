"""Samples to covariances to bearings: the stages that the nodes, the command line and the library all share."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from deepaoa_ros.dsp.channelizer import Channelizer
from deepaoa_ros.dsp.covariance import measure
from deepaoa_ros.dsp.detection import PAPER_THRESHOLD, AdaptiveDetector, Detector, FixedDetector
from deepaoa_ros.dsp.frames import Block, Covariance, FrontEnd, IqFrame
from deepaoa_ros.dsp.health import HealthMonitor
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.choice import EstimatorChoice
from deepaoa_ros.estimators.spectrum import spectrum_db
from deepaoa_ros.geo.bearings import Measurement

log = logging.getLogger(__name__)


def filter_blocks(blocks: Iterable[Block], channelizer: Channelizer) -> Iterator[IqFrame]:
    for block in blocks:
        yield from channelizer.push(block)
    yield from channelizer.flush()


class DetectionStage:
    """A detector for each frequency. It drops damaged frames, and warns once of each fault in the receiver."""

    def __init__(self, detector: str = "adaptive", threshold: float = PAPER_THRESHOLD) -> None:
        kinds: dict[str, Callable[[], Detector]] = {
            "adaptive": AdaptiveDetector,
            "fixed": lambda: FixedDetector(threshold),
        }
        if detector not in kinds:
            raise InputError(f"The detector must be adaptive or fixed, not {detector!r}.")
        self._detectors: dict[float, Detector] = defaultdict(kinds[detector])
        self._health: dict[int, HealthMonitor] = defaultdict(HealthMonitor)
        self._warned: set[str] = set()
        self.faults: dict[str, str] = {}
        self.num_frames = self.num_detected = self.num_damaged = 0

    def process(self, frame: IqFrame | Covariance, is_judged: bool = False) -> Covariance | None:
        """The frame's covariance with its active windows marked, or None if it holds NaNs or infinities."""
        iq = frame if isinstance(frame, IqFrame) else None
        frame = measure(frame) if isinstance(frame, IqFrame) else frame
        self.num_frames += 1
        if not np.isfinite(frame.windows).all():
            self.num_damaged += 1
            return None
        if not is_judged:
            frame = self._detectors[frame.front_end.frequency_hz].detect(frame, iq)
        self.num_detected += frame.detected
        self.faults = self._health[len(frame.front_end.array)].check(frame)
        for name in sorted(self.faults.keys() - self._warned):
            log.warning(self.faults[name])
            self._warned.add(name)
        return frame


class EstimationStage:
    """An estimator for each front end, made when its first frame comes."""

    def __init__(self, estimator: str = "auto", calibration: str | Path = "") -> None:
        self._estimator_for = lru_cache(maxsize=64)(EstimatorChoice(estimator, calibration).make)

    def spectrum_db(self, frame: Covariance) -> np.ndarray:
        return spectrum_db(frame, self._estimator_for(frame.front_end))

    def process(self, frames: Sequence[Covariance]) -> list[Measurement]:
        """A measurement for each frame in which a source is found, in order."""
        groups: dict[FrontEnd, list[Covariance]] = defaultdict(list)
        for frame in frames:
            groups[frame.front_end].append(frame)
        found = {}
        for front_end, group in groups.items():
            estimator = self._estimator_for(front_end)  # even in silence, so that a misfit is refused at once
            detected = [frame for frame in group if frame.detected]
            for frame, bearings in zip(detected, estimator.estimate(detected) if detected else (), strict=True):
                if bearings:
                    found[frame] = Measurement(
                        frame.stamp_ns, frame.duration_ns, front_end.frequency_hz, estimator.name, bearings
                    )
        return [found[frame] for frame in frames if frame in found]
