import itertools
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

DOMAINS = itertools.count(os.getpid())


class Running:
    """A process whose output goes to files."""

    def __init__(self, command, folder, **options):
        self._output, self._errors = (folder / f"{uuid.uuid4().hex}.{kind}" for kind in ("out", "err"))
        with self._output.open("w") as output, self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                [*map(str, command)], stdin=subprocess.DEVNULL, stdout=output, stderr=errors, cwd=folder, **options
            )

    output = property(lambda self: self._output.read_text())
    errors = property(lambda self: self._errors.read_text())

    def children(self):
        """Each node's process id, by name."""
        pids = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        return {Path(f"/proc/{pid}/cmdline").read_text().split("nodes.")[1].split()[0]: int(pid) for pid in pids}

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()

    def wait(self):
        return self.process.wait(60)


class Observer:
    """An outside node, in a namespace of its own."""

    def __init__(self):
        import rclpy

        self.namespace = f"/test_{uuid.uuid4().hex[:8]}"
        self._context = rclpy.Context()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(Path(__file__).with_name("observer_dds.xml")))
            rclpy.init(context=self._context, signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
            self.node = rclpy.create_node("observer", namespace=self.namespace, context=self._context)
        self._executor = rclpy.executors.SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._reports = self.listen("/diagnostics", "diagnostic_msgs.msg.DiagnosticArray")

    def listen(self, topic, type_name):
        """A list that the topic's messages are appended to."""
        module, _, name = type_name.rpartition(".")
        received = []
        kind = getattr(__import__(module or "deepaoa_ros.msg", fromlist=[name]), name)
        self.node.create_subscription(kind, topic, lambda message: received.append(message), 500)
        return received

    def status(self, node):
        """A node's latest level, sentence and counters."""
        own = [s for report in self._reports for s in report.status if s.name == f"{self.namespace}/{node}"]
        return (own[-1].level[0], own[-1].message, {v.key: v.value for v in own[-1].values}) if own else (None, "", {})

    def until(self, condition, timeout_s=30):
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self._executor.spin_once(timeout_sec=0.02)

    def linger(self, duration_s):
        end = time.monotonic() + duration_s
        self.until(lambda: time.monotonic() > end)

    def call(self, service, kind, **request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**request))
        self.until(future.done)
        return future.result()

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()


@pytest.fixture
def observer(ros, monkeypatch):
    """In a domain of its own, so that no test inherits the shared memory of nodes that another has killed."""
    monkeypatch.setenv("ROS_DOMAIN_ID", str(1 + next(DOMAINS) % 45))
    observer = Observer()
    yield observer
    observer.close()


@pytest.fixture
def start(ros, tmp_path, monkeypatch):
    """Starts a program from the installation, and sees that it ends."""
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin", prepend=":")
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))
    started = []

    def start(*command, **options):
        started.append(Running(command, tmp_path, **options))
        return started[-1]

    yield start
    for running in started:
        running.process.terminate()
        running.wait()
        print(running.errors)
    assert not any("Traceback" in running.errors for running in started)


@pytest.fixture
def run(start, observer):
    def run(graph, *arguments, **options):
        return start("deepaoa", "run", graph, f"namespace:={observer.namespace}", *arguments, **options)

    return run


@pytest.fixture
def live(run):
    return lambda *arguments: run("live", *arguments)
