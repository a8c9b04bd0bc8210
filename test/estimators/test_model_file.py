import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import PAPER

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.choice import SHIPPED, EstimatorChoice
from deepaoa_ros.estimators.coverage import Coverage
from deepaoa_ros.estimators.model_file import Model

SMALL = Model("small", Coverage.of(PAPER.positions), b"not a network", training={"seed": 1})


def test_a_model_survives_saving(tmp_path):
    SMALL.save(tmp_path / "a")
    assert Model.load(tmp_path / "a") == SMALL


@pytest.mark.parametrize("array", [Array.line(4), Array.line(5, 0.17), Array.circle(4, 0.1), Array.circle(5, 0.1)])
def test_the_default_is_the_network_where_it_fits(array):
    assert EstimatorChoice().make(FrontEnd(array, 868e6)).name == "deepaoanet"


def test_the_shipped_models_are_small():
    assert sum(path.stat().st_size for path in SHIPPED["a line of 4"].parent.iterdir()) < 10e6


@pytest.mark.parametrize(
    ("array", "reason"),
    [(Array.circle(3, 0.1), "a circle of 3"), (Array.line(6), "a line of 6"), (Array.line(4, 0.03), "0.0869 apart")],
)
def test_a_model_that_does_not_fit_is_refused_unless_the_choice_was_ours(array, reason, caplog):
    with pytest.raises(InputError, match=reason):
        EstimatorChoice(str(SHIPPED["a line of 4"])).make(FrontEnd(array, 868e6))
    with caplog.at_level("INFO"):
        assert EstimatorChoice().make(FrontEnd(array, 868e6)).name == "ml"
    assert reason in caplog.text


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "a", "w") as archive:
        archive.writestr("model.json", json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="upgrade"):
        Model.load(tmp_path / "a")


def test_a_broken_network_is_refused(tmp_path):
    SMALL.save(tmp_path / "a")
    with pytest.raises(InputError, match="damaged"):
        EstimatorChoice(str(tmp_path / "a")).make(PAPER)


@given(st.integers(0, 10_000), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(tmp_path_factory, place, change):
    path = tmp_path_factory.mktemp("model") / "a"
    SMALL.save(path)
    content = bytearray(path.read_bytes())
    content[place % len(content)] ^= change
    path.write_bytes(content)
    try:
        assert Model.load(path) == SMALL
    except InputError as error:
        assert str(path) in str(error)
