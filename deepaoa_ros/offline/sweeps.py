"""A directional antenna's sweeps, from a table or a bag."""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deepaoa_ros.dsp.frames import Sweep
from deepaoa_ros.errors import InputError
from deepaoa_ros.geo.angles import to_azimuth, wrap
from deepaoa_ros.geo.label_index import MAX_CHANGE
from deepaoa_ros.geo.pose import Poses
from deepaoa_ros.recordings.bag_storage import is_bag
from deepaoa_ros.recordings.columns import identifier, number, read_columns

ANGLE = number(1e9)


@dataclass(frozen=True, eq=False)
class Turns:
    """Labelled sweeps."""

    sweeps: Sequence[Sweep]
    azimuths: np.ndarray
    runs: np.ndarray  # the turns of one run are near repeats


def read_sweeps(path: Path) -> list[tuple[str, Sweep, float]]:
    """Each sweep's name, the sweep, and its mount's heading. A table's angles are compass ones, so that is 0."""
    if is_bag(path):
        from deepaoa_ros.recordings.bags import Bag

        found, poses = [], defaultdict[str, Poses](lambda: Poses(memory_s=math.inf))
        for station, topic, content in Bag(path).read(["yagi/sweep", "heading"]):
            if topic == "heading":
                poses[station].add(content)
            elif len(content.azimuths) and np.isfinite([content.azimuths, content.power_db]).all():
                heading = poses[station].heading_at(content.stamp_ns + content.duration_ns // 2)
                found.append((str(content.stamp_ns), content, heading.heading if heading else 0.0))
        if not found:
            raise InputError(f"{path} holds no sweeps.")
        return found
    readings: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for name, *values in read_columns(path, {"sweep": identifier, "angle_deg": ANGLE, "rssi_dbm": number(1000)}):
        readings[name].extend(values)
    tables = ((name, np.reshape(values, (-1, 2))) for name, values in readings.items())
    return [
        (name, Sweep(to_azimuth(np.radians(table[:, 0]), 0), table[:, 1], sequence=index), 0.0)
        for index, (name, table) in enumerate(tables)
    ]


def read_turns(paths: Sequence[Path], labels: Path | None) -> Turns:
    """A table's labels come from the second table. A run is named there, or else is all the turns at one bearing."""
    rows: list[tuple[Sweep, float, str]] = []
    if not all(map(is_bag, paths)) and (not labels or len(paths) > 1):
        raise InputError("Give one table of samples with --labels, a table of sweep and bearing_deg; or give bags.")
    for path in paths:
        sweeps = read_sweeps(path)
        if labels:
            table = read_columns(labels, {"sweep": identifier, "bearing_deg": ANGLE}, {"run": identifier})
            known = {name: (math.radians(bearing_deg), run or f"{bearing_deg:.0f}") for name, bearing_deg, run in table}
            rows += [(s, float(to_azimuth(known[n][0], h)), known[n][1]) for n, s, h in sweeps if n in known]
        else:
            rows += _labelled(path, [sweep for _, sweep, _ in sweeps])
    if not rows:
        raise InputError(f"None of the sweeps in {paths[0]} has a label.")
    return Turns([row[0] for row in rows], np.array([row[1] for row in rows]), np.array([row[2] for row in rows]))


def _labelled(path: Path, sweeps: list[Sweep]) -> list[tuple[Sweep, float, str]]:
    """The turns during which one transmitter was labelled, and stood still."""
    from deepaoa_ros.recordings.bags import Bag

    labels = sorted((m.middle_ns, b.azimuth, b.sigma) for _, _, m in Bag(path).read(["labels"]) for b in m.bearings)
    (stamps_ns, azimuths, sigmas), rows = np.reshape(labels, (-1, 3)).T, []
    for sweep in sweeps:
        during = slice(*stamps_ns.searchsorted([sweep.stamp_ns, sweep.stamp_ns + sweep.duration_ns]))
        if len(azimuths[during]):
            mean = float(np.angle(np.exp(1j * azimuths[during]).sum()))
            if abs(wrap(azimuths[during] - mean)).max() < max(MAX_CHANGE, 2 * sigmas[during].max()):
                rows.append((sweep, mean, f"{math.degrees(mean) / 10:.0f}"))
    return rows
