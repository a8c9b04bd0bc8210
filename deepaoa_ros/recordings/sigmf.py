"""Multi-channel SigMF recordings: a `.sigmf-meta` and `.sigmf-data` pair, or a `.sigmf` archive."""

from __future__ import annotations

import json
import logging
import math
import re
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import Any

import numpy as np
from dateutil.parser import isoparse

from deepaoa_ros.dsp.array import MAX_ELEMENTS, Array
from deepaoa_ros.dsp.frames import Block, Tuning
from deepaoa_ros.errors import InputError

META, DATA, ARCHIVE = ".sigmf-meta", ".sigmf-data", ".sigmf"
DATATYPES = {"cu8": "u1", "ci8": "i1", "ci16_le": "<i2", "ci16_be": ">i2", "cf32_le": "<f4", "cf32_be": ">f4"}
EXTENSION = {"name": "deepaoa", "version": "1.0.0", "optional": True}
POSITIONS_KEY = "deepaoa:element_positions"
MAX_META_BYTES = 256 * 1024**2
MAX_SAMPLE_RATE_HZ = 1e9

log = logging.getLogger(__name__)


def with_suffix(path: Path, suffix: str) -> Path:
    """A file of the recording that `path` names, with or without a SigMF suffix of its own."""
    return path.with_suffix(suffix) if path.suffix in (META, DATA, ARCHIVE) else path.with_name(path.name + suffix)


def is_sigmf(path: Path) -> bool:
    return path.suffix in (META, DATA, ARCHIVE) or (not path.exists() and with_suffix(path, META).exists())


def datatype_named(name: str) -> str:
    """The SigMF name of a sample type. Without a byte order, little-endian is meant."""
    for candidate in name.lower(), f"{name.lower()}_le", name.lower().removesuffix("_le"):
        if candidate in DATATYPES:
            return candidate
    raise InputError(f"The sample type must be cu8, ci8, ci16 or cf32, not {name!r}.")


@dataclass(frozen=True)
class Capture:
    """A run of samples with no break in time or tuning."""

    start: int
    byte_offset: int
    stamp_ns: int
    tuning: Tuning
    follows_gap: bool


class SigmfRecording:
    """`frequency_hz` stands in for the band's centre if the metadata states none."""

    def __init__(self, path: Path, frequency_hz: float | None = None) -> None:
        self.path = path if path.suffix == ARCHIVE else with_suffix(path, META)
        try:
            meta, self._data_path, first_byte, num_bytes = self._locate()
            overall = meta["global"]
            self._dtype = np.dtype(DATATYPES[datatype_named(overall["core:datatype"])])
            self.num_channels = int(overall.get("core:num_channels", 1))
            if not 2 <= self.num_channels <= MAX_ELEMENTS:
                raise InputError(
                    f"{self.path} has {self.num_channels} for core:num_channels, "
                    f"and direction finding takes 2 to {MAX_ELEMENTS} coherent channels."
                )
            self._sample_bytes = 2 * self.num_channels * self._dtype.itemsize
            self.sample_rate_hz = self._positive(overall["core:sample_rate"], "sample rate", MAX_SAMPLE_RATE_HZ)
            positions = overall.get(POSITIONS_KEY)
            self.array = Array(tuple((float(x), float(y)) for x, y in positions)) if positions else None
            self._captures = list(self._read_captures(meta.get("captures") or [{}], first_byte, frequency_hz))
            last = self._captures[-1]
            end_byte = first_byte + num_bytes - int(overall.get("core:trailing_bytes", 0))
            whole, spare = divmod(end_byte - last.byte_offset, self._sample_bytes)
            self._end = last.start + whole
            notes = meta.get("annotations") or []
            promised = max([last.start] + [n["core:sample_start"] + n.get("core:sample_count", 0) for n in notes])
            promised -= int(overall.get("core:offset", 0))
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"{self.path} is not complete SigMF metadata: it lacks {error}.") from None
        except (AttributeError, OverflowError, TypeError, ValueError, tarfile.TarError) as error:
            raise InputError(f"{self.path} is not valid SigMF: {str(error).splitlines()[0].rstrip(':.')}.") from None

        self.num_samples = self._end - self._captures[0].start
        if self.num_samples <= 0:
            raise InputError(f"{self._data_path} holds no samples.")
        if spare or promised > self._end:
            log.warning(
                "%s is cut short, or doesn't have the %d channels that its metadata says; reading the %.3g s there.",
                *(self._data_path, self.num_channels, self.num_samples / self.sample_rate_hz),
            )

    def blocks(self, size: int) -> Iterator[Block]:
        ends = [min(capture.start, self._end) for capture in self._captures[1:]] + [self._end]
        with self._data_path.open("rb") as file:
            for capture, end in zip(self._captures, ends, strict=True):
                file.seek(capture.byte_offset)
                for done in range(0, end - capture.start, size):
                    count = min(size, end - capture.start - done)
                    values = np.fromfile(file, self._dtype, count * 2 * self.num_channels)
                    samples = values[: len(values) - len(values) % (2 * self.num_channels)]
                    yield Block(
                        capture.stamp_ns + round(done * 1e9 / self.sample_rate_hz),
                        capture.tuning,
                        samples.astype(self._dtype.type, copy=False).reshape(-1, self.num_channels, 2),
                        capture.follows_gap and done == 0,
                    )

    def _locate(self) -> tuple[dict[str, Any], Path, int, int]:
        """The metadata, and the samples' file, first byte and size."""
        if self.path.suffix != ARCHIVE:
            with self.path.open("rb") as file:
                meta = json.loads(file.read(MAX_META_BYTES))
            name = meta["global"].get("core:dataset")
            data_path = self.path.with_name(name) if name else self.path.with_suffix(DATA)
            return meta, data_path, 0, data_path.stat().st_size
        with tarfile.open(self.path, "r:") as archive:
            metas, datas = ([item for item in archive.getmembers() if item.name.endswith(end)] for end in (META, DATA))
            content = archive.extractfile(metas[0]) if len(metas) == len(datas) == 1 else None
            if content is None:
                raise InputError(f"{self.path} must hold exactly one recording: unpack it with tar, and name one.")
            return json.loads(content.read(MAX_META_BYTES)), self.path, datas[0].offset_data, datas[0].size

    def _read_captures(self, entries: list[dict[str, Any]], byte_offset: int, centre_hz: Any) -> Iterator[Capture]:
        previous_start, previous_index, stamp_ns = 0, None, 0
        for entry in entries:
            start = int(entry.get("core:sample_start", 0))
            if start < previous_start:
                raise InputError(f"The captures in {self.path} are out of order.")
            centre_hz = entry.get("core:frequency") or centre_hz
            if centre_hz is None:
                raise InputError(f"{self.path} states no core:frequency, so give the frequency.")
            # The receiver's own count of samples shows where some were lost.
            index = entry.get("core:global_index")
            elapsed = start - previous_start if index is None or previous_index is None else index - previous_index
            expected_ns = stamp_ns + round(elapsed * 1e9 / self.sample_rate_hz)
            stamp_ns = _parse_time(entry["core:datetime"]) if "core:datetime" in entry else expected_ns
            byte_offset += (start - previous_start) * self._sample_bytes + int(entry.get("core:header_bytes", 0))
            tuning = Tuning(self._positive(centre_hz, "frequency", 1e12), self.sample_rate_hz)
            gap = elapsed != start - previous_start or abs(stamp_ns - expected_ns) > 2_000_000
            yield Capture(start, byte_offset, stamp_ns, tuning, gap)
            previous_start, previous_index = start, index

    def _positive(self, value: Any, name: str, limit: float) -> float:
        if not 0 < float(value) <= limit:
            raise InputError(f"The {name} in {self.path} must be above 0 and at most {limit:g}, not {value}.")
        return float(value)


def _parse_time(text: str) -> int:
    moment = isoparse(text)
    seconds = math.floor(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    fraction = re.search(r"[.,](\d+)", text)  # finer than a datetime can hold
    return seconds * 10**9 + (int(fraction[1].ljust(9, "0")[:9]) if fraction else 0)


def write(path: Path, blocks: Iterable[Block], datatype: str, array: Array, about: str, dated: bool = False) -> None:
    """Write blocks of one sample rate as a recording. An existing one is never overwritten."""
    num_samples, captures = 0, list[dict[str, Any]]()
    with with_suffix(path, DATA).open("xb") as file:
        for block in blocks:
            if block.follows_gap or not captures:
                captures.append({"core:sample_start": num_samples, "core:frequency": block.tuning.frequency_hz})
                captures[-1] |= {"core:datetime": f"{np.datetime64(block.stamp_ns, 'ns')}Z"} if dated else {}
            file.write(block.samples.astype(DATATYPES[datatype], copy=False).tobytes())
            num_samples += len(block.samples)
    meta = {
        "global": {
            "core:version": "1.2.0",
            "core:datatype": datatype,
            "core:sample_rate": block.tuning.sample_rate_hz,
            "core:num_channels": len(array),
            "core:description": about,
            "core:recorder": "deepaoa_ros",
            "core:extensions": [EXTENSION],
            POSITIONS_KEY: array.positions_m,
        },
        "captures": captures,
        # With the length on record, a copy that was cut short can be told from a whole one.
        "annotations": [{"core:sample_start": 0, "core:sample_count": num_samples}],
    }
    with with_suffix(path, META).open("x") as meta_file:
        json.dump(meta, meta_file, indent=2)
