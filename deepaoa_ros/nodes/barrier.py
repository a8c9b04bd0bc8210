"""Holds a source back until the nodes of its graph have found one another, so that no first frame is lost."""

import threading

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

POLL_S = 0.05


class Barrier:
    """Each node makes one after all its other subscriptions.

    DDS announces a node's subscriptions in order, so whoever has matched this one has matched the rest. A node that
    has matched every peer's says so, and `passed` is set when they all have.
    """

    def __init__(self, node: Node, graph_size: int) -> None:
        self.passed = threading.Event()
        self._node, self._graph_size = node, graph_size
        self._ready: set[str] = set()
        if not graph_size:
            self.passed.set()
            return
        latched = QoSProfile(depth=graph_size, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publisher = node.create_publisher(String, "_ready", latched)
        node.create_subscription(String, "_ready", self._on_ready, latched)
        self._timer = node.create_timer(POLL_S, self._poll)

    def _poll(self) -> None:
        if self._publisher.get_subscription_count() >= self._graph_size:
            self._publisher.publish(String(data=self._node.get_name()))
            self._timer.cancel()

    def _on_ready(self, message: String) -> None:
        self._ready.add(message.data)
        if len(self._ready) >= self._graph_size:
            self.passed.set()
