import itertools
import struct
import threading
import tracemalloc

import numpy as np
import pytest
from heimdall_server import Server, frame
from hypothesis import given
from hypothesis import strategies as st
from scenes import settings_of

from deepaoa_ros.devices.opening import open_source
from deepaoa_ros.pipeline import DetectionStage, EstimationStage
from deepaoa_ros.recordings.heimdall import MAX_PAYLOAD_BYTES, Garbled, Header

WRONG = -60  # the azimuth in every frame that must not be used


def receive(server, enough, **given):
    settings = settings_of("receiver", source="heimdall", input=f"127.0.0.1:{server.port}", **given)
    (source, channelizer), stop, found = open_source(settings), threading.Event(), []
    detection, estimation, watchdog = DetectionStage(), EstimationStage("music"), threading.Timer(20, stop.set)
    watchdog.start()
    for iq in source.frames(channelizer, stop):
        found += [np.degrees(m.bearings[0].azimuth) for m in estimation.process([detection.process(iq)])]
        if found and enough(found):
            stop.set()
    watchdog.cancel()
    server.close()
    return source, np.array(found)


def test_only_right_bearings_come_through_and_they_resume():
    def good(*indices, azimuth_deg=20):
        return [frame(index, azimuth_deg) for index in indices]

    noise = np.random.default_rng(0).bytes(len(frame(0)))
    server = Server(
        [
            [frame(0, WRONG, kind=3), frame(1, kind=1), frame(2, WRONG, synced=0), *good(3, 4, 7), frame(8)[:5000]],
            [*good(9, 10), noise],
            [*good(11, 12), frame(13)[:1024] + noise[1024:]],
            [frame(14, WRONG, claimed=2**32 - 1)],
            [frame(0, WRONG, synced=0), *good(1, 2, 3, 4, azimuth_deg=40)],
        ]
    )
    tracemalloc.start()
    source, found = receive(server, lambda found: found[-1] > 39)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(np.rint(found)) == {20, 40} and peak < 50e6
    assert (source.counters["garbled"], source.counters["gaps"]) == (4, 1) and server.commands == []


def test_it_is_retuned_only_when_asked():
    def frames():
        for index in itertools.count():
            tuned = [struct.unpack_from("<Q", c, 4)[0] for c in server.commands if c.startswith(b"FREQ")]
            yield frame(index, 20 if tuned else WRONG, centre_hz=tuned[0] if tuned else 433_000_000)

    server = Server([frames()])
    _, found = receive(server, len, frequency=868e6, bandwidth=25e3, retune=True, gain=12.5)
    assert found == pytest.approx(20, abs=1)
    assert [command[:4] for command in server.commands] == [b"INIT", b"FREQ", b"GAIN"]
    assert struct.unpack_from("<4I", server.commands[2], 4) == (125,) * 4


def test_iqf_files(tmp_path, deepaoa):
    for index, content in enumerate([frame(0, WRONG, kind=3), frame(1), frame(2), frame(3)[:9999]]):
        (tmp_path / f"{9 - index}.iqf").write_bytes(content + bytes(262_144 * (index < 3)))
    outcome = deepaoa("estimate", tmp_path)
    assert outcome.column("azimuth_deg") == pytest.approx([20] * 4, abs=0.3)
    assert "1 taken while calibrating, 1 that is cut short" in outcome.messages[0]
    assert deepaoa("estimate", tmp_path / "9.iqf").refused("calibrating")


@given(st.integers(0, 255), st.binary(min_size=1, max_size=8))
def test_a_changed_header_is_refused_or_of_bounded_size(place, change):
    raw = bytearray(frame(0, length=64)[:1024])
    raw[place : place + len(change)] = change
    try:
        assert Header.parse(bytes(raw)).payload_bytes <= MAX_PAYLOAD_BYTES
    except Garbled as problem:
        assert str(problem)
