"""What every node shares: checked parameters, diagnostics, logging and a clean exit."""

import logging
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from threadpoolctl import threadpool_limits

from deepaoa_ros.errors import InputError, explain
from deepaoa_ros.nodes.barrier import Barrier
from deepaoa_ros.settings import GRAPH_SIZE, NODES

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
Status = tuple[bytes, str, dict[str, object]]
QUEUE = 64  # reliable, and 4 s deep: best effort loses large frames
SILENCE_S = 3.0
LOSS_MEMORY_S = 10.0


class BaseNode(Node):
    """Declares the parameters that `settings.NODES` lists under its name, and reports `status` once a second."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        library_log = logging.getLogger("deepaoa_ros")
        library_log.handlers = [RosLogHandler(self)]
        library_log.setLevel(logging.INFO)
        self.finished = False
        self.settings: dict[str, Any] = {}
        for setting in *NODES[name], GRAPH_SIZE:
            # Dynamic typing lets a person write 868000000 for 868000000.0; `parse` checks type and range.
            descriptor = ParameterDescriptor(
                description=setting.description,
                additional_constraints=setting.constraint,
                read_only=True,
                dynamic_typing=True,
            )
            self.settings[setting.name] = setting.parse(
                self.declare_parameter(setting.name, setting.default, descriptor).value
            )
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_timer(1.0, self._report)

    def start(self) -> None:
        """Called once the node is built."""
        self.barrier = Barrier(self, self.settings["graph_size"])

    def status(self) -> Status:
        """A level, a sentence, and counters."""
        return OK, "Running.", {}

    def _report(self) -> None:
        level, message, counters = self.status()
        values = [KeyValue(key=key, value=str(value)) for key, value in counters.items()]
        name = self.get_fully_qualified_name()
        status = DiagnosticStatus(
            level=level, name=name, message=message, hardware_id=self.get_namespace(), values=values
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


class Inflow:
    """Watches a topic of numbered frames for silence and for losses."""

    def __init__(self, topic: str, sender: str) -> None:
        self._topic, self._sender = topic, sender
        self._next: dict[float, int] = {}
        self._last_frame_at, self._last_loss_at = time.monotonic(), -LOSS_MEMORY_S
        self.num_frames = self.num_lost = 0

    def note(self, frequency_hz: float, sequence: int) -> None:
        self._last_frame_at = time.monotonic()
        if (lost := sequence - self._next.get(frequency_hz, sequence)) > 0:
            self.num_lost, self._last_loss_at = self.num_lost + lost, self._last_frame_at
        self._next[frequency_hz] = sequence + 1
        self.num_frames += 1

    def status(self, faults: list[str], counters: dict[str, object]) -> Status:
        """A node's status, given its own faults and counters."""
        now, counters = time.monotonic(), {"frames": self.num_frames, "lost": self.num_lost} | counters
        if now - self._last_frame_at > SILENCE_S:
            return ERROR, f"Nothing is arriving on {self._topic}: check the {self._sender} node.", counters
        if now - self._last_loss_at < LOSS_MEMORY_S:
            faults = [*faults, f"Frames were lost on {self._topic}: this computer or its network is overloaded."]
        return (WARN, " ".join(faults), counters) if faults else (OK, "Running.", counters)


class RosLogHandler(logging.Handler):
    """Sends the library's log to the node's."""

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self._logger.warning(record.getMessage())
        else:
            self._logger.info(record.getMessage())


def spin(make_node: Callable[[], BaseNode]) -> None:
    """Run a node until it finishes or is interrupted. rclpy's own handler doesn't survive a second SIGINT."""
    interrupts: list[int] = []
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda number, _: interrupts.append(number))
    threadpool_limits(1, "blas")  # on matrices this small, more threads only burn CPU
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, executor = None, SingleThreadedExecutor()
    try:
        node = make_node()
        node.start()
        executor.add_node(node)
        while not interrupts and not node.finished:
            executor.spin_once(timeout_sec=0.2)
    except (InputError, OSError) as error:
        sys.exit(explain(error))
    finally:
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, signal.SIG_IGN)
        executor.shutdown()
        if node:
            node.destroy_node()
        rclpy.shutdown()
