"""Subscriptions that exist only while a person is watching, so that otherwise nothing is computed or sent for them."""

from collections.abc import Callable, Iterable
from typing import Any

from rclpy.node import Node
from rclpy.subscription import Subscription

type Wanted = tuple[type, str, Callable[[Any], None], int]  # a message type, a topic, a callback and a queue's depth


class OnDemand:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._held: dict[str, Subscription] = {}

    def keep(self, wanted: Iterable[Wanted]) -> None:
        """Subscribe to these, and to nothing else."""
        by_topic = {row[1]: row for row in wanted}
        for topic in self._held.keys() - by_topic.keys():
            self._node.destroy_subscription(self._held.pop(topic))
        for topic in by_topic.keys() - self._held.keys():
            self._held[topic] = self._node.create_subscription(*by_topic[topic])
