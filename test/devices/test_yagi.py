import itertools
import socket
import subprocess
import threading
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
import roboclaw
from earth import turn_deg
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import gaussian

from deepaoa_ros.devices.roboclaw import RoboClaw
from deepaoa_ros.devices.rotctld import Rotctld
from deepaoa_ros.devices.single import RtlSdr
from deepaoa_ros.devices.soapy import Soapy
from deepaoa_ros.devices.source import Request
from deepaoa_ros.dsp.frames import Block, Tuning
from deepaoa_ros.dsp.power import PowerMeter
from deepaoa_ros.dsp.turns import Turns
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.pattern import GENERIC
from deepaoa_ros.learning.yagi_training import fit_drift_deg
from deepaoa_ros.sim.rig import Rig


def block_of(samples):
    return Block(0, Tuning(868e6, 1.024e6), samples.astype(np.complex64).view(np.float32).reshape(-1, 1, 2))


@pytest.mark.parametrize("bandwidth_hz", [1e3, 25e3, 300e3])
def test_the_meter_reads_a_burst_and_not_silence_dc_or_a_neighbour(bandwidth_hz):
    rng, turns = np.random.default_rng(0), np.arange(16_384) / 1.024e6
    meter = PowerMeter(Tuning(868e6, 1.024e6), 868.2e6, bandwidth_hz)
    rest = 0.3 + 0.03 * np.exp(-2j * np.pi * 300e3 * turns)
    assert not any(meter.read(block_of(rest + 0.003 * gaussian(rng, len(turns)))) for _ in range(200))
    burst = 0.01 * np.exp(2j * np.pi * 200e3 * turns) * (turns > 0.012)
    stamp_ns, power_db = meter.read(block_of(rest + burst + 0.003 * gaussian(rng, len(turns))))
    assert power_db == pytest.approx(-40, abs=0.7) and stamp_ns == pytest.approx(14e6, abs=6e5)


def first_reading(source):
    with closing(source.blocks(threading.Event())) as blocks:
        block = next(itertools.islice(blocks, 1, None))
    meter = PowerMeter(block.tuning, source.request.frequencies_hz[0], None)
    return meter.read(block)[1], 10 * np.log10(meter.noise)


def test_an_rtl_sdr_through_pyrtlsdr(radio):
    radio(serials=["00000001"])
    power_db, noise_db = first_reading(RtlSdr(Request((868e6,)), "", 2.048e6))
    assert power_db - noise_db == pytest.approx(24, abs=2)


@pytest.mark.skipif(not Path("/usr/include/SoapySDR").exists(), reason="needs SoapySDR's headers")
def test_a_radio_through_soapysdr(tmp_path, monkeypatch):
    driver = Path(roboclaw.__file__).with_name("soapy_radio.cpp")
    subprocess.run(["c++", "-std=c++17", "-shared", "-fPIC", driver, "-lSoapySDR", "-o", tmp_path / "a.so"], check=True)
    monkeypatch.setenv("SOAPY_SDR_ROOT", str(tmp_path))  # so that no real radio's driver is loaded
    monkeypatch.setenv("SOAPY_SDR_PLUGIN_PATH", str(tmp_path))
    source = Soapy(Request((2.44e9,)), "driver=standin", 2e6)
    assert first_reading(source)[0] == pytest.approx(-20, abs=0.3) and source.counters["overflows"] == 1
    for which, frequency_hz, cause in ("driver=absent", 2.44e9, "no match"), ("driver=standin", 1e8, "TIMEOUT"):
        with pytest.raises(InputError, match=cause):
            first_reading(Soapy(Request((frequency_hz,)), which, 2e6))


def test_readings_take_the_angle_at_their_own_time():
    turns, sweeps = Turns(has_stops=False), []
    turns.north_deg = 100
    for tick in range(300):
        turns.hear(tick * 10**8 - 25 * 10**6, tick)
        sweeps += filter(None, [turns.turn(tick * 10**8, 4.0 * tick)])
    assert [round(sweep.stamp_ns / 1e8 * 4) for sweep in sweeps] == [100, 460, 820]
    assert abs(turn_deg(-np.degrees(sweeps[1].azimuths) - (4 * sweeps[1].power_db - 1))).max() < 1e-6


def hundred_turns(link, **options):
    """Each turn's bearing of a transmitter 60 degrees clockwise, with an encoder that gains 0.8 degree a turn."""
    now, rng = [0.0], np.random.default_rng(0)
    controller = roboclaw.Controller(link, 36_080, -77.0 * options["has_index"], lambda: now[0])
    motor, turns, sweeps = RoboClaw(str(link), 36_000, 2.0, **options), Turns(False), []
    motor.open()
    while len(sweeps) < 100:
        now[0] += rng.uniform(0.015, 0.025)
        angle_deg, stamp_ns = motor.advance()[1], round(now[0] * 1e9)
        turns.hear(stamp_ns, 20 * np.log10(abs(Rig(0).gain(np.radians(controller.angle_deg - 60))) + 0.01))
        sweeps += filter(None, [motor.is_aligned and turns.turn(stamp_ns, angle_deg)])
    motor.close(), controller.pull()
    return sweeps, np.degrees([GENERIC.estimate(sweep).azimuth for sweep in sweeps])


def test_drift_is_corrected_by_a_fitted_rate_or_an_index_mark(tmp_path):
    sweeps, raw = hundred_turns(tmp_path / "motor", drift_deg=0, has_index=False)
    assert abs(turn_deg(raw[-1] - raw[0])) > 70
    _, fitted = hundred_turns(tmp_path / "motor", drift_deg=fit_drift_deg([sweeps]), has_index=False)
    _, marked = hundred_turns(tmp_path / "motor", drift_deg=0, has_index=True)
    assert abs(fitted[-1] - fitted[0]) < 1 and abs(marked[-1] - fitted[0]) < 1


@settings(max_examples=8)
@given(st.binary(min_size=7, max_size=40))
def test_a_controller_that_talks_nonsense_is_a_lost_link(tmp_path_factory, noise):
    controller = roboclaw.Controller(tmp_path_factory.mktemp("a") / "motor")
    controller.noise, motor = noise, RoboClaw(str(controller.link), 3600, 10, 0, False)
    with closing(motor.angles(threading.Event())) as angles:
        assert next(angles) is None and "bad checksums" in motor.fault
    controller.pull()


REPLIES = st.sampled_from([b"RPRT 0", b"RPRT -1", b"nan", b"1e999", b"", b"9" * 999]) | st.binary(max_size=9)
REPLIES |= st.floats(-1200, 1200).map(b"%.1f".__mod__)


@settings(max_examples=200)
@given(st.dictionaries(st.integers(0, 13), REPLIES, max_size=3))
def test_a_garbled_rotctld_gives_a_number_or_a_named_fault(changes):
    sound = [b"1", b"1", b"min_az=0", b"max_az=360", b"RPRT 0"] + [b"20", b"0", b"RPRT 0", b"40", b"0", b"RPRT 0"] * 2
    angles = []
    with socket.create_server(("127.0.0.1", 0)) as server:

        def talk():
            with server.accept()[0] as connection, suppress(OSError):
                connection.sendall(b"".join(changes.get(n, line) + b"\n" for n, line in enumerate(sound)))
                connection.shutdown(socket.SHUT_WR)
                while connection.recv(999):
                    pass

        threading.Thread(target=talk, daemon=True).start()
        with closing(Rotctld(f"127.0.0.1:{server.getsockname()[1]}")) as rotator, pytest.raises((OSError, InputError)):
            rotator.open()
            while True:
                angles.append(rotator.advance()[1])
    assert all(abs(angle) <= 1080 for angle in angles) and (changes or angles == [20, 40, 20, 40])
