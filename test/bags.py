"""Bags for tests and benchmarks, serialised by rclpy as the nodes would."""

from contextlib import closing

from deepaoa_ros.recordings.bag_storage import Topic
from deepaoa_ros.recordings.bag_writer import BagWriter
from deepaoa_ros.recordings.decoding import TOPICS


def records(contents, station=""):
    """From pairs of a topic and the library's form of a message."""
    from rclpy.serialization import serialize_message

    from deepaoa_ros.nodes import messages
    from deepaoa_ros.nodes.player import PLAYED

    converters = {topic: convert for topic, (_, convert) in PLAYED.items()}
    converters |= {"iq": messages.iq_to_msg, "bearings": messages.measurement_to_msg}
    for topic, content in contents:
        data = serialize_message(converters[topic](content, "array"))
        yield Topic(f"{station}/{topic}", TOPICS[topic][0]), content.stamp_ns, data


def write_bag(path, contents, station="", **options):
    with closing(BagWriter(path, **options)) as writer:
        for record in records(contents, station):
            writer.write(*record)
    return path
