"""Covariance tables, as `rostopic echo -p` prints the DeepAoANet authors' Float32MultiArray."""

import csv
import logging
import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import islice
from pathlib import Path

import numpy as np

from deepaoa_ros.dsp.array import MAX_ELEMENTS
from deepaoa_ros.dsp.covariance import adjoint, powers
from deepaoa_ros.errors import InputError
from deepaoa_ros.kernels.matrices import coherence, loaded
from deepaoa_ros.recordings.columns import MAX_LINE_CHARACTERS, MAX_TITLE_LINES

SUFFIXES = (".csv", ".tsv", ".txt")
BATCH_ROWS = 512
TOLERANCE = 0.01  # of a correlation: far more than rounding, far less than a wrong number
# The separator is whatever stands between two of the data columns' names.
HEADER = re.compile(r"data\d+[\"' ]*?([,;\t|]| (?! *[,;\t|]))[\"' ]*(?:field\.)?data\d", re.IGNORECASE)
GROUPING = re.compile(r"[,.'\s](?=\d{3}(?:[,.'\s]\d{3})*\s*$)")  # of thousands, in a whole number of nanoseconds

log = logging.getLogger(__name__)


class NotATable(InputError):
    pass


def read_table(path: Path, progress: Callable[[int], object] = lambda _: None) -> Iterator[tuple[int, np.ndarray]]:
    """Each sound row's time in ns and its (M, M) covariance. Damaged rows are skipped, and counted in a warning.

    `progress` is told how many characters have been read since it was last told.
    """
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1)
        layout = _Layout(path, (line for _, line in islice(lines, MAX_TITLE_LINES)))
        num_rows = num_damaged = first_damaged = 0
        while batch := list(islice(lines, BATCH_ROWS)):
            progress(sum(len(line) for _, line in batch))
            rows = [(number, *layout.parse(line)) for number, line in batch if layout.holds_data(line)]
            if not rows:
                continue
            numbers, stamps, values = zip(*rows, strict=True)
            matrices = np.array(values).view(complex).reshape(-1, layout.num_elements, layout.num_elements)
            num_rows += len(rows)
            for number, stamp_ns, matrix, sound in zip(numbers, stamps, matrices, _are_sound(matrices), strict=True):
                if sound:
                    yield stamp_ns, matrix
                else:
                    num_damaged, first_damaged = num_damaged + 1, first_damaged or number
    if num_damaged:
        log.warning(
            "Skipped %d damaged of the %d rows in %s (cut short, NaN or not a covariance), the first at line %d.",
            *(num_damaged, num_rows, path, first_damaged),
        )


class _Layout:
    """Which columns hold what, from the header."""

    def __init__(self, path: Path, lines: Iterator[str]) -> None:
        match = next(filter(None, map(HEADER.search, lines)), None)
        if match is None:
            raise NotATable(
                f"{path} is neither SigMF nor a UTF-8 table with columns %time, field.data0, field.data1..."
            )
        self._separator, self._header = match[1], match.string
        names = [name.strip("%#' \n").lower().removeprefix("field.") for name in self._split(self._header)]
        num_values = sum(bool(re.fullmatch(r"data\d+", name)) for name in names)
        self.num_elements = math.isqrt(num_values // 2)
        if num_values != 2 * self.num_elements**2 or not 2 <= self.num_elements <= MAX_ELEMENTS:
            raise InputError(f"{path} has {num_values} data columns, and M channels take 2 x M x M: 32 for four.")
        wanted = ["time"] + [f"data{index}" for index in range(num_values)]
        if missing := [name for name in wanted if name not in names]:
            raise InputError(f"{path} has no {missing[0]} column.")
        self._time_column, *self._columns = map(names.index, wanted)
        self._num_columns = len(names)

    def holds_data(self, line: str) -> bool:
        """Blank rows and comments don't, nor the header again where tables were joined."""
        return line.strip(self._separator + '" \t\n')[:1] not in ("", "#") and line != self._header

    def parse(self, line: str) -> tuple[int, list[float]]:
        """The row's time and values, which are NaN if it can't be read."""
        try:
            cells = self._split(line)
            if not any(map(str.strip, cells[self._num_columns :])):
                time = Decimal(GROUPING.sub("", cells[self._time_column]).replace(",", "."))
                if 0 <= time < 2**63:
                    return int(time), [float(cells[column].replace(",", ".")) for column in self._columns]
        except (ArithmeticError, IndexError, ValueError, csv.Error):
            pass
        return 0, [math.nan] * len(self._columns)

    def _split(self, line: str) -> list[str]:
        return next(csv.reader([line.strip(" \n")], delimiter=self._separator, skipinitialspace=True))


def _are_sound(matrices: np.ndarray) -> np.ndarray:
    """Which are finite, Hermitian and positive semi-definite."""
    sound = np.asarray((abs(matrices) < 1e30).all(axis=(1, 2)) & (powers(matrices) >= 0).all(axis=1))
    scaled = coherence(loaded(matrices[sound]))
    hermitian = abs(scaled - adjoint(scaled)).max(axis=(1, 2), initial=0) < TOLERANCE
    sound[sound] = hermitian & (np.linalg.eigvalsh(scaled)[:, 0] > -TOLERANCE)
    return sound
