"""Describing a bag, and copying it into other forms."""

import csv
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np

from deepaoa_ros.dsp.frames import Block, FrontEnd, Tuning
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.coverage import describe
from deepaoa_ros.geo.label_index import NUM_SECTORS, Coverage
from deepaoa_ros.offline.reader import Progress
from deepaoa_ros.recordings import decoding, sigmf
from deepaoa_ros.recordings.bag_storage import check_free
from deepaoa_ros.recordings.bag_writer import BagWriter, Span
from deepaoa_ros.recordings.bags import Bag
from deepaoa_ros.recordings.columns import as_cell

BAR_WIDTH = 40


def info(path: Path, progress: Progress) -> Iterator[str]:
    """Lines for a person."""
    bag, span, counts = Bag(path), Span(), Counter[tuple[str, str]]()
    for topic, logged_ns, _ in bag.records(lambda done: progress(done / 2)):
        span.add(logged_ns)
        counts[topic.name, topic.type_name] += 1
    coverage, frames, detected, lost = Coverage(), Counter[FrontEnd](), 0, 0
    expected: dict[tuple[str, float], int] = {}
    for station, topic_name, content in bag.read(["covariance", "labels"], lambda done: progress(done / 2)):
        if topic_name == "labels":
            coverage.add(content.bearings)
            continue
        key = station, content.front_end.frequency_hz
        lost += max(0, content.sequence - expected.get(key, content.sequence))
        expected[key], detected = content.sequence + 1, detected + content.detected
        frames[content.front_end] += 1

    yield f"Start:     {np.datetime64(span.first_ns // 10**9, 's')} UTC"
    yield f"Duration:  {(span.last_ns - span.first_ns) / 1e9:.1f} s" + ", cut off" * bag.is_cut
    yield f"Messages:  {span.count}"
    yield from (f"  {count:8}  {name}  {type_name}" for (name, type_name), count in sorted(counts.items()))
    if frames:
        yield f"Frames:    {frames.total()}, {detected} with a signal, {lost} dropped"
    for end, count in frames.items():
        spacing = (
            f"{end.array.spacing_m:g} m apart"
            if end.array.spacing_m
            else f"at {np.round(end.array.positions_m, 3).tolist()}"
        )
        gain = f", gain {end.tuning.gain_db:g} dB" if end.tuning and end.tuning.gain_db is not None else ""
        channel = f"{end.frequency_hz / 1e6:.9g} MHz, {end.bandwidth_hz / 1e3:g} kHz wide"
        yield f"  {count:8}  {end.source}: {channel}{gain}, {describe(end.positions)} {spacing}"
    yield f"Labels:    {sum(coverage.counts) or 'none'}"
    for sector, count in enumerate(coverage.counts):
        if count:
            bar = "#" * math.ceil(BAR_WIDTH * count / max(coverage.counts))
            yield f"  {sector * 360 // NUM_SECTORS - 180:+5} deg {count:6}  {bar}"


def recover(path: Path, output: Path, progress: Progress) -> int:
    """Copy all that can be read into a finished bag, and return the number of messages."""
    if path.suffix == ".bag":
        raise InputError(f"{path} is a ROS 1 bag, which rosbag reindex repairs.")
    bag = Bag(path)
    with closing(BagWriter(output)) as writer:
        for record in bag.records(progress):
            writer.write(*record)
    return writer.whole.count


def export(path: Path, output: Path, progress: Progress) -> list[Path]:
    """A CSV for each topic, and SigMF for each channel of IQ."""
    bag, writers, channels = Bag(path), dict[str, Any](), defaultdict[tuple[str, FrontEnd], int](int)
    check_free(output)
    output.mkdir(parents=True, exist_ok=True)
    with ExitStack() as files:
        for station, topic, content in bag.read(decoding.TOPICS, progress):
            if topic == "iq":
                channels[station, content.front_end] += 1
                continue
            for row in _rows(topic, content):
                if (name := _file_name(station, topic)) not in writers:
                    file = files.enter_context((output / f"{name}.csv").open("x", newline=""))
                    writers[name] = csv.writer(file, lineterminator="\n")
                    writers[name].writerow(row)
                writers[name].writerow(map(as_cell, row.values()))
    for index, (station, front_end) in enumerate(channels):
        name, blocks = _file_name(station, f"iq_{index}"), _blocks(bag, station, front_end)
        sigmf.write(output / name, blocks, "cf32_le", front_end.array, "One channel of a bag.", dated=True)
    if not writers and not channels:
        output.rmdir()
        raise InputError(f"{path} has none of deepaoa_ros's topics.")
    return sorted(output.iterdir())


def _file_name(station: str, topic: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in f"{station}/{topic}".strip("/"))


def _rows(topic: str, content: Any) -> Iterator[dict[str, object]]:
    row: dict[str, object] = {"time_ns": content.stamp_ns}
    if topic == "fix":
        yield row | {"latitude": content.latitude_deg, "longitude": content.longitude_deg, "sigma_m": content.sigma_m}
    elif topic == "heading":
        yield row | {"heading_deg": math.degrees(content.heading), "sigma_deg": math.degrees(content.sigma)}
    elif topic == "covariance":
        matrix = content.signal()[0] if content.detected else content.windows.mean(axis=0)
        row = {
            "%time": content.stamp_ns,
            "frequency_hz": content.front_end.frequency_hz,
            "detected": int(content.detected),
        }
        parts = matrix.astype(np.complex64).ravel().view(np.float32)
        yield row | {f"field.data{index}": value for index, value in enumerate(parts)}
    elif topic == "yagi/sweep":
        for azimuth, power_db in zip(content.azimuths, content.power_db, strict=True):
            yield {"sweep": content.stamp_ns, "angle_deg": -math.degrees(azimuth) % 360, "rssi_dbm": power_db}
    else:
        for b in content.bearings:
            angles = {"azimuth_deg": math.degrees(b.azimuth), "sigma_deg": math.degrees(b.sigma)}
            rest = {"snr_db": b.snr_db, "mirror_ambiguous": int(b.mirror_ambiguous), "duration_ns": content.duration_ns}
            names = {"range_m": b.range_m, "id": b.id, "method": content.method}
            yield row | {"frequency_hz": content.frequency_hz} | angles | rest | names


def _blocks(bag: Bag, station: str, front_end: FrontEnd) -> Iterator[Block]:
    tuning, end_ns = Tuning(front_end.frequency_hz, front_end.sample_rate_hz or front_end.bandwidth_hz), 0
    for origin, _, frame in bag.read(["iq"]):
        if (origin, frame.front_end) == (station, front_end):
            samples = np.ascontiguousarray(frame.samples.T).view(np.float32).reshape(-1, len(front_end.array), 2)
            yield Block(frame.stamp_ns, tuning, samples, abs(frame.stamp_ns - end_ns) > 2_000_000)
            end_ns = frame.stamp_ns + frame.duration_ns
