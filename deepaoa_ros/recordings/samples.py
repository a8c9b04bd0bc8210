"""Recordings of raw samples, whatever their format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import Block
from deepaoa_ros.recordings import heimdall, sigmf


class Recording(Protocol):
    array: Array | None
    num_samples: int
    sample_rate_hz: float

    def blocks(self, size: int) -> Iterator[Block]:
        """The samples in order, at most so many at a time."""


def holds_samples(path: Path) -> bool:
    return sigmf.is_sigmf(path) or bool(heimdall.iqf_files(path))


def open_recording(path: Path, frequency_hz: float | None = None) -> Recording:
    """`frequency_hz` stands in for the band's centre if the recording states none."""
    return heimdall.IqfRecording(path) if heimdall.iqf_files(path) else sigmf.SigmfRecording(path, frequency_hz)
