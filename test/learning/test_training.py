import numpy as np
import pytest
from scenes import PAPER, detected_frame, gaussian, plane_wave, sample_covariance

from deepaoa_ros.estimators.choice import EstimatorChoice, from_model
from deepaoa_ros.estimators.model_file import Model
from deepaoa_ros.estimators.paper import encode
from deepaoa_ros.learning.augmentation import Pool
from deepaoa_ros.learning.scoring import Scores
from deepaoa_ros.learning.sites import simulate_sites
from deepaoa_ros.learning.training import Training
from deepaoa_ros.offline.labelled import Labelled


def test_training_is_repeatable_and_learns():
    first, second = (Training(num_examples=60_000, seed=5).on_simulator(PAPER) for _ in range(2))
    assert first.weights == second.weights and first.training["held_out"]["count_right_percent"] > 70


@pytest.mark.parametrize(("kind", "count"), [("fc", 4_855_811), ("cnn", 2_140_675)])
def test_the_papers_networks_have_its_parameter_counts(kind, count):
    from deepaoa_ros.learning import paper

    assert paper.build(kind, np.random.default_rng(0).random((9, 4, 4, 8), np.float32)).count_params() == count


def test_the_papers_features_are_its_equations():
    x = gaussian(np.random.default_rng(0), 4, 9)
    matrix = x @ x.conj().T
    b = np.concatenate([matrix.real[np.triu_indices(4)], matrix.imag[np.tril_indices(4, -1)]])
    image = encode(np.tile(matrix, (1, 8, 1, 1)))[0, ..., 3]
    assert [*image[np.triu_indices(4)], *image[np.tril_indices(4, -1)]] == pytest.approx(
        b / np.linalg.norm(b), abs=1e-6
    )


def test_augmented_examples_lie_where_their_labels_say():
    rng, angles = np.random.default_rng(0), np.arange(-50, 51, 25)
    frames = [detected_frame(sample_covariance(rng, [plane_wave(a)], 30), noise=np.eye(4)) for a in angles]
    data = Labelled(frames, np.radians(angles[:, None] * [1, np.nan, np.nan]), angles, angles)
    examples = Pool(data).labelled(rng, 500)
    scores = Scores.of(EstimatorChoice("ml").make(PAPER), examples).summary()
    assert scores["median_error_deg"] < 0.3 and scores["count_right_percent"] > 90
    assert len(np.unique(examples.azimuths[:, 0].round(6))) == 25 and 0.3 < examples.is_single.mean() < 0.7


def test_a_papers_network_trains_on_recordings_and_survives_its_file(tmp_path):
    data = simulate_sites(np.random.default_rng(0), PAPER, 1, 3)
    model = Training("deepaoanet-cnn", 8192).on_recordings(data)
    model.save(tmp_path / "m")
    again = Model.load(tmp_path / "m")
    assert again.training == model.training and again.training["data"]["frames"] == 45
    assert from_model(PAPER, again).estimate(data.frames[:2])[0][0].sigma >= min(model.sigmas) > 0.01


def test_the_shipped_cnn_takes_one_window():
    rng, estimator = np.random.default_rng(0), EstimatorChoice("deepaoanet-cnn").make(PAPER)
    for truth in [25], [-41], [-30, 20]:
        (found,) = estimator.estimate([detected_frame(sample_covariance(rng, [*map(plane_wave, truth)], 15))])
        assert sorted(np.degrees(b.azimuth) for b in found) == pytest.approx(truth, abs=5)
