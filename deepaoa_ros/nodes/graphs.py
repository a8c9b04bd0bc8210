"""The one description of each graph, as plain data. `ros2 launch` and `deepaoa run` both start what `plan` returns."""

import difflib
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deepaoa_ros.errors import InputError
from deepaoa_ros.recordings.bag_storage import check_free
from deepaoa_ros.settings import GRAPH_SIZE, NAMESPACE, NODES, POSE, Setting, load_yaml

PACKAGE = "deepaoa_ros"
ARRAY_NODES = ("receiver", "detector", "estimator", "visualizer")
EXTRAS = ("tracker", "locator", "page", "monitor")
# The nodes that always run, and those that do once one of their WANTED_BY arguments is given.
GRAPHS = {
    "live": (ARRAY_NODES, ("labeler", *EXTRAS)),
    "record": ((*ARRAY_NODES, "labeler", "recorder"), EXTRAS),
    "replay": (("player", "estimator", "visualizer", "locator"), ("tracker", "page", "monitor")),
    "yagi": (("yagi", "visualizer"), ("labeler", "recorder", *EXTRAS)),
    "locate": (("locator",), ("page",)),
}
POSITION = ("gps", "latitude", "locate")
WANTED_BY = {
    "labeler": ("lora", "azimuth_deg", "output", *POSITION, *(setting.name for setting in POSE)),
    "recorder": ("output",),
    "tracker": ("tracks", *POSITION),
    "locator": POSITION,
    "page": ("page",),
    "monitor": ("table",),
}
GRAPH_SETTINGS = (
    Setting("params_file", "", "A YAML file of parameters, like config/params.yaml. Arguments override it."),
    NAMESPACE,
    Setting("rviz", False, "Whether to open RViz."),
    Setting("locate", False, "Whether to locate transmitters, for a station whose fix comes from another node."),
    Setting("tracks", False, "Whether to follow bearings over time, even with no position."),
    Setting("table", False, "Whether to print the bearings as a table, beside the truth where that is known."),
)


@dataclass(frozen=True, eq=False)
class Process:
    package: str
    executable: str
    namespace: str
    parameters: dict[str, Any]
    arguments: tuple[str, ...] = ()


def arguments_of(graph: str) -> dict[str, Setting]:
    if graph not in GRAPHS:
        raise InputError(f"The graph must be one of {', '.join(GRAPHS)}, not {graph!r}.")
    # Where two nodes share a name, the first one's account of it stands.
    nodes = [node for group in GRAPHS[graph] for node in group]
    return {s.name: s for node in reversed(nodes) for s in NODES[node]} | {s.name: s for s in GRAPH_SETTINGS}


def absolute(namespace: str) -> str:
    if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", full := "/" + namespace.strip("/"), re.ASCII):
        raise InputError(f"A namespace has letters, digits and underscores, a letter first, unlike {namespace!r}.")
    return full


def plan(graph: str, given: Mapping[str, str], share: Path) -> list[Process]:
    """The processes to start, with every argument checked. `share` is the package's installed data folder."""
    settings = arguments_of(graph)
    _refuse_unknown(given, settings, f"The {graph} graph has no argument")
    values = {name: settings[name].parse(text) for name, text in given.items()}
    namespace = absolute(values.get("namespace", ""))
    sections = _read_params_file(Path(values["params_file"]).expanduser()) if values.get("params_file") else []

    def parameters_of(node: str) -> dict[str, Any]:
        # Merged here because ROS ranks overrides by their order in the file, so an argument could lose to it.
        layers = [layer for pattern, layer in sections if _names(pattern, namespace, node)] + [values]
        return {s.name: s.as_parameter(layer[s.name]) for layer in layers for s in NODES[node] if s.name in layer}

    always, optional = GRAPHS[graph]
    parameters = {node: parameters_of(node) for node in always + optional}
    stated = {name for layer in (values, *parameters.values()) for name, value in layer.items() if _is_stated(value)}
    nodes = always + tuple(node for node in optional if stated.intersection(WANTED_BY[node]))
    if "recorder" in nodes and "output" in stated:
        check_free(Path(parameters["recorder"]["output"]).expanduser())
    if graph == "record" and parameters["receiver"].get("source") == "sim" and "input" not in stated:
        parameters["receiver"]["input"] = "walk"
    processes = [Process(PACKAGE, node, namespace, parameters[node] | {GRAPH_SIZE.name: len(nodes)}) for node in nodes]
    if values.get("rviz"):
        if not shutil.which("rviz2"):
            raise InputError(
                "rviz:=true needs RViz2, which isn't on the PATH: it comes with a full ROS 2 installation."
            )
        layout = share / "rviz" / ("map.rviz" if "locator" in nodes and graph != "replay" else "live.rviz")
        processes.append(Process("rviz2", "rviz2", namespace, {}, arguments=("-d", str(layout))))
    return processes


def _is_stated(value: object) -> bool:
    return value is not False and value not in (None, "", "none")


def _read_params_file(path: Path) -> list[tuple[str, dict[str, Any]]]:
    """Each pattern of node names, with its parameters. A misspelt one would leave a wrong default in force."""
    sections = list(_sections(load_yaml(path)))
    if not sections:
        raise InputError(f"{path} has no ros__parameters under a node's name: see config/params.yaml.")
    for pattern, parameters in sections:
        owner = pattern.rpartition("/")[2]
        if nodes := [node for node in NODES if owner in (node, "*", "**")]:
            known = [setting.name for node in nodes for setting in NODES[node]]
            _refuse_unknown(parameters.keys() - {"use_sim_time"}, known, f"In {path}, {owner} has no parameter")
    return sections


def _sections(content: Any, pattern: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in content.items() if isinstance(content, dict) else ():
        if key == "ros__parameters" and pattern and isinstance(value, dict):
            yield pattern, value
        else:
            yield from _sections(value, f"{pattern}/{str(key).strip('/')}")


def _names(pattern: str, namespace: str, node: str) -> bool:
    """Whether a pattern, with ROS's wildcards, names a node. A bare name does in any namespace."""
    expression = re.escape(pattern).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
    return pattern == f"/{node}" or bool(re.fullmatch(expression, f"{namespace.rstrip('/')}/{node}"))


def _refuse_unknown(names: Iterable[str], known: Iterable[str], complaint: str) -> None:
    known = list(known)
    for name in map(str, names):
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            raise InputError(
                f"{complaint} {name}: " + (f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}.")
            )
