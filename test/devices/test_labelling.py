import csv
import os
import pty
import threading
import time
import tty
from collections import defaultdict
from contextlib import closing, suppress

import numpy as np
import pytest
from earth import compass_deg, gga, moved, rmc, sentence, turn_deg
from hypothesis import given
from hypothesis import strategies as st
from scenes import settings_of

from deepaoa_ros.devices import nmea
from deepaoa_ros.devices.beacon import Budget, transmit
from deepaoa_ros.devices.labelling import Labelling
from deepaoa_ros.devices.lora import Modem, Reyax, airtime_ns
from deepaoa_ros.devices.serial_link import SerialLink
from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.geo.label_index import LabelIndex

MIDNIGHT_S = 20_000 * 86_400
HOME = 52.2, 0.12


def play(events, clock_error_s=0.0, **given):
    """Labels, as (GPS time, bearing), from (GPS time of arrival, port, bytes)."""
    work, labels = Labelling(settings_of("labeler", **{"lora": "a port"} | given)), []
    for time_s, port, content in sorted([*events, (max(events)[0] + 11, "gps", b"")]):
        now_ns = round((MIDNIGHT_S + time_s + clock_error_s) * 1e9)
        work.station.tick(now_ns)
        work.read(port, content, now_ns)
        labels += work.labels(now_ns)
    return work, [(label.middle_ns / 1e9 - MIDNIGHT_S - clock_error_s, label.bearings[0]) for label in labels], now_ns


def packets(where, times_s, factor=7, latency_s=0.3):
    for time_s in times_s:
        payload = gga(time_s, where(time_s))
        yield time_s + latency_s + airtime_ns(len(payload), factor) / 1e9, "lora", payload


def fixes(where, times_s):
    return [(time_s + 0.08, "gps", gga(time_s, where)) for time_s in times_s]


@pytest.mark.parametrize(
    "station", [HOME, (40.7, -74.0), (-33.9, 151.2), (-34.6, -58.4), (-16.8, 179.9995), (78, -180)]
)
@pytest.mark.parametrize("bearing_deg", [10, 100, 200, 290])
def test_labels_all_over_the_globe_and_across_midnight(station, bearing_deg):
    beacon = moved(station, *400 * np.array([np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))]))
    events = [*fixes(station, range(-6, 6)), *packets(lambda _: beacon, range(-5, 4, 2))]
    _, labels, _ = play(events, heading_deg=70)
    errors = turn_deg([np.degrees(b.azimuth) - (70 - compass_deg(station, beacon)) for _, b in labels])
    assert len(labels) == 10 and abs(errors).max() < 0.05 and labels[0][1].range_m == pytest.approx(400, abs=0.1)


@pytest.mark.parametrize(("factor", "period_s", "latency_s"), [(7, 2, 0.3), (7, 2, 1.3), (11, 4, 0.3)])
@pytest.mark.parametrize("clock_error_s", [0, 3600.4, -7 * 86_400 - 3600])
def test_a_walking_beacon_and_a_turning_station(factor, period_s, latency_s, clock_error_s):
    def beacon(time_s):
        return moved(HOME, 40 * np.sin(time_s * 1.4 / 40), 40 * np.cos(time_s * 1.4 / 40))

    compass = [(t, "compass", sentence(f"HEHDT,{(340 + 3 * t) % 360:.1f},T")) for t in np.arange(0, 70, 0.2).tolist()]
    clean = [*fixes(HOME, range(70)), *compass, *packets(beacon, range(2, 60, period_s), factor, latency_s)]
    junk = [
        (10.5, "gps", sentence("GPGGA,,,,,,0,00,99.99,,,,,,")),
        (12.5, "gps", gga(12.5, (1, 1)).replace(b",N,", b",S,")),
        (14.02, "lora", b"\x00\xff a stranger's packet"),
        (20.02, "lora", gga(20, (1, 1))[:40]),
        (24.02, "lora", gga(24, (1, 1), quality=0)),
    ]
    _, labels, _ = play(clean, clock_error_s, spreading_factor=factor)
    errors = turn_deg([np.degrees(b.azimuth) - (340 + 3 * t - compass_deg(HOME, beacon(t))) for t, b in labels])
    assert len(labels) >= 2 * 58 // period_s and abs(errors).max() < 0.5
    assert repr(play(clean + junk, clock_error_s, spreading_factor=factor)[1]) == repr(labels)  # they hold NaNs


@pytest.mark.parametrize(
    ("events", "given", "reason"),
    [
        (packets(lambda _: moved(HOME, 3, 0), [5]), {"heading_deg": 0}, "too close"),
        (packets(lambda _: moved(HOME, 90, 0), [1], latency_s=6), {"heading_deg": 0}, "stale"),
        (packets(lambda _: moved(HOME, 90, 0), [15]), {"heading_deg": 0}, "no fresh position"),
        (packets(lambda _: moved(HOME, 90, 0), [5]), {}, "no fresh heading"),
        ([*packets(lambda _: moved(HOME, 90, 0), [5]), (5, "gps", sentence("HCHDM,5,M"))], {}, "declination_deg"),
    ],
)
def test_what_gives_no_label_gives_a_reason(events, given, reason):
    work, labels, now_ns = play([*fixes(HOME, range(10)), *events], **given)
    assert not labels and reason in " ".join(work.faults(now_ns))


@pytest.mark.parametrize(
    ("line", "given", "heading_deg"),
    [
        (lambda t: sentence("HCHDG,100.0,1.0,W,4.0,E"), {}, 103),
        (lambda t: sentence("HCHDG,100.0,,,,"), {"declination_deg": -6}, 94),
        (lambda t: rmc(t, HOME, 12, 250), {}, 250),
        (lambda t: rmc(t, HOME, 12, 250) + sentence("GPHDT,20.0,T"), {}, 20),
    ],
)
def test_each_source_of_heading(line, given, heading_deg):
    events = [(t + 0.1, "gps", line(t)) for t in range(10)] + list(packets(lambda _: moved(HOME, 0, 200), [5]))
    _, labels, _ = play(fixes(HOME, range(10)) + events, **given)
    assert turn_deg(np.degrees(labels[0][1].azimuth) - heading_deg) == pytest.approx(0, abs=0.01)


def test_a_reyax_tells_beacons_apart_at_a_fixed_station_whose_clock_is_wrong():
    def received(address, time_s, place):
        payload = gga(time_s, place)
        return time_s + 0.2 + address / 3, "lora", b"+RCV=%d,%d,%s,-80,11\r\n" % (address, len(payload), payload)

    events = [received(a, t, moved(HOME, 99 * (a - 1), 99)) for t in range(0, 8, 2) for a in (1, 2)]
    _, labels, _ = play(events, 500, modem="reyax", latitude=HOME[0], longitude=HOME[1], heading_deg=0)
    assert {(b.id, round(np.degrees(b.azimuth))) for _, b in labels} == {("1", 0), ("2", -45)}


def test_only_frames_inside_the_airtime_are_labelled():
    index = LabelIndex([Measurement(10**9, 10**8, 868e6, "gps", (Bearing(0.5, 0.1),))])

    def during(*milliseconds, hz=868e6):
        return [bearing.azimuth for bearing in index.during(np.array(milliseconds) * 1e6, hz, 125e3)]

    assert during(1004, 1060) == during(992, 1008) == [0.5]
    assert during(1200, 1208) == during(1090, 1150) == during(1004, hz=868.3e6) == []


def test_airtimes_are_those_of_semtechs_calculator():
    assert [airtime_ns(*packet) / 1e6 for packet in [(13, 7), (64, 7), (64, 12)]] == pytest.approx(
        [46.336, 118.016, 2793.472]
    )


@given(
    st.lists(st.sampled_from([b"$", b"*", b",", b"+RCV=1,", b"+RCV=1,999,", b"5,"]) | st.binary(max_size=30)),
    st.integers(1, 99),
)
def test_a_good_packet_survives_any_junk_before_it_and_any_division(junk, size):
    payload = gga(5, HOME)
    for modem, packet in (Modem(7), payload), (Reyax(7), b"+RCV=7,%d,%s,-80,11\r\n" % (len(payload), payload)):
        stream = b"".join(junk) + b" " * 250 + packet
        found = [p for at in range(0, len(stream), size) for p in modem.packets(stream[at : at + size], at)]
        assert found[-1].payload == payload


@given(
    st.sampled_from([gga(5, HOME), rmc(5, HOME, 3, 4), sentence("HCHDG,1,2,E,3,W")]),
    st.integers(0, 14),
    st.sampled_from(["", "nan", "-1", "x", "1e999", "99999.9", "0", "N"]),
)
def test_any_field_is_read_or_refused(line, place, text):
    fields = line[1:-5].decode().split(",")
    fields[place % len(fields)] = text
    try:
        report = nmea.parse(sentence(",".join(fields)))
    except ValueError:
        return
    assert not report.fix or (abs(report.fix.latitude_deg) <= 90 and report.fix.sigma_m > 0)
    assert np.isfinite(report.heading_deg or 0)


def open_pty():
    near, far = pty.openpty()
    tty.setraw(far)
    return near, os.ttyname(far)


def test_real_receivers_logs_give_gpsds_positions_over_a_pty(shared_data):
    logs = sorted((shared_data / "nmea").glob("*.nmea"))
    for log in logs:
        (near, port), pieces, content = open_pty(), [], log.read_bytes()
        with closing(SerialLink("GPS", port, 9600, lambda piece, _, into=pieces: into.append(piece))) as link:
            while not link.write(b"\n"):
                time.sleep(0.01)
            with os.fdopen(near, "wb", closefd=False) as end:
                end.write(content)
            while sum(map(len, pieces)) < len(content):
                time.sleep(0.01)
        framer, found = nmea.Framer(), defaultdict(list)
        for line, _ in (item for piece in pieces for item in framer.sentences(piece, 0)):
            with suppress(ValueError):
                if fix := nmea.parse(line).fix:
                    found[fix.stamp_ns // 10**6].append((fix.latitude_deg, fix.longitude_deg))
        with log.with_suffix(".expected.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["time"]]
        assert bool(found) == bool(rows) and not any((0, 0) in places for places in found.values()), log
        for row in rows:
            places = found[np.datetime64(row["time"][:-1], "ms").astype(int) % 86_400_000]
            assert (float(row["lat"]), float(row["lon"])) in [pytest.approx(p, abs=1e-8) for p in places], (log, row)
    assert len(logs) == 13


def test_a_port_reconnects(tmp_path):
    pieces = []
    with closing(SerialLink("GPS", str(tmp_path / "gps"), 9600, lambda piece, _: pieces.append(piece))) as link:
        for count in 1, 2:
            while not link.fault:
                time.sleep(0.02)
            near, port = open_pty()
            (tmp_path / "gps").unlink(missing_ok=True)
            (tmp_path / "gps").symlink_to(port)
            while link.fault:
                time.sleep(0.02)
            os.write(near, b"x")
            while len(pieces) < count:
                time.sleep(0.02)
            os.close(near)
    assert pieces == [b"x", b"x"]


@pytest.mark.parametrize("modem", [Modem(7), Reyax(7)])
def test_the_beacon_keeps_to_its_budget_even_when_started_again(tmp_path, modem):
    (gps, gps_port), (lora, lora_port), stop = open_pty(), open_pty(), threading.Event()

    def feed():
        for second in range(999):
            os.write(gps, rmc(second, HOME, 0, 0) + gga(second, HOME, quality=2))
            if stop.wait(0.05):
                return

    threading.Thread(target=feed, daemon=True).start()
    for _ in range(2):
        with closing(transmit(gps_port, lora_port, modem, Budget(0.35 / 3600, tmp_path / "used"), 0.1)) as news:
            next(line for line in news if "spent" in line)
    stop.set()
    sent = nmea.SENTENCE.findall(os.read(lora, 9999))
    fix = nmea.parse(sent[-1]).fix
    assert len(sent) == 3 and len(sent[-1]) + 2 <= 52 and 36 / (modem.airtime_ns(sent[-1]) / 1e9) > 300
    assert (fix.latitude_deg, fix.longitude_deg, fix.sigma_m) == pytest.approx((*HOME, 1.2 * 0.9), abs=1e-6)
