"""A simulated recording: SigMF, with the truth in a table beside it."""

import csv
import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from deepaoa_ros.dsp.frames import Block
from deepaoa_ros.errors import InputError
from deepaoa_ros.recordings import sigmf
from deepaoa_ros.sim.radio import SimulatedRadio, quantise

BLOCK_SAMPLES = 16_384
TRUTH = ".truth.csv"
TRUTH_STEP_S = 0.064  # a moving source gets a row this often


def record(
    path: Path,
    radio: SimulatedRadio,
    duration_s: float,
    datatype: str = "cu8",
    progress: Callable[[float], object] = lambda _: None,
) -> list[Path]:
    """Write the recording and return its files. `progress` is told each further fraction of the work done."""
    datatype = sigmf.datatype_named(datatype)
    files = [sigmf.with_suffix(path, suffix) for suffix in (sigmf.META, sigmf.DATA, TRUTH)]
    if taken := [file for file in files if file.exists()]:
        raise InputError(f"{taken[0]} exists already: remove it or choose another name.")
    num_samples = round(duration_s * radio.tuning.sample_rate_hz)

    def blocks() -> Iterator[Block]:
        for done in range(0, num_samples, BLOCK_SAMPLES):
            samples = radio.read(min(BLOCK_SAMPLES, num_samples - done))
            yield Block(0, radio.tuning, quantise(samples, np.dtype(sigmf.DATATYPES[datatype]).name))
            progress(len(samples) / num_samples)

    files[0].parent.mkdir(parents=True, exist_ok=True)
    try:
        sigmf.write(path, blocks(), datatype, radio.array, f"Simulated. The truth is in {files[2].name}.")
        with files[2].open("x", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["time_ns", "end_ns", "transmitter", "signal", "frequency_hz", "azimuth_deg", "snr_db"])
            writer.writerows(sorted(_truth_rows(radio, duration_s)))
    except BaseException:  # a half-written recording would only block the next attempt
        for written in files:
            written.unlink(missing_ok=True)
        raise
    return files


def _truth_rows(radio: SimulatedRadio, duration_s: float) -> Iterator[tuple[int, int, int, str, int, float, float]]:
    for index, transmitter in enumerate(radio.scene.transmitters):
        moves = transmitter.turn_deg_s or transmitter.swing_deg
        frequency_hz = round(radio.frequency_hz + transmitter.offset_hz)
        for start_s, stop_s in transmitter.bursts(0, duration_s):
            stop_s = min(stop_s, duration_s)
            edges_s = np.linspace(start_s, stop_s, 1 + (math.ceil((stop_s - start_s) / TRUTH_STEP_S) if moves else 1))
            for begin_s, end_s in pairwise(edges_s):
                azimuth_deg = round(math.degrees(transmitter.azimuth((begin_s + end_s) / 2)), 3)
                span_ns = round(begin_s * 1e9), round(end_s * 1e9)
                yield *span_ns, index, transmitter.signal, frequency_hz, azimuth_deg, transmitter.snr_db
