"""The real graph, a process for each node, seen from outside."""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from scenes import plane_wave, steady_source, write_sigmf

from deepaoa_ros import offline

NODES = ("receiver", "detector", "estimator", "visualizer")


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def stamp_ns(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def prefix():
    """The virtual environment, or colcon's folder."""
    folders = [sys.prefix, *os.getenv("AMENT_PREFIX_PATH", "").split(":")]
    return next(folder for folder in folders if Path(folder, "lib/deepaoa_ros").is_dir())


@pytest.mark.parametrize(("estimator", "method"), [("auto", "deepaoanet"), ("music", "music")])
def test_an_outside_subscriber_gets_bearings_within_a_degree(live, observer, tmp_path, estimator, method):
    (tmp_path / "scene.yaml").write_text("transmitters: [{azimuth_deg: 37, burst_s: 0.5, period_s: 0.8}]")
    bearings, spectra = observer.listen("bearings", "BearingArray"), observer.listen("spectrum", "Spectrum")
    markers = observer.listen("markers", "visualization_msgs.msg.MarkerArray")
    graph = live("source:=sim", "input:=scene.yaml", f"estimator:={estimator}")
    observer.until(
        lambda: len(bearings) > 25 and spectra and markers and all(observer.status(n)[0] == 0 for n in NODES)
    )

    assert np.allclose([np.degrees(b.azimuth) for message in bearings for b in message.bearings], 37, atol=1)
    assert {(m.method, m.frequency, m.header.frame_id) for m in bearings} == {(method, 868e6, "array")}
    assert abs(stamp_ns(bearings[-1]) - time.time_ns()) < 5e9
    tips = {m.ns.split("/")[1]: m.points[1] for array in markers for m in array.markers if m.ns.endswith("arrow")}
    assert np.degrees(np.arctan2(tips["arrow"].y, tips["arrow"].x)) == pytest.approx(37, abs=1)
    assert tips["mirror_arrow"].x == pytest.approx(-tips["arrow"].x)
    assert all(m.lifetime.sec == 2 and m.header.frame_id == "array" for m in markers[-1].markers)
    assert graph.interrupt() == 0 and graph.errors == ""


def test_a_recording_plays_in_real_time_loses_nothing_and_gives_the_offline_bearings(live, observer, tmp_path):
    meta = write_sigmf(tmp_path / "1e3 [a]", steady_source(plane_wave(-21), 3.0, 256e3), "ci16_le", 256e3)
    covariances, bearings = observer.listen("covariance", "Covariance"), observer.listen("bearings", "BearingArray")
    graph = live("source:=file", f"input:={meta.name}")
    observer.until(lambda: covariances)
    began = time.monotonic()
    observer.until(lambda: graph.process.poll() is not None)

    expected = list(offline.estimate(meta))
    assert graph.wait() == 0 and time.monotonic() - began > 2.5
    assert [message.sequence for message in covariances] == list(range(len(expected)))
    assert [stamp_ns(message) for message in bearings] == [measurement.stamp_ns for measurement in expected]
    assert [m.bearings[0].azimuth for m in bearings] == pytest.approx(
        [m.bearings[0].azimuth for m in expected], abs=1e-5
    )


def test_the_demo_prints_estimate_against_truth(start, observer):
    demo = start("deepaoa", "demo", f"namespace:={observer.namespace}")
    observer.until(lambda: demo.output.count("\n") > 15)
    assert demo.interrupt() == 0
    heading, *rows = (line.split() for line in demo.output.splitlines()[:16])
    errors = [float(row[heading.index("error_deg")]) for row in rows if "-" not in row]
    assert len(errors) > 12 and np.allclose(errors, 0, atol=1.5) and np.median(np.abs(errors)) < 0.5


def test_a_fault_reaches_diagnostics_and_parameters_describe_themselves(live, observer, tmp_path):
    from rcl_interfaces.srv import DescribeParameters

    (tmp_path / "scene.yaml").write_text("receiver: {sample_rate_hz: 250e3, noise_dbfs: -15, gains_db: [0, -20]}")
    (tmp_path / "params.yaml").write_text(
        "/**/receiver: {ros__parameters: {source: file, input: scene.yaml, bandwidth: 50000}}"
    )
    frames = observer.listen("iq", "IqFrame")
    live("source:=sim", "params_file:=params.yaml")
    observer.until(lambda: observer.status("detector")[0] == 1 and frames)
    assert observer.status("detector")[1].startswith("Channel 1 is")
    assert (frames[0].front_end.source, frames[0].front_end.bandwidth) == ("sim", 50e3)
    [described] = observer.call("receiver/describe_parameters", DescribeParameters, names=["spacing"]).descriptors
    assert "metres" in described.description and "from 0.001" in described.additional_constraints


def test_a_node_that_dies_is_named_and_comes_back_unless_it_keeps_dying(live, observer):
    bearings, graph = observer.listen("bearings", "BearingArray"), live("source:=sim")
    observer.until(lambda: bearings)
    for node in (*NODES, "detector", "detector"):
        children, killed_ns = graph.children(), time.time_ns()
        os.kill(children[node], signal.SIGKILL)
        observer.until(lambda since=killed_ns: stamp_ns(bearings[-1]) > since + 3e8 or graph.process.poll())
        assert f"The {node} node was killed by SIGKILL" in graph.errors
    assert graph.wait() == 1 and "3 times in a minute" in graph.errors and not any(map(alive, children.values()))


def test_killing_the_launcher_leaves_no_orphans(live, observer):
    graph = live("source:=sim")
    observer.until(lambda: observer.status("receiver")[0] is not None)
    children = graph.children()
    graph.process.kill()
    observer.until(lambda: not any(map(alive, children.values())))
    assert len(children) == 4


@pytest.mark.parametrize("interrupts", [1, 2])
def test_each_executable_exits_cleanly(start, observer, interrupts):
    arguments = "--ros-args", "-r", f"__ns:={observer.namespace}", "-p", "source:=sim"
    nodes = {name: start(f"{prefix()}/lib/deepaoa_ros/{name}", *arguments) for name in (*NODES, "monitor")}
    observer.until(
        lambda: all(observer.status(name)[0] == 0 for name in nodes) and observer.status("estimator")[2]["method"]
    )
    for _ in range(interrupts):
        for node in nodes.values():
            node.process.send_signal(signal.SIGINT)
        time.sleep(0.05)
    assert {name: (node.wait(), node.errors) for name, node in nodes.items()} == dict.fromkeys(nodes, (0, ""))


def test_a_node_refuses_a_bad_parameter_in_one_sentence(start):
    node = start(f"{prefix()}/lib/deepaoa_ros/receiver", "--ros-args", "-p", "bandwidth:=-5")
    assert node.wait() == 1 and node.errors == "bandwidth must be a number from 100 to 1e+08, not '-5'.\n"


@pytest.mark.parametrize(
    ("arguments", "node", "cause"),
    [
        (["source:=file", "input:=absent"], "receiver", "No such file"),
        (["source:=sim", "frequency:=433e6"], "receiver", "give array"),
        (["source:=sim", "elements:=3", "radius:=0.1", "estimator:=deepaoanet"], "estimator", "a circle of 3"),
    ],
)
def test_bad_input_stops_the_graph_with_its_cause(live, arguments, node, cause):
    graph = live(*arguments)
    assert graph.wait() == 1
    first, second = graph.errors.splitlines()
    assert cause in first and node in second


@pytest.mark.parametrize(("node", "counter", "least"), [("estimator", "lost", 31), ("receiver", "overflows", 1)])
def test_a_node_that_was_starved_drops_its_backlog_and_counts_it(live, observer, node, counter, least):
    heard, graph = observer.listen("bearings", "BearingArray"), live("source:=sim")
    observer.until(lambda: heard)
    os.kill(pid := graph.children()[node], signal.SIGSTOP)
    observer.linger(5)
    heard.clear()
    os.kill(pid, signal.SIGCONT)
    observer.until(lambda: len(heard) > 1)
    ages_s = [time.time() - message.header.stamp.sec - 1 for message in heard[1:]]  # one may have been half done
    observer.until(lambda: "overloaded" in observer.status(node)[1])
    assert max(ages_s) < 3 and int(observer.status(node)[2][counter]) >= least
