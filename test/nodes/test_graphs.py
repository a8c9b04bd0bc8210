import re
from pathlib import Path

import pytest
import yaml

from deepaoa_ros.errors import InputError
from deepaoa_ros.nodes.graphs import GRAPHS, arguments_of, plan
from deepaoa_ros.settings import NODES

ROOT = Path(__file__).parents[2]


def test_each_argument_goes_to_its_node_with_the_right_type():
    processes = plan("live", {"frequency": "868000000", "estimator": "music", "namespace": "north"}, ROOT)
    assert {p.executable: p.parameters for p in processes} == {
        "receiver": {"frequency": 868e6, "graph_size": 4},
        "detector": {"graph_size": 4},
        "estimator": {"estimator": "music", "graph_size": 4},
        "visualizer": {"graph_size": 4},
    }
    assert {p.namespace for p in processes} == {"/north"} and type(processes[0].parameters["frequency"]) is float


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"sorce": "sim"}, "did you mean source"),
        ({"source": "hackrf"}, "one of kerberos"),
        ({"spacing": "7cm"}, "spacing must be a number"),
        ({"seed": "1.5"}, "whole number"),
        ({"rviz": "maybe"}, "true or false"),
        ({"namespace": "1 a"}, "namespace"),
    ],
)
def test_a_bad_argument_is_refused_before_anything_starts(given, complaint):
    with pytest.raises(InputError, match=complaint):
        plan("live", given, ROOT)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("receiver: {ros__parameters: {spaceing: 0.1}}", "did you mean spacing"),
        ("/**: {detector: {ros__parameters: {threshold: -1}}}", "threshold must be"),
        ("spacing: 0.1", "no ros__parameters"),
    ],
)
def test_a_mistake_in_a_parameters_file_is_not_passed_over(tmp_path, text, complaint):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        plan("live", {"params_file": str(tmp_path / "p.yaml")}, ROOT)


def test_arguments_override_the_file_whose_sections_go_by_name(tmp_path):
    (tmp_path / "p.yaml").write_text("""
        /**: {ros__parameters: {seed: 1, estimator: music}}
        receiver: {ros__parameters: {source: file, frequency: 433e6}}
        /south/receiver: {ros__parameters: {seed: 2}}
        /north: {receiver: {ros__parameters: {radius: 1}}}
    """)
    receiver, *_ = plan("live", {"params_file": str(tmp_path / "p.yaml"), "source": "sim", "namespace": "north"}, ROOT)
    assert receiver.parameters == {"seed": 1, "source": "sim", "frequency": 433e6, "radius": 1.0, "graph_size": 4}


def test_the_commented_parameters_are_the_defaults():
    """ROS has no null, so a parameter with no default is "none"."""
    content = yaml.safe_load((ROOT / "config/params.yaml").read_text())
    defaults = {
        f"/**/{node}": {s.name: "none" if s.default is None else s.default for s in settings}
        for node, settings in NODES.items()
        if settings
    }
    assert {node: section["ros__parameters"] for node, section in content.items()} == defaults


@pytest.mark.parametrize("graph", GRAPHS)
def test_each_graph_has_a_launch_file_and_documented_arguments(graph):
    assert f'describe("{graph}")' in (ROOT / f"launch/{graph}.launch.py").read_text()
    assert arguments_of(graph).keys() <= set(re.findall(r"`(\w+)`", (ROOT / "docs/nodes.md").read_text()))


@pytest.mark.parametrize("name", ["live", "map"])
def test_the_rviz_files_use_only_classes_and_keys_that_upstream_does(shared_data, name):
    def vocabulary(item):
        if isinstance(item, dict):
            return set(item).union([item.get("Class", "")], *map(vocabulary, item.values()))
        return set().union(*map(vocabulary, item)) if isinstance(item, list) else set()

    upstream = vocabulary([yaml.safe_load(p.read_text()) for p in (shared_data / "ros2_formats/rviz").glob("*.rviz")])
    axes = {"rviz_default_plugins/Axes", "Length", "Radius"}  # a stock display that neither of those files has
    assert vocabulary(yaml.safe_load((ROOT / f"rviz/{name}.rviz").read_text())) - axes <= upstream
