import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import LINE_M, detected_frame, gaussian, plane_wave, sample_covariance, table_text

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.calibrated import Calibrated
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.choice import EstimatorChoice
from deepaoa_ros.learning.calibrating import calibrate
from deepaoa_ros.learning.scoring import Scores
from deepaoa_ros.offline.labelled import Labelled, read_labelled
from deepaoa_ros.offline.reader import Reader

GAINS = np.diag([0.1, 1, 0.8, 1.2])


def bent(rng, size):
    """Cables of any length, and coupling."""
    return np.exp(2j * np.pi * rng.random((size, 1))) * (np.eye(size) + 0.15 * gaussian(rng, size, size))


def write_site(folder, angles_deg, order=slice(None)):
    """Tables named the authors' way, whose angles run clockwise."""
    rng = np.random.default_rng(0)
    response = np.diag(np.exp(1j * rng.normal(size=4)))
    folder.mkdir()
    for angle in angles_deg:
        wave = (response @ plane_wave(-angle))[order]
        rows = [1e-4 * GAINS @ sample_covariance(rng, [wave], snr_db) @ GAINS for snr_db in (-99, 20, 20)]
        (folder / f"deg_{str(angle).replace('-', 'm')}.csv").write_text(table_text(rows))
    return folder


@pytest.mark.parametrize("array", [Array.line(), Array.circle(5, 0.1)])
def test_a_bent_array_gives_one_source_or_two_between_the_angles_it_learned(array):
    rng, end = np.random.default_rng(1), FrontEnd(array, 868e6)
    response = bent(rng, len(array))

    def frame(*angles_deg):
        waves = [response @ plane_wave(angle, array.positions_m) for angle in angles_deg]
        return detected_frame(sample_covariance(rng, waves, 20), end, noise=np.eye(len(array)))

    angles = np.arange(-80, 81, 10) if array.is_line else np.arange(-180, 180, 10)
    azimuths, groups = np.radians(angles[:, None] * [1, np.nan, np.nan]), np.zeros(len(angles), int)
    estimator = Calibrated(
        end, calibrate(Labelled([*map(frame, angles)], azimuths, groups, groups, np.eye(len(array))))
    )
    for truth in [[-35], [4], [-26, 33]] + [[175], [-176]] * (not array.is_line):
        found = sorted(np.degrees(b.azimuth) for b in estimator.estimate([frame(*truth)])[0])
        assert found == pytest.approx(truth, abs=1)


def test_faults_are_named_and_error_bars_widen_outside_the_angles_covered(tmp_path, deepaoa):
    site, file = write_site(tmp_path / "a", range(-30, 31, 10), slice(None, None, -1)), tmp_path / "a.calibration"
    said = deepaoa("calibrate", site, "--output", file).output
    assert "Channel 0 is 22 dB weaker" in said and "mirror order" in said and "trusted" not in said
    assert deepaoa("calibrate", site, "--output", file).refused("exists already")
    found = deepaoa("estimate", write_site(tmp_path / "b", [15, 65], slice(None, None, -1)), "--calibration", file)
    assert found.column("azimuth_deg") == pytest.approx([-15, -15, -65, -65], abs=2)
    assert found.column("sigma_deg")[0] < 2 and found.column("sigma_deg")[2] > 8
    assert "wavelengths apart" in deepaoa("estimate", site, "--spacing", 0.1, "--calibration", file).messages[-1]


def test_inputs_that_cannot_teach_are_refused_at_once(tmp_path, deepaoa):
    deepaoa("simulate", tmp_path / "near", "--duration", 0.5)
    deepaoa("simulate", tmp_path / "wide", "--duration", 0.5, "--spacing", 0.1)
    (tmp_path / "plain.csv").write_text(table_text([np.eye(len(LINE_M)) + 0j]))
    for command in "calibrate", "train":
        output = "--output", tmp_path / "out"
        assert deepaoa(command, tmp_path / "near", *output).refused("4 or more angles")
        assert deepaoa(command, tmp_path / "near", tmp_path / "wide", *output).refused("mixes front ends")
        assert deepaoa(command, tmp_path / "plain.csv", *output).refused("no labels")


def test_the_report_holds_its_figures_and_marks_what_is_optimistic(tmp_path, deepaoa):
    site, file = write_site(tmp_path / "<b>site", range(-70, 71, 10)), tmp_path / "<i>.calibration"
    deepaoa("calibrate", site, "--output", file)
    table = deepaoa("evaluate", site, "--calibration", file, "--output", tmp_path / "r.html").output.splitlines()
    errors = {line.split("  ")[0]: float(line.split()[-8]) for line in table[1:]}
    assert errors["calibrated, angles held out"] < 1 and errors["music"] > 5 and "optimistic" in table[1]
    page = (tmp_path / "r.html").read_text()
    assert page.count("data:image/svg") == 5 and "<b>" not in page and "<i>" not in page and "http" not in page


@pytest.mark.parametrize(("site", "limit_deg"), [("data_1606", 3.5), ("data_0107", 4.5), ("data_0207", None)])
def test_real_sites_on_held_out_angles(shared_data, site, limit_deg):
    data, parts = read_labelled([shared_data / "deepaoanet" / site], Reader()), []
    for held in data.folds():
        calibration = calibrate(data.take(~held))
        assert calibration.summary["trusted"] == bool(limit_deg)
        parts.append(Scores.of(Calibrated(data.front_end, calibration), data.take(held & (abs(data.sectors) <= 6))))
    scores = Scores.joined(parts).summary()
    assert scores["within_2_sigma_percent"] >= 80
    assert not limit_deg or (scores["mean_error_deg"] <= limit_deg and scores["median_sigma_deg"] < 10)


@pytest.fixture(scope="module")
def calibration(tmp_path_factory):
    return calibrate(read_labelled([write_site(tmp_path_factory.mktemp("site") / "a", range(-20, 21, 10))], Reader()))


@given(st.data())
def test_a_damaged_calibration_is_refused_or_gives_finite_bearings(calibration, tmp_path_factory, data):
    from deepaoa_ros.estimators import archive

    content, path = calibration.to_json(), tmp_path_factory.getbasetemp() / "damaged"
    content[data.draw(st.sampled_from(sorted(content)))] = data.draw(
        st.sampled_from([None, "x", -1, 1e999, [], [[0] * 8] * 4, [0] * 360, [[1e-99] * 8] * 360, {}])
    )
    archive.write(path, "calibration", 1, content, {})
    try:
        assert isinstance(Calibration.load(path), Calibration)
    except InputError:
        return
    frame = detected_frame(sample_covariance(np.random.default_rng(0), [plane_wave(5)], 20))
    assert all(np.isfinite(b.sigma) for b in EstimatorChoice("auto", path).make(frame.front_end).estimate([frame])[0])


def test_scores_pair_sources_and_penalise_as_the_paper_does():
    nan = np.nan
    truths, found = np.radians([[10, nan], [0, 20], [0, 20]]), np.radians([[8, 30], [21, -2], [5, nan]])
    scores = Scores.of_arrays(truths, found, np.full((3, 2), np.radians(1.1)))
    assert np.degrees(scores.errors) == pytest.approx([-2, -2, 1, 5, -15])
    assert scores.summary()["paper_mae_deg"] == pytest.approx((9 + 3 + 20) / 3, abs=0.01)
    assert scores.summary()["within_2_sigma_percent"] == 60
