import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from earth import turn_deg
from hypothesis import given
from hypothesis import strategies as st

from deepaoa_ros.cli.yagi import PAPERS
from deepaoa_ros.dsp.frames import Sweep
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators import archive, yagi
from deepaoa_ros.estimators.pattern import GENERIC
from deepaoa_ros.estimators.yagi_paper import PEAK, WELCH, resample
from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.learning import yagi_paper
from deepaoa_ros.learning.yagi_evaluation import Trials
from deepaoa_ros.offline.sweeps import Turns, read_turns
from deepaoa_ros.sim.rig import Rig


def simulated(rig, num_runs, num_turns, readings=300):
    rng = np.random.default_rng(0)
    azimuths = rng.uniform(-np.pi, np.pi, num_runs)
    sweeps = [sweep for azimuth in azimuths for sweep in rig.run(rng, azimuth, num_turns, readings)]
    return Turns(sweeps, azimuths.repeat(num_turns), np.arange(num_runs).repeat(num_turns))


@given(st.integers(0, 999), st.integers(1, 60), st.floats(-7, 7), st.floats(-60, 60))
def test_turning_a_sweep_turns_the_answer_and_its_level_changes_nothing(seed, size, turn, gain_db):
    rng = np.random.default_rng(seed)
    sweep = Sweep(rng.uniform(-np.pi, np.pi, size), rng.normal(-60, 8, size))
    before, after = GENERIC.estimate(sweep), GENERIC.estimate(Sweep(sweep.azimuths + turn, sweep.power_db + gain_db))
    assert turn_deg(np.degrees(after.azimuth - before.azimuth - turn)) == pytest.approx(0, abs=1e-3)
    assert after.sigma == pytest.approx(before.sigma, rel=1e-4)


def test_a_sweep_with_no_lobe_has_wide_error_bars():
    assert GENERIC.estimate(Sweep(np.linspace(-3.14, 3.14, 200), np.full(200, -50.0))).sigma > 1


@pytest.mark.parametrize(("rig", "share"), [(Rig(), 1 / 3), (Rig(back_lobe_db=-3, reflections_db=(-10, -3)), 0.4)])
def test_the_pattern_beats_the_peak_on_runs_held_out(rig, share):
    trials = Trials(simulated(rig, 76, 4))
    own, peak = (trials.score(method, trials.halves(True)) for method in ("pattern", "peak"))
    assert own.mean_error < share * peak.mean_error and own.summary()["within_2_sigma_percent"] > 85


def test_real_sweeps_leaving_out_each_site(shared_data):
    folder = shared_data / "yagi_sweeps"
    turns = read_turns([folder / "samples.csv"], folder / "sweeps.csv")
    kept = np.array([len(sweep.azimuths) >= 5 for sweep in turns.sweeps])
    trials = Trials(Turns(np.array(turns.sweeps)[kept], turns.azimuths[kept], turns.runs[kept]))
    sites = [np.char.find(turns.runs[kept], f"_{site}_") > 0 for site in "ABC"]
    own, peak = (trials.score(method, sites).summary() for method in ("pattern", "peak"))
    assert own["mean_error_deg"] < peak["mean_error_deg"] == pytest.approx(26.6, abs=0.3)
    assert own["within_2_sigma_percent"] > 85


@pytest.fixture(scope="module")
def examples():
    turns = simulated(Rig(), 30, 2)
    return turns, yagi_paper.features(turns.sweeps), -np.degrees(turns.azimuths) % 360


def test_the_quick_features_are_those_of_tsfresh_and_a_plain_moving_average(examples):
    from scipy.ndimage import uniform_filter1d
    from tsfresh.feature_extraction.feature_calculators import spkt_welch_density

    turns, rows, _ = examples
    rotation = resample(turns.sweeps[0])
    assert rows.shape[1] == 108 and rows[0, WELCH] == pytest.approx(
        next(iter(spkt_welch_density(rotation, [{"coeff": 2}])))[1]
    )
    assert -np.degrees(PEAK.estimate(turns.sweeps[0]).azimuth) % 360 == pytest.approx(
        uniform_filter1d(rotation, 41, mode="wrap").argmax()
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", PAPERS[1:])
def test_each_of_the_papers_methods_answers_from_its_file_as_scikit_learn_does(examples, method, tmp_path):
    turns, rows, bearings_deg = examples
    yagi.save(yagi_paper.fit(method, rows[:50], bearings_deg[:50]), tmp_path / "a", {})
    machine, columns = yagi_paper.fit_machine(method, rows[:50], bearings_deg[:50], 0)
    estimator = yagi.choose(str(tmp_path / "a"))
    found = [-np.degrees(estimator.estimate(turns.sweeps[0], row).azimuth) for row in rows[50:]]
    assert abs(turn_deg(found - machine.predict(rows[50:, columns]))).max() < 1e-6
    assert estimator.runs_live or method not in ("peak-tree", "three-tree")


@given(st.data())
def test_a_damaged_file_is_refused_or_gives_a_finite_bearing(examples, tmp_path_factory, data):
    (turns, rows, bearings_deg), path = examples, tmp_path_factory.getbasetemp() / "yagi"
    yagi.save(data.draw(st.sampled_from([GENERIC, PEAK, yagi_paper.fit("three-tree", rows, bearings_deg)])), path, {})
    content = json.loads(zipfile.ZipFile(path).read("yagi.json"))
    junk = [None, "x", -1, 1e999, [], [999], [[1], [[0, 0, 9, 9, 0]]], [[1], [[0] * 5]], [0] * 26, "forest", "layers"]
    content[data.draw(st.sampled_from(sorted(content)))] = data.draw(st.sampled_from(junk))
    archive.write(path, "yagi", 1, content, {})
    try:
        estimator = yagi.choose(str(path))
    except InputError:
        return
    assert np.isfinite(estimator.estimate(turns.sweeps[0]).azimuth)


def test_the_commands_learn_a_mounting_offset(tmp_path, deepaoa):
    turns, samples, labels = simulated(Rig(offset_deg=30), 12, 3, 60), tmp_path / "samples.csv", tmp_path / "sweeps.csv"
    truth = -np.degrees(turns.azimuths) % 360
    rows = [
        f"{n},{-np.degrees(a) % 360},{p}"
        for n, s in enumerate(turns.sweeps)
        for a, p in zip(s.azimuths, s.power_db, strict=True)
    ]
    samples.write_text("\n".join(["sweep,angle_deg,rssi_dbm", *rows]))
    labels.write_text("\n".join(["sweep,bearing_deg", *(f"{n},{b}" for n, b in enumerate(truth))]))
    assert deepaoa("yagi", "train", samples, "--output", tmp_path / "m").refused("--labels")
    assert "held-out runs" in deepaoa("yagi", "train", samples, "--labels", labels, "--output", tmp_path / "m").output
    before, after = (deepaoa("yagi", "estimate", samples, "--estimator", name) for name in ("auto", tmp_path / "m"))
    assert abs(turn_deg(before.column("bearing_deg") - truth)).mean() > 25
    assert abs(turn_deg(after.column("bearing_deg") - truth)).mean() < 4
    assert "three-tree" in deepaoa("yagi", "evaluate", samples, "--labels", labels, "--method", "three-tree").output
    samples.write_text("sweep,angle_deg,rssi_dbm\n=1+1,10,-50\n")
    assert "\n'=1+1," in deepaoa("yagi", "estimate", samples).output


@given(st.lists(st.sampled_from([*',;\t"\n .-e#\0', "1", "nan", "sweep", "1e999", "\r"]), max_size=40))
def test_any_table_is_read_or_refused(tmp_path_factory, pieces):
    from deepaoa_ros.offline.sweeps import read_sweeps

    (path := tmp_path_factory.getbasetemp() / "junk.csv").write_text(
        "sweep,angle_deg,rssi_dbm\n1,2,3\n" + "".join(pieces)
    )
    try:
        assert all(np.isfinite(sweep.power_db).all() for _, sweep, _ in read_sweeps(path))
    except InputError as error:
        assert "line" in str(error)


def test_a_labelled_bag_trains_and_shows_its_drift(tmp_path, deepaoa, ros):
    from bags import write_bag

    turns, contents = simulated(Rig(drift_deg=0.5), 2, 20), []
    for index, (sweep, azimuth) in enumerate(zip(turns.sweeps, turns.azimuths, strict=True)):
        label = Measurement(index * 10**10 + 10**9, 10**8, np.nan, "gps", (Bearing(azimuth, 0.01),))
        contents += [("labels", label), ("yagi/sweep", replace(sweep, stamp_ns=index * 10**10, duration_ns=10**10))]
    bags = write_bag(tmp_path / "a", contents[:40]), write_bag(tmp_path / "b", contents[40:])
    assert float(deepaoa("yagi", "drift", *bags).output.split("=")[1]) == pytest.approx(0.5, abs=0.15)
    assert "on 40 turns" in deepaoa("yagi", "train", *bags, "--output", tmp_path / "m").output
