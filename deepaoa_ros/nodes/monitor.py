"""The monitor node: prints `bearings` as a table, beside the simulator's `truth` where there is one."""

import math
from collections import deque

import numpy as np

import deepaoa_ros.msg as msg
from deepaoa_ros.geo.angles import fold_to_front, wrap
from deepaoa_ros.nodes.base import QUEUE, BaseNode, spin
from deepaoa_ros.recordings.decoding import nanoseconds

COLUMNS = ("time_s", "frequency_mhz", "azimuth_deg", "sigma_deg", "truth_deg", "error_deg", "snr_db")
REFRESH_S = 0.5
ROWS_PER_HEADING = 20


class Monitor(BaseNode):
    def __init__(self) -> None:
        super().__init__("monitor")
        self._truths: deque[msg.BearingArray] = deque(maxlen=4 * QUEUE)
        self._latest: dict[float, msg.BearingArray] = {}
        self._start_ns: int | None = None
        self._num_rows = 0
        self.create_subscription(msg.BearingArray, "truth", lambda truth: self._truths.append(truth), QUEUE)
        for topic in "bearings", "yagi/bearings":
            self.create_subscription(msg.BearingArray, topic, self._on_bearings, QUEUE)
        self.create_timer(REFRESH_S, self._print)

    def _on_bearings(self, message: msg.BearingArray) -> None:
        self._latest[message.frequency] = message

    def _print(self) -> None:
        latest, self._latest = self._latest, {}
        for message in latest.values():
            stamp_ns = nanoseconds(message.header.stamp)
            self._start_ns = stamp_ns if self._start_ns is None else self._start_ns
            same = [t for t in self._truths if t.header == message.header and t.frequency == message.frequency]
            for bearing in sorted(message.bearings, key=lambda bearing: -bearing.azimuth):
                self._print_row(
                    f"{(stamp_ns - self._start_ns) / 1e9:.1f}",
                    f"{message.frequency / 1e6:.3f}",
                    f"{math.degrees(bearing.azimuth):+.1f}",
                    f"{math.degrees(math.sqrt(bearing.variance)):.1f}",
                    *_compare(bearing, [true.azimuth for truth in same for true in truth.bearings]),
                    f"{bearing.snr_db:.0f}",
                )

    def _print_row(self, *cells: str) -> None:
        for row in [COLUMNS, cells] if self._num_rows % ROWS_PER_HEADING == 0 else [cells]:
            print("  ".join(cell.rjust(len(name)) for cell, name in zip(row, COLUMNS, strict=True)), flush=True)
        self._num_rows += 1


def _compare(bearing: msg.Bearing, azimuths: list[float]) -> tuple[str, str]:
    """The nearest true azimuth, and the error."""
    if not azimuths:
        return "-", "-"
    errors = wrap(bearing.azimuth - (fold_to_front(azimuths) if bearing.mirror_ambiguous else np.array(azimuths)))
    nearest = abs(errors).argmin()
    return f"{math.degrees(azimuths[nearest]):+.1f}", f"{math.degrees(errors[nearest]):+.1f}"


def main() -> None:
    spin(Monitor)
