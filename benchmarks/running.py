"""What the benchmarks of running graphs share."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).parents[1]
DEEPAOA = Path(sys.executable).with_name("deepaoa")
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.setdefault("ROS_DOMAIN_ID", str(50 + os.getpid() % 50))
sys.path.insert(0, str(ROOT / "test"))  # for the tests' scenes, which share no code with the product


@contextmanager
def graph(*arguments, prefix=(), **options):
    process = subprocess.Popen([*prefix, DEEPAOA, "run", *arguments], stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def nodes_of(process):
    pids = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return {Path(f"/proc/{pid}/cmdline").read_text().split("nodes.")[1].split()[0]: pid for pid in pids}


def cpu_s(pid):
    """Of each of its threads."""
    return {
        task.name: int((task / "schedstat").read_text().split()[0]) / 1e9
        for task in Path(f"/proc/{pid}/task").iterdir()
    }


def memory_mb(pid, kind="Pss"):
    """Pss shares each library's pages among the processes that use it; Rss counts them in each."""
    return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split(f"\n{kind}:")[1].split()[0]) / 1024


def command_cost(*arguments):
    """Wall seconds, CPU seconds of all threads, and peak MB, start-up included."""
    # A small go-between, because a child's peak memory starts from its parent's.
    measure = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, stderr=s.DEVNULL, "
        "check=True); use = r.getrusage(r.RUSAGE_CHILDREN); print(use.ru_utime + use.ru_stime, use.ru_maxrss / 1024)"
    )
    began = time.monotonic()
    cpu, megabytes = map(
        float, subprocess.check_output([sys.executable, "-Sc", measure, DEEPAOA, *map(str, arguments)]).split()
    )
    return time.monotonic() - began, cpu, megabytes


@contextmanager
def listening(*wanted):
    """A function that waits, calling back for each (type, topic, callback)."""
    import rclpy

    with patch.dict(os.environ, FASTRTPS_DEFAULT_PROFILES_FILE=str(ROOT / "test/nodes/observer_dds.xml")):
        rclpy.init()
        node = rclpy.create_node("benchmark")
    for subscription in wanted:
        node.create_subscription(*subscription, 500)

    def wait(duration_s, until=lambda: False):
        end = time.monotonic() + duration_s
        while time.monotonic() < end and not until():
            rclpy.spin_once(node, timeout_sec=0.01)

    try:
        yield wait
    finally:
        rclpy.shutdown()
