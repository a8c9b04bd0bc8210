import csv
import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scenes import plane_wave, sample_covariance, steady_source, table_text, write_sigmf

from deepaoa_ros import offline

NEIGHBOURS = """
transmitters:
  - {azimuth_deg: %g, spreading_factor: %d, snr_db: 20, start_s: 0.2, burst_s: 0.25, period_s: 0.6}
  - {azimuth_deg: -10, snr_db: 40, offset_hz: 300e3, %s}
receiver: {noise_dbfs: -35, gain_error_db: 0, phase_error_deg: 0, coupling: 0}
"""


@pytest.fixture
def recording(tmp_path):
    return write_sigmf(tmp_path / "a", steady_source(plane_wave(-33)))


@pytest.mark.parametrize("estimator", ["auto", "music"])
@pytest.mark.parametrize(
    ("azimuth_deg", "spreading_factor", "neighbour"),
    [
        (35, 7, "signal: lora"),
        (-55, 12, "signal: lora, start_s: 0.1, burst_s: 0.2, period_s: 0.45"),
        (5, 9, "signal: fm"),
    ],
)
def test_lora_bursts_beside_a_neighbour_20_db_stronger(
    tmp_path, deepaoa, estimator, azimuth_deg, spreading_factor, neighbour
):
    (tmp_path / "scene.yaml").write_text(NEIGHBOURS % (azimuth_deg, spreading_factor, neighbour))
    deepaoa("simulate", tmp_path / "a", "--scene", tmp_path / "scene.yaml", "--duration", 1.8)
    outcome = deepaoa("estimate", tmp_path / "a.sigmf-meta", "--estimator", estimator)
    with (tmp_path / "a.truth.csv").open() as file:
        bursts = [
            (int(row["time_ns"]), int(row["end_ns"])) for row in csv.DictReader(file) if row["transmitter"] == "0"
        ]

    begins = np.array(outcome.column("time_ns"))
    overlaps = np.array([(begins < end) & (begins + outcome.column("duration_ns") > start) for start, end in bursts])
    assert len(bursts) == 3 and (overlaps.sum(axis=1) >= 4).all(), "every burst is found"
    assert overlaps.any(axis=0).all(), "nothing in the silences"
    assert np.allclose(outcome.column("azimuth_deg"), azimuth_deg, atol=1)
    assert np.allclose(deepaoa("estimate", tmp_path / "a", "--frequency", 868.3e6).column("azimuth_deg"), -10, atol=1)


@pytest.mark.parametrize("estimator", ["auto", "music"])
@pytest.mark.parametrize("site", ["data_1606", "data_0107", "data_0207"])
def test_real_recordings(shared_data, deepaoa, site, estimator):
    folder, truth_deg = shared_data / "deepaoanet" / site, {}
    for path in folder.iterdir():
        with path.open() as file:
            bursts = [int(row["%time"]) for row in csv.DictReader(file) if float(row["field.data30"]) > 1e-3]
        truth_deg |= dict.fromkeys(bursts, -int(path.stem.removeprefix("deg_").replace("m", "-")))
    outcome = deepaoa("estimate", folder, "--estimator", estimator)
    assert set(outcome.column("time_ns")) == truth_deg.keys() and len(truth_deg) == 45
    errors = np.subtract(outcome.column("azimuth_deg"), [truth_deg[time] for time in outcome.column("time_ns")])
    assert np.mean(abs(errors) < 2 * np.array(outcome.column("sigma_deg"))) > 0.6
    assert len(outcome.messages) == 1 and outcome.messages[0].startswith("Channel 0 is")


def test_the_installed_command_and_the_library_agree(recording):
    command = subprocess.run(
        [f"{sys.prefix}/bin/deepaoa", "estimate", recording], capture_output=True, text=True, check=True
    )
    rows = list(csv.DictReader(command.stdout.splitlines()))
    library = [round(np.degrees(b.azimuth), 2) for m in offline.estimate(recording) for b in m.bearings]
    assert [float(row["azimuth_deg"]) for row in rows] == library == pytest.approx([-33] * 5, abs=0.3)
    assert command.stderr == ""


def test_a_circle_at_another_frequency(tmp_path, deepaoa):
    positions = [(0.2 * np.cos(a), -0.2 * np.sin(a)) for a in np.arange(5) * 2 * np.pi / 5]
    samples = steady_source(plane_wave(140, positions, 433e6))
    meta = write_sigmf(tmp_path / "a", samples, "ci16_le", captures=[{"core:frequency": 433e6}])
    assert deepaoa("estimate", meta).refused("has 5 at 433 MHz", "array")
    assert deepaoa("estimate", meta, "--array", "uca", "--radius", 0.2).column("azimuth_deg") == pytest.approx(
        [140] * 6, abs=0.3
    )
    assert deepaoa("estimate", meta, "--radius", 0.6, "--estimator", "deepaoanet").refused("wavelengths apart")


def test_a_simulated_recording_names_its_own_array(tmp_path, deepaoa):
    deepaoa("simulate", tmp_path / "a", "--duration", 0.5, "--positions", "0,0 0.1,0 0,0.1", "--azimuth-deg", -120)
    assert deepaoa("estimate", tmp_path / "a").column("azimuth_deg") == pytest.approx([-120] * 5, abs=1)
    assert deepaoa("simulate", tmp_path / "a").refused("exists already")


def test_a_table_keeps_its_own_times(tmp_path, deepaoa):
    rng = np.random.default_rng(0)
    (tmp_path / "a.csv").write_text(
        table_text([sample_covariance(rng, [plane_wave(42)], snr) for snr in (-99, 20, -99)], 5)
    )
    (tmp_path / "notes.txt").write_text("windy")
    outcome = deepaoa("estimate", tmp_path)
    assert outcome.column("time_ns") == [125_000_006] and outcome.column("azimuth_deg") == pytest.approx([42], abs=0.3)
    assert len(outcome.messages) == 1 and "notes.txt" in outcome.messages[0]


def test_a_cut_file_is_read_up_to_the_cut(recording, deepaoa):
    data = recording.with_suffix(".sigmf-data")
    data.write_bytes(data.read_bytes()[: 32 * 40_000 + 7])
    outcome = deepaoa("estimate", recording)
    assert outcome.status == 0 and outcome.column("azimuth_deg") == pytest.approx([-33] * 3, abs=0.3)
    assert len(outcome.messages) == 1 and "cut short" in outcome.messages[0]


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_frames_that_are_not_finite_are_counted_and_skipped(tmp_path, deepaoa, value):
    samples = steady_source(plane_wave(-33))
    samples[20_000, 2] = value
    outcome = deepaoa("estimate", write_sigmf(tmp_path / "a", samples))
    assert outcome.status == 0 and outcome.column("azimuth_deg") == pytest.approx([-33] * 4, abs=0.3)
    assert len(outcome.messages) == 1 and "1 damaged of the 5 frames" in outcome.messages[0]
    assert deepaoa("estimate", write_sigmf(tmp_path / "b", samples + np.nan)).refused("NaNs")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--spacing", "-1"], ["--spacing", "from 0.001"]),
        (["--frequency", "868"], ["--frequency", "from 100000"]),
        (["--frequency", "inf"], ["--frequency"]),
        (["--frequency", "870e6"], ["doesn't fit in the band"]),
        (["--estimator", "oracle"], ["music", "oracle"]),
        (["--estimator", __file__], ["not a deepaoa_ros model"]),
        (["--positions", "0,0 0,1"], ["2 elements", "4 channels"]),
    ],
)
def test_a_bad_option_gets_one_sentence(recording, deepaoa, options, words):
    assert deepaoa("estimate", recording, *options).refused(*words)


def test_missing_and_empty_inputs(recording, tmp_path, deepaoa):
    assert deepaoa("estimate", tmp_path / "absent").refused("absent", "No such file")
    assert deepaoa("estimate", tmp_path).refused("no covariance tables")
    recording.with_suffix(".sigmf-data").write_bytes(b"")
    assert deepaoa("estimate", recording).refused("no samples")


def test_memory_does_not_grow_with_the_file(tmp_path):
    samples, peaks = steady_source(plane_wave(10), 3.0, 50e3), []
    for repeats in 2, 20:
        meta = write_sigmf(tmp_path / f"x{repeats}", np.tile(samples, (repeats, 1)), "cu8", 50e3)
        tracemalloc.start()
        assert sum(1 for _ in offline.estimate(meta)) > 45 * repeats
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_sixteen_channels_each_with_a_5_ms_burst(tmp_path, deepaoa):
    truth = {868e6 + (index - 7.5) * 60e3: 8 * index - 60 for index in range(16)}
    transmitters = [
        {"azimuth_deg": azimuth, "offset_hz": hz - 868e6, "signal": "noise", "bandwidth_hz": 20e3, "snr_db": 15}
        | {"start_s": 0.2 + 0.0137 * index, "burst_s": 0.005}
        for index, (hz, azimuth) in enumerate(truth.items())
    ]
    receiver = {"gain_error_db": 0, "phase_error_deg": 0, "coupling": 0}
    (tmp_path / "scene.yaml").write_text(json.dumps({"transmitters": transmitters, "receiver": receiver}))
    deepaoa("simulate", tmp_path / "a", "--scene", tmp_path / "scene.yaml", "--duration", 0.6)
    outcome = deepaoa("estimate", tmp_path / "a", "--bandwidth", 25e3, "--frequency", ",".join(map(str, truth)))
    assert set(outcome.column("frequency_hz")) == truth.keys()
    assert outcome.column("azimuth_deg") == pytest.approx([truth[hz] for hz in outcome.column("frequency_hz")], abs=2)
