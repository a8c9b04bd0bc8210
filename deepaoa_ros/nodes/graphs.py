"""The one description of each graph, as plain data. `ros2 launch` and `deepaoa run` both start what `plan` returns."""

import difflib
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from deepaoa_ros.errors import InputError
from deepaoa_ros.settings import NODES, Setting

PACKAGE = "deepaoa_ros"
GRAPHS = {"live": ("receiver", "detector", "estimator", "visualizer")}
GRAPH_SETTINGS = (
    Setting("params_file", "", "A YAML file of parameters, like config/params.yaml. Arguments override it."),
    Setting("namespace", "", "Of the nodes and their topics: one for each station."),
    Setting("rviz", False, "Whether to open RViz."),
    Setting("table", False, "Whether to print the bearings as a table, beside the truth where that is known."),
)


@dataclass(frozen=True)
class Process:
    package: str
    executable: str
    namespace: str
    parameters: dict[str, Any]  # these override the file's
    params_file: Path | None = None
    arguments: tuple[str, ...] = ()


def arguments_of(graph: str) -> dict[str, Setting]:
    if graph not in GRAPHS:
        raise InputError(f"The graph must be one of {', '.join(GRAPHS)}, not {graph!r}.")
    return {setting.name: setting for node in GRAPHS[graph] for setting in NODES[node]} | {
        setting.name: setting for setting in GRAPH_SETTINGS
    }


def plan(graph: str, given: Mapping[str, str], share: Path) -> list[Process]:
    """The processes to start, with every argument checked. `share` is the package's installed data folder."""
    settings = arguments_of(graph)
    _refuse_unknown(given, settings, f"The {graph} graph has no argument")
    values = {name: settings[name].parse(text) for name, text in given.items()}
    namespace = "/" + values.get("namespace", "").strip("/")
    if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", namespace, re.ASCII):
        raise InputError(f"A namespace has letters, digits and underscores, a letter first, unlike {namespace[1:]!r}.")
    params_file = Path(values["params_file"]).expanduser() if values.get("params_file") else None
    if params_file:
        _check_params_file(params_file)

    processes = [
        Process(
            PACKAGE, node, namespace, {s.name: values[s.name] for s in NODES[node] if s.name in values}, params_file
        )
        for node in GRAPHS[graph] + ("monitor",) * values.get("table", False)
    ]
    if values.get("rviz"):
        if not shutil.which("rviz2"):
            raise InputError(
                "rviz:=true needs RViz2, which isn't on the PATH: it comes with a full ROS 2 installation."
            )
        processes.append(Process("rviz2", "rviz2", namespace, {}, arguments=("-d", str(share / f"rviz/{graph}.rviz"))))
    return processes


def _check_params_file(path: Path) -> None:
    """ROS passes over a misspelt parameter in silence, which would leave a wrong default in force."""
    try:
        sections = list(_sections(yaml.safe_load(path.read_bytes())))
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not sections:
        raise InputError(f"{path} has no ros__parameters under a node's name: see config/params.yaml.")
    for node, parameters in sections:
        if node in NODES:
            settings = {setting.name: setting for setting in NODES[node]}
            _refuse_unknown(
                parameters, [*settings, "use_sim_time", "qos_overrides"], f"In {path}, {node} has no parameter"
            )
            for name in parameters.keys() & settings.keys():
                settings[name].parse(parameters[name])


def _sections(content: Any, owner: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in content.items() if isinstance(content, dict) else ():
        if key == "ros__parameters" and owner and isinstance(value, dict):
            yield owner.rpartition("/")[2], value
        else:
            yield from _sections(value, str(key))


def _refuse_unknown(names: Iterable[str], known: Iterable[str], complaint: str) -> None:
    known = list(known)
    for name in map(str, names):
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            raise InputError(
                f"{complaint} {name}: " + (f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}.")
            )
