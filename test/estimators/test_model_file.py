import json
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import PAPER

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.choice import SHIPPED_MODEL, EstimatorChoice
from deepaoa_ros.estimators.model_file import Model

SMALL = Model("small", 4, (0.2, 0.3), {"seed": 1}, b"not a network")


def test_a_model_survives_saving(tmp_path):
    SMALL.save(tmp_path / "a")
    assert Model.load(tmp_path / "a") == SMALL


def test_the_default_is_the_network_where_it_fits():
    assert EstimatorChoice().make(PAPER).name == "deepaoanet"


@pytest.mark.parametrize(
    ("array", "reason"),
    [(Array.circle(4, 0.1), "not a uniform line"), (Array.line(5), "has 5"), (Array.line(4, 0.03), "0.0869 apart")],
)
def test_a_model_that_does_not_fit_is_refused_unless_the_choice_was_ours(array, reason, caplog):
    with pytest.raises(InputError, match=reason):
        EstimatorChoice(str(SHIPPED_MODEL)).make(FrontEnd(array, 868e6))
    with caplog.at_level("INFO"):
        assert EstimatorChoice().make(FrontEnd(array, 868e6)).name == "music"
    assert reason in caplog.text


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "a", "w") as archive:
        archive.writestr("model.json", json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="upgrade"):
        Model.load(tmp_path / "a")


def test_a_broken_network_is_refused(tmp_path):
    replace(SMALL, spacings=(0.1, 0.5)).save(tmp_path / "a")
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
