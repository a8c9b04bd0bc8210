"""The serialised messages in a bag: rosbag2's MCAP and sqlite3, whole or cut off, and ROS 1's. Nothing is changed."""

import logging
import re
import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from deepaoa_ros.errors import InputError
from deepaoa_ros.settings import load_yaml

FORMAT_VERSION = 1
INDEX = "metadata.yaml"
STORAGE = re.compile(r"[^.].*\.(mcap|db3|bag)(\.zstd)?")
MAX_RECORD_BYTES = 256 * 1024**2

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Topic:
    name: str
    type_name: str
    schema: bytes = b""
    schema_encoding: str = "ros2msg"
    is_ros1: bool = False


type Record = tuple[Topic, int, bytes]  # with the time it was logged


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return any(STORAGE.fullmatch(file.name) and file.suffix != ".bag" for file in path.iterdir())
    return path.name == INDEX or bool(STORAGE.fullmatch(path.name))


def is_free(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def check_free(folder: Path) -> None:
    if not is_free(folder):
        raise InputError(f"{folder} exists already, and is never overwritten: choose another name.")


class Storage:
    """A bag's folder, or one of its files."""

    def __init__(self, path: Path) -> None:
        path.stat()
        self.path = path = path.parent if path.name == INDEX else path
        if not is_bag(path):
            raise InputError(f"{path} is not a bag, which is a folder of .mcap or .db3 files, or a ROS 1 .bag.")
        files = [file for file in path.iterdir() if STORAGE.fullmatch(file.name)] if path.is_dir() else [path]
        files = [file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files]
        self._files = sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name))
        self._promised: int | None = None
        self._is_each_compressed = self._has_warned = self.is_cut = False
        if (index := (path if path.is_dir() else path.parent) / INDEX).exists():
            try:
                about = load_yaml(index)["rosbag2_bagfile_information"]
                self._promised = int(about["message_count"]) if path.is_dir() else None
                self._is_each_compressed = str(about.get("compression_mode")).lower() == "message"
            except (LookupError, TypeError, ValueError):
                log.warning("%s is damaged, so the bag is read without it.", index)

    def records(self, progress: Callable[[float], object] = lambda _: None) -> Iterator[Record]:
        """In the order written. `progress` is told each further fraction read."""
        import zstandard

        count, total_bytes = 0, max(1, sum(file.stat().st_size for file in self._files))
        for file in self._files:
            left = file.stat().st_size
            try:
                for topic, logged_ns, data in self._read(file):
                    count += 1
                    progress(min(left, len(data)) / total_bytes)
                    left -= min(left, len(data))
                    if self._is_each_compressed:
                        data = zstandard.decompress(data, MAX_RECORD_BYTES)
                    yield topic, logged_ns, data
            except (sqlite3.DatabaseError, zstandard.ZstdError):
                self.is_cut = True
        if not self._has_warned and self._promised not in (None, count):
            log.warning("%s holds %d messages, though its index says %d.", self.path, count, self._promised)
        elif not self._has_warned and self.is_cut:
            log.warning("%s was cut off, so the %d messages before the cut are read.", self.path, count)
        self._has_warned = True

    def _read(self, file: Path) -> Iterator[Record]:
        import zstandard

        journal = file.with_name(file.name + "-wal")
        if file.suffix != ".zstd" and not journal.exists():
            yield from {".mcap": self._read_mcap, ".db3": _read_sqlite, ".bag": _read_ros1}[file.suffix](file)
            return
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, file.name.removesuffix(".zstd"))
            with (zstandard.open if file.suffix == ".zstd" else open)(file, "rb") as source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
            if journal.exists():  # reading the database folds its journal in
                shutil.copy(journal, folder)
                with closing(sqlite3.connect(copy)) as database:
                    database.execute("pragma journal_mode = delete")
            yield from self._read(copy)

    def _read_mcap(self, file: Path) -> Iterator[Record]:
        from mcap import exceptions, records, stream_reader

        schemas, topics = {0: records.Schema(0, b"", "", "")}, dict[int, Topic]()
        with file.open("rb") as stream:
            try:
                for record in stream_reader.StreamReader(stream, record_size_limit=MAX_RECORD_BYTES).records:
                    if isinstance(record, records.Message):
                        yield topics[record.channel_id], record.log_time, record.data
                    elif isinstance(record, records.Schema):
                        schemas[record.id] = record
                    elif isinstance(record, records.Channel):
                        schema = schemas[record.schema_id]
                        topics[record.id] = Topic(record.topic, schema.name, schema.data, schema.encoding)
                    elif isinstance(record, records.Metadata) and record.name == "deepaoa_ros":
                        _check_version(file, int(record.metadata["format_version"]))
            except InputError:
                raise
            except (exceptions.McapError, struct.error, LookupError, RuntimeError, ValueError) as error:
                if isinstance(error, exceptions.InvalidMagic) and not topics:
                    raise InputError(f"{file} is not an MCAP file.") from None
                self.is_cut = True


def _check_version(file: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"{file} was made by a later release of deepaoa_ros: upgrade to read it.")


def _read_sqlite(file: Path) -> Iterator[Record]:
    """Directly, since rosbags finds no messages in a bag whose index and database describe a topic differently."""
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as database:
        schemas = {}
        if database.execute("select 1 from sqlite_master where name = 'message_definitions'").fetchone():
            rows = database.execute("select topic_type, encoded_message_definition, encoding from message_definitions")
            schemas = {kind: (text.encode(), encoding) for kind, text, encoding in rows}
        rows = database.execute("select id, name, type from topics")
        topics = {key: Topic(name, kind, *schemas.get(kind, ())) for key, name, kind in rows}
        for key, logged_ns, data in database.execute("select topic_id, timestamp, data from messages order by id"):
            yield topics[key], logged_ns, data


def _read_ros1(file: Path) -> Iterator[Record]:
    from rosbags.rosbag1 import Reader, ReaderError

    try:
        with Reader(file) as reader:
            for connection, logged_ns, data in reader.messages():
                yield Topic(connection.topic, connection.msgtype, is_ros1=True), logged_ns, data
    except ReaderError as error:
        raise InputError(f"{file} can't be read as a ROS 1 bag ({str(error).rstrip('.')}).") from None
