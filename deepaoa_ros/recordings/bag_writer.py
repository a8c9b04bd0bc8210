"""Writing a rosbag2 MCAP bag that can be read up to any moment at which it is cut off."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import Writer

from deepaoa_ros.recordings import definitions
from deepaoa_ros.recordings.bag_storage import FORMAT_VERSION, INDEX, Topic, check_free

SPLIT_BYTES = 1024**3
BUFFER_BYTES = 8192  # about what a kill can lose. Python's default is 16 times that.


@dataclass
class Span:
    first_ns: int = 0
    last_ns: int = 0
    count: int = 0

    def add(self, logged_ns: int) -> None:
        self.first_ns = min(self.first_ns, logged_ns) if self.count else logged_ns
        self.last_ns, self.count = max(self.last_ns, logged_ns), self.count + 1

    def describe(self) -> dict[str, Any]:
        return {
            "starting_time": {"nanoseconds_since_epoch": self.first_ns},
            "duration": {"nanoseconds": self.last_ns - self.first_ns},
            "message_count": self.count,
        }


class BagWriter:
    """Messages go unchunked, because a chunk that is cut off is lost whole. `sync` puts them on the disk."""

    def __init__(self, folder: Path, split_bytes: float = SPLIT_BYTES) -> None:
        check_free(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self._split_bytes = folder, split_bytes
        self.whole, self._files, self._counts = Span(), dict[str, Span](), Counter[Topic]()
        self._open()

    def write(self, topic: Topic, logged_ns: int, data: bytes) -> None:
        if self._file.tell() > self._split_bytes:
            self._finish()
            self._open()
        if topic not in self._channels:
            is_known = topic.type_name in definitions.typestore().types
            text = topic.schema or (definitions.schema(topic.type_name) if is_known else b"")
            schema = self._writer.register_schema(topic.type_name, topic.schema_encoding, text)
            self._channels[topic] = self._writer.register_channel(
                topic.name, "cdr", schema, {"offered_qos_profiles": ""}
            )
        self._writer.add_message(self._channels[topic], logged_ns, data, logged_ns)
        self._counts[topic] += 1
        self._span.add(logged_ns)
        self.whole.add(logged_ns)

    def sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._finish()
        topics = [
            {
                "topic_metadata": {"name": topic.name, "type": topic.type_name}
                | {"serialization_format": "cdr", "offered_qos_profiles": ""},
                "message_count": count,
            }
            for topic, count in self._counts.items()
        ]
        about = {
            "version": 5,
            "storage_identifier": "mcap",
            **self.whole.describe(),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": list(self._files),
            "files": [{"path": name, **span.describe()} for name, span in self._files.items()],
        }
        unfinished = self.folder / f".{INDEX}"
        unfinished.write_text(yaml.safe_dump({"rosbag2_bagfile_information": about}, sort_keys=False))
        unfinished.replace(self.folder / INDEX)

    def _open(self) -> None:
        name = f"{self.folder.resolve().name.lstrip('.')}_{len(self._files)}.mcap"
        self._file, self._channels = (self.folder / name).open("xb", BUFFER_BYTES), dict[Topic, int]()
        self._span = self._files[name] = Span()
        self._writer = Writer(self._file, use_chunking=False)
        self._writer.start("ros2", definitions.PACKAGE)
        self._writer.add_metadata(definitions.PACKAGE, {"format_version": str(FORMAT_VERSION)})
        self.sync()
        for folder in self.folder, self.folder.parent:  # or a power cut could lose the file's very name
            os.fsync(descriptor := os.open(folder, os.O_RDONLY))
            os.close(descriptor)

    def _finish(self) -> None:
        with self._file:
            self._writer.finish()
            self.sync()
