"""What every node shares: checked parameters, diagnostics, logging and a clean exit."""

import logging
import signal
import sys
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer
from std_srvs.srv import Trigger

from deepaoa_ros.errors import InputError, explain
from deepaoa_ros.nodes.barrier import Barrier
from deepaoa_ros.nodes.process import prepare_process
from deepaoa_ros.nodes.restarts import CRASHED
from deepaoa_ros.settings import GRAPH_SIZE, NODES

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
type Status = tuple[bytes, str, dict[str, object]]
LEVELS = {logging.INFO: OK, logging.WARNING: WARN, logging.ERROR: ERROR}
QUEUE = 256  # reliable, since best effort loses large frames, and a second deep with 16 channels
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
LISTENER_WAIT_S = 20.0
SETTLE_S = 0.3  # for subscribers outside the graph
DRAIN_S = 1.0  # after a source's last frame, for the nodes downstream
SILENCE_S = 3.0
STALE_NS = 2 * 10**9
LOSS_MEMORY_S = 10.0


class BaseNode(Node):
    """Declares the parameters that `settings.NODES` lists under its name, and reports `status` once a second."""

    linger_s = 0.0  # how long it goes on listening once it is told to stop

    def __init__(self, name: str) -> None:
        super().__init__(name)
        library_log = logging.getLogger("deepaoa_ros")
        library_log.handlers = [RosLogHandler(self)]
        library_log.setLevel(logging.INFO)
        self.finished = False
        self.settings: dict[str, Any] = {}
        self._declared = (*NODES[name], GRAPH_SIZE)
        for setting in self._declared:
            # Dynamic typing lets a person write 868000000 for 868000000.0; `parse` checks type and range.
            descriptor = ParameterDescriptor(
                description=setting.description,
                additional_constraints=setting.constraint,
                read_only=not setting.adjustable,
                dynamic_typing=True,
            )
            self.settings[setting.name] = setting.parse(
                self.declare_parameter(setting.name, setting.default, descriptor).value
            )
        self.add_on_set_parameters_callback(self._on_parameters)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_timer(1.0, self._report)

    def create_timer(self, period_s: float, callback: Callable[[], object]) -> Timer:  # type: ignore[override]
        """On the system's clock, a step back would stop it for as long."""
        return super().create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def start(self) -> None:
        """Called once the node is built."""
        self.barrier = Barrier(self, self.settings["graph_size"])

    def status(self) -> Status:
        """A level, a sentence, and counters."""
        return OK, "Running.", {}

    def change(self, settings: dict[str, Any]) -> None:
        """Take up adjusted settings, or refuse them with an InputError."""

    def offer(self, name: str, action: Callable[[], object]) -> None:
        """A Trigger service, which fails with the action's InputError."""

        def respond(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                action()
                response.success = True
            except InputError as error:
                response.message = str(error)
            return response

        self.create_service(Trigger, name, respond)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        given = {parameter.name: parameter.value for parameter in parameters}
        try:
            changed = {s.name: s.parse(given[s.name]) for s in self._declared if s.name in given}
            self.change(self.settings | changed)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings |= changed
        return SetParametersResult(successful=True)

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


class SourceNode(BaseNode, ABC):
    """A node that does its `work` in a thread, from when the graph is ready, and ends when that does."""

    @abstractmethod
    def work(self, stop: threading.Event) -> None: ...

    def start(self) -> None:
        super().start()
        self._stop, self._worker = threading.Event(), ThreadPoolExecutor(1)
        self._working = self._worker.submit(self._work_when_heard)
        ended = self.create_guard_condition(self._finish)
        self._working.add_done_callback(lambda _: ended.trigger())

    def destroy_node(self) -> None:
        self._stop.set()
        self._worker.shutdown()
        super().destroy_node()

    def _work_when_heard(self) -> None:
        """The first messages would be lost on nodes that are still starting."""
        deadline = time.monotonic() + LISTENER_WAIT_S
        while not (self.barrier.passed.wait(0.05) or self._stop.is_set() or time.monotonic() > deadline):
            pass
        self._stop.wait(SETTLE_S)
        self.work(self._stop)

    def _finish(self) -> None:
        self._working.result()  # the thread's error, if it had one, ends the node
        self.finished = True


class Inflow:
    """Watches a topic of numbered frames for silence and for losses."""

    def __init__(self, topic: str, sender: str) -> None:
        self._topic, self._sender = topic, sender
        self._next: dict[float, int] = {}
        self._last_frame_at, self._last_loss_at = time.monotonic(), -LOSS_MEMORY_S
        self.num_frames = self.num_lost = 0

    def note(self, frequency_hz: float, sequence: int, delivery: dict[str, int]) -> bool:
        """Whether the frame is fresh. One that has waited too long in its queue counts as lost."""
        self._last_frame_at, is_stale = time.monotonic(), time.time_ns() - delivery["source_timestamp"] > STALE_NS
        if lost := max(0, sequence - self._next.get(frequency_hz, sequence)) + is_stale:
            self.num_lost, self._last_loss_at = self.num_lost + lost, self._last_frame_at
        self._next[frequency_hz] = sequence + 1
        self.num_frames += 1
        return not is_stale

    def status(self, faults: list[str], counters: dict[str, object]) -> Status:
        """A node's status, given its own faults and counters."""
        now, counters = time.monotonic(), {"frames": self.num_frames, "lost": self.num_lost} | counters
        if now - self._last_frame_at > SILENCE_S:
            return ERROR, f"Nothing is arriving on {self._topic}: check the {self._sender} node.", counters
        if now - self._last_loss_at < LOSS_MEMORY_S:
            faults = [*faults, f"Frames were lost on {self._topic}: this computer or its network is overloaded."]
        return summarise(faults, counters)


def summarise(faults: list[str], counters: dict[str, object], otherwise: str = "Running.") -> Status:
    return (WARN, " ".join(faults), counters) if faults else (OK, otherwise, counters)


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
    for number in STOP_SIGNALS:
        signal.signal(number, lambda number, _: interrupts.append(number))
    prepare_process()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, executor = None, SingleThreadedExecutor()
    try:
        node = make_node()
        node.start()
        executor.add_node(node)
        while not interrupts and not node.finished:
            executor.spin_once(timeout_sec=0.2)
        deadline = time.monotonic() + node.linger_s
        while time.monotonic() < deadline:
            executor.spin_once(timeout_sec=0.02)
    except (InputError, OSError) as error:
        sys.exit(explain(error))
    except Exception:
        traceback.print_exc()
        sys.exit(CRASHED)
    finally:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        executor.shutdown()
        if node:
            node.destroy_node()
        rclpy.shutdown()
