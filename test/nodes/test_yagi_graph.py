import os
import shutil
import signal
import socket
import time

import numpy as np
import pytest
import roboclaw


def azimuth_deg(message):
    return np.degrees(message.bearings[0].azimuth)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_the_simulated_rig_is_recorded_labelled_and_drawn(run, observer, tmp_path, deepaoa):
    heard = observer.listen("yagi/bearings", "BearingArray")
    drawn = observer.listen("markers", "visualization_msgs.msg.MarkerArray")
    graph = run("yagi", "source:=sim", "turn_s:=1", "heading_deg:=30", "output:=bag")
    observer.until(lambda: len(heard) > 3 and "from north" in observer.status("yagi")[1])
    assert graph.interrupt() == 0 and all(abs(azimuth_deg(message) + 60) < 22 for message in heard)
    assert {"sweep/power", "868MHz/arrow", "labels/truth0"} <= {m.ns for array in drawn for m in array.markers}
    assert deepaoa("yagi", "estimate", tmp_path / "bag").column("bearing_deg")[-1] == pytest.approx(90, abs=22)
    assert deepaoa("yagi", "train", tmp_path / "bag", "--output", tmp_path / "m").refused("at least 8 labelled turns")


def test_a_roboclaw_with_bad_checksums_a_pulled_cable_a_kill_and_a_stall(run, observer, tmp_path):
    controller, heard = roboclaw.Controller(tmp_path / "motor"), observer.listen("yagi/bearings", "BearingArray")
    controller.garbles_every = 23
    graph = run("yagi", "source:=sim", "motor:=motor", "counts_per_turn:=3600", "turn_s:=1.5")
    observer.until(lambda: len(heard) > 1)

    controller.pull()
    observer.until(lambda: "doesn't answer" in observer.status("yagi")[1] and not controller.is_driven)
    count = len(heard)
    controller.plug()
    observer.until(lambda: len(heard) > count)

    os.kill(graph.children()["yagi"], signal.SIGKILL)
    time.sleep(0.55)
    assert not controller.is_driven
    observer.until(lambda: len(heard) > count + 1)

    controller.is_jammed = True
    assert graph.wait() == 1 and "stalled" in graph.errors and not controller.is_driven
    assert np.ptp([azimuth_deg(message) for message in heard]) < 12
    controller.pull()


@pytest.mark.skipif(not shutil.which("rotctld"), reason="needs Hamlib's rotctld")
def test_hamlibs_dummy_rotator_is_swept_back_and_stopped(run, start, observer):
    port, heard = free_port(), observer.listen("yagi/bearings", "BearingArray")
    graph = run("yagi", "source:=sim", "rotator:=rotctld", f"motor:=127.0.0.1:{port}")
    observer.until(lambda: "doesn't answer" in observer.status("yagi")[1])
    start("rotctld", "-m", 1, "-T", "127.0.0.1", "-t", port, "-C", "min_az=0,max_az=180")
    observer.until(lambda: heard, 45)
    assert graph.interrupt() == 0 and azimuth_deg(heard[0]) == pytest.approx(-60, abs=22)
    with socket.create_connection(("127.0.0.1", port)) as link:
        angles = [(link.send(b"p\n"), time.sleep(0.3), float(link.recv(99).split()[0]))[2] for _ in range(2)]
    assert angles[0] == angles[1] < 178
