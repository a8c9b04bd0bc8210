"""What a bag holds, in the library's own types."""

import logging
import math
from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from deepaoa_ros.dsp.array import MAX_ELEMENTS
from deepaoa_ros.dsp.frames import Covariance, FrontEnd, IqFrame
from deepaoa_ros.recordings import decoding, definitions
from deepaoa_ros.recordings.bag_storage import Storage, Topic

FLOAT_ARRAY = "std_msgs/msg/Float32MultiArray"
PAPER_RATE_HZ = 500e3  # 2 MS/s, with every fourth sample kept

log = logging.getLogger(__name__)


class Bag(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._has_counted_damage = False

    def read(
        self, topics: Collection[str], progress: Callable[[float], object] = lambda _: None
    ) -> Iterator[tuple[str, str, Any]]:
        """The station, topic and content of each message on those of `decoding.TOPICS` that are asked for."""
        split, num_damaged = cache(decoding.split_topic), 0
        for topic, _, data in self.records(progress):
            if (parts := split(topic.name, topic.type_name)) and parts[1] in topics:
                try:
                    content = decoding.TOPICS[parts[1]][1](_deserialise(topic, data))
                except ValueError:
                    num_damaged += 1
                    continue
                if content:
                    yield *parts, content
        if num_damaged and not self._has_counted_damage:
            log.warning("Skipped %d damaged messages in %s.", num_damaged, self.path)
            self._has_counted_damage = True

    def frames(
        self,
        assumed: Callable[[int], FrontEnd],
        table_samples: float,
        progress: Callable[[float], object] = lambda _: None,
    ) -> Iterator[tuple[str, IqFrame | Covariance, bool]]:
        """The station, the frame, and whether a detector has judged it: our covariances, or else whatever there is.

        The DeepAoANet authors' arrays don't state their front end, so it is `assumed` from their number of channels.
        """
        found = False
        for topic in "covariance", "iq":
            for station, _, frame in self.read([topic], progress):
                found = True
                yield station, frame, topic == "covariance"
            if found:
                return
        layout = None
        for sequence, (logged_ns, values) in enumerate(self._float_arrays()):
            layout = layout or values.shape
            if values.shape == layout:
                end = assumed(len(values))
                if values.shape[0] == values.shape[1]:
                    yield (
                        "",
                        Covariance(logged_ns, sequence, 0, end, values[None], table_samples, np.zeros(1, bool)),
                        False,
                    )
                else:
                    end = FrontEnd(end.array, end.frequency_hz, end.bandwidth_hz, PAPER_RATE_HZ, source=end.source)
                    independent = values.shape[1] * min(1, end.bandwidth_hz / PAPER_RATE_HZ)
                    yield "", IqFrame(logged_ns, sequence, end, values, independent), False

    def _float_arrays(self) -> Iterator[tuple[int, np.ndarray]]:
        """Complex (M, N) samples, or (M, M) covariances."""
        for topic, logged_ns, data in self.records():
            if topic.type_name == FLOAT_ARRAY:
                try:
                    message = _deserialise(topic, data)
                except ValueError:
                    continue
                sizes, count = [dimension.size for dimension in message.layout.dim], len(message.data)
                size = sizes[0] if len(sizes) > 1 else math.isqrt(count // 2) if count <= 2 * MAX_ELEMENTS**2 else 4
                is_samples = count >= 2 * size * 256 and "iq" in topic.name.lower()
                if 2 <= size <= MAX_ELEMENTS and count % (2 * size) == 0 and (is_samples or count == 2 * size**2):
                    yield logged_ns, np.frombuffer(message.data, np.complex64).reshape(size, -1)


def _deserialise(topic: Topic, data: bytes) -> Any:
    from rosbags.serde import SerdeError

    store = definitions.typestore()
    try:
        return (store.deserialize_ros1 if topic.is_ros1 else store.deserialize_cdr)(data, topic.type_name)
    except SerdeError as error:
        raise ValueError(error) from None
