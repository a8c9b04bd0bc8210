"""Recordings in which the true azimuths are known, gathered for calibrating, training and scoring."""

from __future__ import annotations

import csv
import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deepaoa_ros.dsp.frames import NUM_WINDOWS, Covariance, FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.coverage import Coverage
from deepaoa_ros.estimators.features import MAX_SOURCES
from deepaoa_ros.geo.angles import fold_to_front, wrap
from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.geo.label_index import LabelIndex
from deepaoa_ros.kernels.matrices import loaded
from deepaoa_ros.offline.reader import Progress, Reader
from deepaoa_ros.recordings import sigmf
from deepaoa_ros.recordings.bag_storage import is_bag
from deepaoa_ros.recordings.bags import Bag
from deepaoa_ros.recordings.samples import holds_samples
from deepaoa_ros.recordings.simulated import TRUTH

MAX_FRAMES = 500_000  # nine hours of unbroken signal
NAMED_ANGLE = re.compile(r"deg_?(m|-)?(\d+)", re.IGNORECASE)
SECTOR = math.radians(10)


@dataclass(frozen=True, eq=False)
class Labelled:
    """B frames from one front end. A line's azimuths are folded to the front."""

    frames: Sequence[Covariance]
    azimuths: np.ndarray  # (B, 3), then NaN
    runs: np.ndarray  # (B,): which file or bag
    sites: np.ndarray  # (B,): which input
    noise: np.ndarray | None = None  # (M, M), as the detector learned it

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def front_end(self) -> FrontEnd:
        return self.frames[0].front_end

    @property
    def is_single(self) -> np.ndarray:
        return np.isnan(self.azimuths[:, 1])

    @property
    def sectors(self) -> np.ndarray:
        return np.rint(self.azimuths[:, 0] / SECTOR).astype(int)

    @cached_property
    def signals(self) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's covariance (B, M, M) and independent samples (B,)."""
        covariances, samples = zip(*(frame.signal() for frame in self.frames), strict=True)
        return np.array(covariances), np.array(samples)

    def take(self, chosen: np.ndarray) -> Labelled:
        rows = np.arange(len(self))[chosen]
        frames = [self.frames[row] for row in rows.tolist()]
        return Labelled(frames, self.azimuths[rows], self.runs[rows], self.sites[rows], self.noise)

    def folds(self, hold_out: str = "angles", most: int = 3) -> list[np.ndarray]:
        """Masks (B,) that between them hold out every frame once."""
        groups = {
            "angles": self.sectors,
            "runs": self.runs,
            "sites": self.sites,
            "random": np.random.default_rng(0).permutation(len(self)),
        }[hold_out]
        groups = np.unique(groups, return_inverse=True)[1]
        if (num_groups := int(groups.max()) + 1) < 2:
            raise InputError(f"Holding out {hold_out} takes at least two of them, and these recordings have one.")
        count = num_groups if hold_out == "sites" else min(most, num_groups)
        return [groups % count == fold for fold in range(count)]

    def describe(self) -> dict[str, Any]:
        """For a model's or a calibration's file. The digests let `evaluate` see that it is given the same data."""
        firsts = np.unique(self.runs, return_index=True)[1].tolist()
        return {
            "frames": len(self),
            "sites": len(set(self.sites.tolist())),
            "azimuths_deg": np.degrees([np.nanmin(self.azimuths), np.nanmax(self.azimuths)]).round(1).tolist(),
            "frequency_hz": self.front_end.frequency_hz,
            "runs": [hashlib.sha256(self.frames[row].windows.tobytes()).hexdigest()[:12] for row in firsts],
        }


def read_labelled(paths: Sequence[Path], reader: Reader, progress: Progress = lambda _: None) -> Labelled:
    """Each input is taken as a site. Frames with no label, such as a stranger's bursts, are left out."""
    frames, rows, runs = list[Covariance](), [], dict[tuple[int, str], int]()
    first = None
    for site, path in enumerate(paths):
        labels_of, before = _labels(path), len(frames)
        for origin, frame in reader.covariances(path, lambda done: progress(done / len(paths))):
            if not frame.detected or not 0 < len(azimuths := labels_of(origin, frame)) <= MAX_SOURCES:
                continue
            first = first or frame.front_end
            if frame.front_end != first and Coverage.of(first.positions).mismatch(frame.front_end):
                raise InputError(
                    f"{path} mixes front ends: its array or frequency differs from that of the first labelled frame, "
                    "so give one at a time, or choose a channel with --frequency."
                )
            if len(frames) == MAX_FRAMES:
                raise InputError(f"The limit is {MAX_FRAMES:,} labelled frames, and these recordings hold more.")
            frames.append(replace(frame, front_end=first))
            padding = [math.nan] * (MAX_SOURCES - len(azimuths))
            rows.append([*azimuths, *padding, runs.setdefault((site, origin), len(runs)), site])
        if len(frames) == before:
            raise InputError(f"{path} has no signal at any time that it has a label for.")
    table = np.array(rows)
    fold = fold_to_front if frames[0].front_end.array.is_line else wrap
    learned = [frame.noise.covariance for frame in frames if frame.noise]
    noise = loaded(np.mean(learned, axis=0)) if learned else None
    return Labelled(frames, fold(table[:, :-2]), table[:, -2].astype(int), table[:, -1].astype(int), noise)


def _labels(path: Path) -> Callable[[str, Covariance], list[float]]:
    """What gives a frame's true azimuths, from its origin."""
    labels = defaultdict[str, list[Measurement]](list)
    if is_bag(path) and path.suffix != ".bag":
        for station, _, label in Bag(path).read(["labels"]):
            labels[station].append(label)
    elif holds_samples(path):
        if (truth := sigmf.with_suffix(path, TRUTH)).exists():
            labels[""] = _read_truth(truth)
    elif not path.exists() or any(
        NAMED_ANGLE.search(file.name) for file in (path.iterdir() if path.is_dir() else [path])
    ):
        return lambda origin, _: _named_azimuth(origin)  # the reader is left to say that a path is missing
    indices = {station: LabelIndex(found) for station, found in labels.items()}
    if not any(indices.values()):
        raise InputError(f"{path} has no labels: record with a beacon or azimuth_deg, or name tables like deg_m30.csv.")

    def during(station: str, frame: Covariance) -> list[float]:
        if station not in indices:
            return []
        moments_ns = frame.stamp_ns + (np.flatnonzero(frame.active) + 0.5) * frame.duration_ns / NUM_WINDOWS
        found = indices[station].during(moments_ns, frame.front_end.frequency_hz, frame.front_end.bandwidth_hz)
        return [bearing.azimuth for bearing in found]

    return during


def _named_azimuth(name: str) -> list[float]:
    """The DeepAoANet authors' angles run clockwise."""
    match = NAMED_ANGLE.search(name)
    return [math.radians(int(match[2]) * (1 if match[1] else -1))] if match else []


def _read_truth(path: Path) -> list[Measurement]:
    with path.open(newline="") as file:
        try:
            return [
                Measurement(
                    int(row["time_ns"]),
                    int(row["end_ns"]) - int(row["time_ns"]),
                    float(row["frequency_hz"]),
                    "simulator",
                    (Bearing(math.radians(float(row["azimuth_deg"])), 0.0, id=row["transmitter"]),),
                )
                for row in csv.DictReader(file)
            ]
        except (KeyError, TypeError, ValueError, csv.Error):
            raise InputError(f"{path} is not as deepaoa simulate wrote it.") from None
