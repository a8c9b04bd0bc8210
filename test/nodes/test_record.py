"""The record and replay graphs."""

import os
import pty
import resource
import signal
import time
import tty

import numpy as np
import pytest
from earth import gga, moved

from deepaoa_ros import offline
from deepaoa_ros.recordings.bags import Bag
from deepaoa_ros.recordings.decoding import measurement


def read(path, topic):
    return [content for _, _, content in Bag(path).read([topic])]


def summary(measurements):
    return {m.stamp_ns: pytest.approx(m.bearings[0].azimuth, abs=1e-3) for m in measurements}


def test_a_simulated_walk_replays_and_estimates_as_it_ran(run, start, observer, tmp_path, deepaoa):
    heard = observer.listen("bearings", "BearingArray")
    graph = run("record", "source:=sim", "output:=walk")
    observer.until(lambda: len(heard) > 20 and "Labelled: " in graph.errors)
    assert graph.interrupt() == 0 and run("record", "source:=sim", "output:=walk").wait() == 1
    observer.linger(0.2)
    recorded = read(tmp_path / "walk", "bearings")
    frames = read(tmp_path / "walk", "covariance")
    assert [frame.sequence for frame in frames] == list(range(len(frames))) and not frames[0].detected
    assert "-80 deg" in deepaoa("bag", "info", tmp_path / "walk").output

    heard.clear()
    replay = run("replay", "input:=walk", "rate:=4")
    observer.until(lambda: replay.process.poll() is not None)
    for again in map(measurement, heard), offline.estimate(tmp_path / "walk"):
        assert summary(recorded) == {m.stamp_ns: m.bearings[0].azimuth for m in list(again)[: len(recorded)]}


def test_killed_outright_the_bag_holds_all_but_the_last_second(run, observer, tmp_path):
    heard = observer.listen("covariance", "Covariance")
    graph = run("record", "source:=sim", "output:=walk", start_new_session=True)
    observer.until(lambda: len(heard) > 37)
    os.killpg(graph.process.pid, signal.SIGKILL)
    sequences = [frame.sequence for frame in read(tmp_path / "walk", "covariance")]
    assert sequences == list(range(len(sequences))) and len(sequences) > heard[-1].sequence - 1 / 0.064


def test_a_disk_that_fills_leaves_a_readable_bag(run, tmp_path):
    nearly = run("record", "source:=sim", "output:=a", "reserve_mb:=1e11")
    assert nearly.wait() == 1 and "MB free" in nearly.errors and (tmp_path / "a/metadata.yaml").exists()
    size = 4_000_000  # room for DDS's own shared memory
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))  # noqa: E731
    full = run("record", "source:=sim", "output:=b", "iq:=true", preexec_fn=limit)
    assert full.wait() == 1 and "Recording has stopped" in full.errors and "Traceback" not in full.errors
    assert len(read(tmp_path / "b", "iq")) > 10


def test_an_angle_is_typed_changed_and_cleared(run, start, observer):
    labels = observer.listen("labels", "BearingArray")
    run("live", "source:=sim", "azimuth_deg:=10")
    for value, method, azimuth_deg in (10, "typed", 10), (-20, "typed", -20), ("none", "simulator", None):
        assert start("deepaoa", "set", f"azimuth_deg:={value}", "--namespace", observer.namespace).wait() == 0
        observer.linger(0.3)
        labels.clear()
        observer.until(lambda: len(labels) > 1)
        assert labels[-1].method == method and azimuth_deg in (None, round(np.degrees(labels[-1].bearings[0].azimuth)))


def test_the_labeler_on_serial_ports_and_an_imu(run, observer):
    from sensor_msgs.msg import Imu

    (gps, gps_port), (lora, lora_port), home = pty.openpty(), pty.openpty(), (-33.9, 151.2)
    tty.setraw(gps_port), tty.setraw(lora_port)
    labels, fixes = observer.listen("labels", "BearingArray"), observer.listen("fix", "sensor_msgs.msg.NavSatFix")
    imu, facing_east = observer.node.create_publisher(Imu, "imu", 10), Imu()
    run("live", "source:=sim", f"gps:={os.ttyname(gps_port)}", f"lora:={os.ttyname(lora_port)}", "declination_deg:=10")
    observer.until(lambda: "no position" in observer.status("labeler")[1])
    for _ in range(12):
        facing_east.header.stamp = observer.node.get_clock().now().to_msg()
        imu.publish(facing_east)
        now_s = round(time.time(), 2) + 3600
        os.write(gps, gga(now_s, home))
        observer.linger(0.3)
        os.write(lora, gga(now_s, moved(home, 100, 100)))
    assert np.degrees(labels[-1].bearings[0].azimuth) == pytest.approx(100 - 45, abs=0.05)
    assert (fixes[-1].latitude, fixes[-1].altitude) == pytest.approx((-33.9, 99.0))
    assert float(observer.status("labeler")[2]["clock_error_s"]) == pytest.approx(-3600, abs=0.1)
