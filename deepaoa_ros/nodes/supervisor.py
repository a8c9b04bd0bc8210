"""Runs a graph without `ros2 launch`: a process for each node, all stopped together."""

import ctypes
import logging
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

import yaml

from deepaoa_ros.errors import InputError
from deepaoa_ros.nodes.graphs import PACKAGE, Process, plan
from deepaoa_ros.nodes.restarts import Restarts

GRACE_S = 5.0
PR_SET_PDEATHSIG = 1

log = logging.getLogger(__name__)


def prepare_ros() -> None:
    if not find_spec("rclpy") or not find_spec("deepaoa_ros.msg"):
        raise InputError("The nodes need ROS 2: install on x86-64 Linux with pip, or build with colcon under Jazzy.")
    os.environ["AMENT_PREFIX_PATH"] = os.pathsep.join(filter(None, [os.getenv("AMENT_PREFIX_PATH"), sys.prefix]))
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    os.environ.setdefault("RCUTILS_CONSOLE_OUTPUT_FORMAT", "[{name}] {severity}: {message}")


def run_graph(graph: str, given: Mapping[str, str], duration_s: float = math.inf) -> int:
    """Run until interrupted, until the time is up, or until a node stops for good. Returns the exit status."""
    prepare_ros()
    from ament_index_python import get_package_share_directory

    processes = plan(graph, given, Path(get_package_share_directory(PACKAGE)))

    interrupts: list[int] = []
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda number, _: interrupts.append(number))
    children: dict[Process, subprocess.Popen[bytes]] = {}
    deadline, restarts = time.monotonic() + duration_s, Restarts()
    try:
        for process in processes:
            children[process] = _spawn(process)
        while not interrupts and time.monotonic() < deadline:
            time.sleep(0.1)
            for process, child in children.items():
                if (status := child.poll()) is None or interrupts:
                    continue
                again, sentence = restarts.decide(process.executable, status)
                if status:
                    log.error(sentence)
                if not again:
                    return int(bool(status))
                children[process] = _spawn(process)
        return 0
    finally:
        _stop(children)


def _spawn(process: Process) -> subprocess.Popen[bytes]:
    # Running the module itself would put the working folder, and whatever is in it, on the node's import path.
    module = f"import sys; del sys.path[0]; from {PACKAGE}.nodes.{process.executable} import main; main()"
    command = [sys.executable, "-c", module] if process.package == PACKAGE else [process.executable]
    command += [*process.arguments, "--ros-args", "-r", f"__ns:={process.namespace}"]
    for name, value in process.parameters.items():
        # ROS reads each value as YAML. Quoted, a path such as "1e3" or "[a]" stays text.
        style = '"' if isinstance(value, str) else None
        text = yaml.safe_dump(value, default_style=style, width=math.inf, allow_unicode=True).splitlines()[0]
        command += ["-p", f"{name}:={text}"]
    return subprocess.Popen(command, preexec_fn=_prepare_child)


def _prepare_child() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # until the node is ready for Ctrl-C, and can exit cleanly
    # Even if we are killed outright, the kernel then stops the node.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def _stop(children: Mapping[Process, subprocess.Popen[bytes]]) -> None:
    for child in children.values():
        child.terminate()
    deadline = time.monotonic() + GRACE_S
    for process, child in children.items():
        try:
            child.wait(max(0.0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            log.warning("The %s node didn't stop in %g s, and was killed.", process.executable, GRACE_S)
            child.kill()
            child.wait()
