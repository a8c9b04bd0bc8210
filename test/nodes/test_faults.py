"""The record graph, while things go wrong around it."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from deepaoa_ros.recordings.bags import Bag

SCENE = "{transmitters: [{azimuth_deg: 20}], receiver: {sample_rate_hz: 512e3, tuning_offset_hz: 150e3}}"


@pytest.fixture
def recording(run, observer, tmp_path):
    (tmp_path / "scene.yaml").write_text(SCENE)
    heard = observer.listen("bearings", "BearingArray")

    def more():
        count = len(heard)
        observer.until(lambda: len(heard) > count + 30)

    yield lambda **options: (run("record", "source:=sim", "input:=scene.yaml", "output:=bag", **options), more)
    assert np.allclose([np.degrees(b.azimuth) for message in heard for b in message.bearings], 20, atol=1)


def test_each_node_comes_back_from_a_kill(recording, observer, tmp_path):
    graph, more = recording()
    more()
    for name, pid in graph.children().items():
        os.kill(pid, signal.SIGKILL)
        observer.until(lambda name=name: f"The {name} node was killed" in graph.errors)
        more()
    observer.until(
        lambda: int(observer.status("recorder")[2]["messages"]) > 50 and "bag_2" in observer.status("recorder")[1]
    )
    assert graph.interrupt() == 0 and all(any(Bag(tmp_path / bag).read(["covariance"])) for bag in ("bag", "bag_2"))


def test_steps_of_the_clock_stop_nothing(recording, observer, tmp_path):
    source, library = Path(__file__).parents[1] / "stand_ins/stepped_clock.c", tmp_path / "clock.so"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    offset = np.memmap(tmp_path / "offset", np.int64, "w+", shape=1)
    graph, more = recording(env=os.environ | {"LD_PRELOAD": str(library), "CLOCK_OFFSET": str(offset.filename)})
    reports = observer.listen("/diagnostics", "diagnostic_msgs.msg.DiagnosticArray")
    for offset[0] in 0, -3600, 7200:
        more()
        reports.clear()
        observer.until(lambda: len({report.status[0].name for report in reports}) == 6, 5)
        assert reports[-1].header.stamp.sec - time.time() == pytest.approx(offset[0], abs=5)
    assert graph.interrupt() == 0
