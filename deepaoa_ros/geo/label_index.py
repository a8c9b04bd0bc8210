"""Finding the labels that hold at given moments."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from deepaoa_ros.geo.angles import wrap
from deepaoa_ros.geo.bearings import Bearing, Measurement

SLACK_NS = 20_000_000  # for the modem's and the radio's own timing
MAX_CHANGE = math.radians(5)  # within one frame or turn
NUM_SECTORS = 36


class Coverage:
    """How many labels lie in each sector. The sectors are centred on multiples of 10 degrees, from -180."""

    def __init__(self) -> None:
        self.counts = [0] * NUM_SECTORS

    def add(self, bearings: Iterable[Bearing]) -> None:
        for bearing in bearings:
            if math.isfinite(bearing.azimuth):
                self.counts[round((bearing.azimuth / math.tau + 0.5) * NUM_SECTORS) % NUM_SECTORS] += 1

    def __str__(self) -> str:
        """As seen from the array, with its left on the left."""
        marks = "".join("·▁▂▃▄▅▆▇█"[min(count.bit_length(), 8)] for count in reversed(self.counts))
        return f"behind {marks[:8]} left {marks[8:17]} ahead {marks[17:27]} right {marks[27:]}"


class LabelIndex:
    def __init__(self, labels: Iterable[Measurement]) -> None:
        spans: dict[tuple[float, str], array[float]] = defaultdict(lambda: array("d"))
        for label in labels:
            for place, bearing in enumerate(label.bearings):
                key = 0.0 if math.isnan(label.frequency_hz) else label.frequency_hz, bearing.id or f"#{place}"
                spans[key].extend([label.stamp_ns, label.stamp_ns + label.duration_ns, bearing.azimuth, bearing.sigma])
        tables = {key: np.reshape(values, (-1, 4)) for key, values in spans.items()}
        self._tables = {key: np.ascontiguousarray(table[table[:, 0].argsort()].T) for key, table in tables.items()}

    def __bool__(self) -> bool:
        return bool(self._tables)

    def during(self, moments_ns: np.ndarray, frequency_hz: float, bandwidth_hz: float) -> list[Bearing]:
        """Each transmitter labelled at all these moments. None, if one was for only some: then another was on too."""
        found = []
        for (label_hz, name), (starts, ends, azimuths, sigmas) in self._tables.items():
            if label_hz and abs(label_hz - frequency_hz) > bandwidth_hz / 2:
                continue
            rows = starts.searchsorted(moments_ns, "right") - 1
            later = np.minimum(rows + 1, len(starts) - 1)
            rows = np.where((rows < 0) | (abs(starts[later] - moments_ns) < moments_ns - ends[rows]), later, rows)
            outside_ns = np.maximum(starts[rows] - moments_ns, moments_ns - ends[rows])
            if outside_ns.min() > 0:
                continue
            turns = wrap(azimuths[rows] - azimuths[rows[0]])
            if outside_ns.max() > SLACK_NS or np.ptp(turns) > max(MAX_CHANGE, 2 * sigmas[rows[0]]):
                return []
            found.append(Bearing(float(wrap(azimuths[rows[0]] + turns.mean())), sigmas[rows].max(), id=name))
        return found
