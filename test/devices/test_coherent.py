"""The real pyrtlsdr, over a stand-in for librtlsdr."""

import threading
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import gaussian, settings_of

from deepaoa_ros.devices.opening import open_source
from deepaoa_ros.devices.source import Request
from deepaoa_ros.devices.tuners import Tuners
from deepaoa_ros.devices.tuning import choose_centre, covers
from deepaoa_ros.devices.usb import find_tuners
from deepaoa_ros.dsp.channel_filter import to_complex
from deepaoa_ros.dsp.synchronise import NUM_SAMPLES, Unheard, align
from deepaoa_ros.errors import InputError
from deepaoa_ros.pipeline import DetectionStage, EstimationStage


class Receiving:
    def __init__(self, source, frames):
        self.source, self._frames, self.bearings = source, frames, []
        self._detection, self._estimation = DetectionStage(), EstimationStage("music")
        self.faults = lambda: self._detection.faults

    def take(self, count):
        """The next so many measurements."""
        found = []
        while len(found) < count:
            found += self._estimation.process([self._detection.process(next(self._frames))])
        self.bearings += [bearing for measurement in found for bearing in measurement.bearings]
        return found

    def all_within_a_degree_of(self, azimuth_deg):
        return np.allclose([np.degrees(bearing.azimuth) for bearing in self.bearings], azimuth_deg, atol=1)


@contextmanager
def receiving(**given):
    source, channelizer = open_source(settings_of("receiver", **{"source": "kraken", "spacing": 0.069} | given))
    stop = threading.Event()
    watchdog = threading.Timer(40, stop.set)
    watchdog.start()
    with closing(source.frames(channelizer, stop)) as frames:
        try:
            yield Receiving(source, frames)
        finally:
            watchdog.cancel()


def test_residuals_after_synchronising(radio):
    board = radio()
    with Tuners(find_tuners(5), 2.4e6, 868.3e6, 22.9) as tuners:
        tuners.set_noise_source(True)
        time.sleep(0.5)
        tuners.skip_to_now()
        alignment = align(to_complex(tuners.read(NUM_SAMPLES)[1].swapaxes(0, 1)))
        tuners.shift(alignment.lags)
        again = align(to_complex(tuners.read(NUM_SAMPLES)[1].swapaxes(0, 1)))
    lags = np.array([tuner.lag for tuner in board.tuners])
    gains = np.array([tuner.amplitude * np.exp(1j * tuner.phase) for tuner in board.tuners])
    delays, residual = alignment.correction.delays - (lags - lags[0]), alignment.correction.gains * gains / gains[0]
    assert not again.lags.any() and abs(delays - np.rint(delays)).max() < 0.02
    assert abs(np.angle(residual, deg=True)).max() < 0.5 and abs(20 * np.log10(abs(residual))).max() < 0.1
    assert radio.noise_source() == "off" and not any(tuner.is_open or tuner.drifts for tuner in board.tuners)


@given(st.lists(st.floats(0, 20_000), min_size=4, max_size=4))
def test_any_lags_up_to_20_000_are_found(lags):
    rng, lags = np.random.default_rng(0), np.array(lags)
    spectra = 4 * gaussian(rng, 2**16) * np.exp(-2j * np.pi * np.fft.fftfreq(2**16) * lags[:, None])
    alignment = align((np.fft.ifft(spectra, norm="ortho") + gaussian(rng, 4, 2**16)).astype(np.complex64))
    assert alignment.lags + alignment.correction.delays == pytest.approx(lags - lags[0], abs=0.02)


def test_a_channel_that_does_not_hear_the_noise_source_is_named():
    rng = np.random.default_rng(1)
    with pytest.raises(Unheard, match="2"):
        align(4 * gaussian(rng, NUM_SAMPLES) * np.array([[1], [1], [0], [1]]) + gaussian(rng, 4, NUM_SAMPLES))


def test_kraken_rechecks_without_passing_the_noise_source_on_as_a_bearing(radio):
    radio()
    with receiving(recheck=1) as rig:
        while rig.source.counters["synchronisations"] < 3:
            rig.take(5)
    assert rig.all_within_a_degree_of(30) and not rig.source.counters["slips"] and radio.noise_source() == "off"


@pytest.mark.parametrize("lost", [1, 256, 9000])
def test_dropped_samples_are_seen_in_the_signal(radio, lost):
    radio()
    with receiving() as rig:
        rig.take(3)
        radio(dropped=[0, 0, lost, 0, 0])
        rig.take(12)
        assert "Channel 2 slipped" in rig.source.condition[1]
    assert rig.all_within_a_degree_of(30) and rig.source.counters["synchronisations"] == 2


@pytest.mark.parametrize(
    ("fault", "mended", "cause"),
    [({"stalled": [3]}, {"stalled": []}, "channel 3 stalled"), ({"plugged": False}, {"plugged": True}, "unplugged")],
)
def test_it_recovers_from_a_stall_and_from_an_unplug(radio, caplog, fault, mended, cause):
    radio()
    with receiving() as rig:
        rig.take(3)
        radio(**fault)
        threading.Timer(1.5, radio, kwargs=mended).start()
        rig.take(12)
    assert cause in caplog.text and rig.all_within_a_degree_of(30)


def test_a_reader_that_falls_behind_is_told_so_and_stays_in_step(radio):
    radio()
    with receiving() as rig:
        rig.take(2)
        time.sleep(1.3)
        rig.take(5)
        assert "overloaded" in rig.source.condition[1]
    assert rig.all_within_a_degree_of(30)


def test_kerberos_waits_for_its_antennas_to_come_off_and_go_back_on(radio, caplog):
    radio(**radio.kerberos)

    def owner(source):
        for words, antennas in ("unscrew", True), ("are the antennas off", False), ("back on", True):
            while not (words in source.condition[1] and "press Enter" in source.condition[1]):
                time.sleep(0.05)
            radio(antennas=antennas)
            time.sleep(0.2)
            source.proceed()

    with receiving(source="kerberos") as rig:
        threading.Thread(target=owner, args=[rig.source], daemon=True).start()
        rig.take(5)
    assert rig.all_within_a_degree_of(30) and "are the antennas off" in caplog.text


def test_channels_and_gain_change_while_running(radio):
    radio(sources=[[868e6, 30, 20], [868.5e6, -50, 20], [915e6, 10, 20]])
    with receiving(frequency="868e6,868.5e6") as rig:
        found = {m.frequency_hz: np.degrees(m.bearings[0].azimuth) for m in rig.take(6)}
        assert found == pytest.approx({868e6: 30, 868.5e6: -50}, abs=1)
        rig.source.wanted = Request((915e6,), gain_db=19.7)
        last = rig.take(8)[-1]
    assert (last.frequency_hz, np.degrees(last.bearings[0].azimuth)) == pytest.approx((915e6, 10), abs=1)


def test_overdrive_is_reported(radio):
    radio(sources=[[868e6, 30, 45]])
    with receiving() as rig:
        rig.take(3)
        assert "overdriven" in rig.faults()["clipping"]


@pytest.mark.parametrize(
    ("state", "given", "words"),
    [
        ({"plugged": False}, {}, "source:=sim"),
        ({"open_error": -3}, {}, "udev rule"),
        ({"open_error": -6}, {}, "in use"),
        ({"serials": ["00000001"] * 5}, {}, "tuners:="),
        ({"serials": ["1000", "1001"]}, {}, "Only 2 of 5"),
        ({}, {"frequency": 2.4e9}, "24e6 to 1766e6"),
        ({}, {"frequency": "868e6,871e6"}, "span 3000 kHz"),
        ({}, {"gain": 23}, "22.9, 25.4"),
    ],
)
def test_refusals_name_the_remedy(radio, state, given, words):
    radio(**state)
    with pytest.raises(InputError, match=words), receiving(**given) as rig:
        rig.take(1)


def test_a_board_that_was_never_flashed_goes_by_usb_index(radio):
    order = radio(serials=["00000001"] * 5).usb_order
    with receiving(tuners=",".join(str(order.index(channel)) for channel in range(5))) as rig:
        rig.take(3)
    assert rig.all_within_a_degree_of(30)


@given(st.floats(30e6, 1700e6), st.floats(0, 1.2e6))
def test_the_tuning_holds_the_channels_and_keeps_dc_out_of_them(low_hz, span_hz):
    request = Request((low_hz, low_hz + span_hz))
    assert covers(choose_centre(request, 2.048e6), request, 2.048e6)
