"""`deepaoa run` and `deepaoa demo`: the node graphs, with no ROS installation."""

import argparse
import logging
import math
import os
from types import ModuleType
from typing import Any

from deepaoa_ros.cli.options import add_command, add_settings
from deepaoa_ros.errors import InputError
from deepaoa_ros.settings import NAMESPACE, Setting

DURATION = Setting("duration", 0.0, "Stop after so many seconds. By default, run until Ctrl-C.", (0.1, 1e9))
DEMO_DOMAINS = range(50, 100)

log = logging.getLogger(__name__)


def register(commands: Any) -> None:
    demo_parser = commands.add_parser(
        "demo", help="run the live graph on a simulated radio, and print estimate against truth"
    )
    run_parser = commands.add_parser("run", help="run a graph of nodes, as ros2 launch would")
    run_parser.add_argument("graph", metavar="NAME", help="live, record, replay, yagi or locate")
    for parser, command in (demo_parser, demo), (run_parser, run):
        parser.add_argument(
            "arguments",
            nargs="*",
            metavar="ARG:=VALUE",
            help="Such as source:=sim or estimator:=music: see docs/nodes.md.",
        )
        add_settings(parser, DURATION)
        parser.set_defaults(command=command)
    setter = add_command(commands, set_, "change a setting of a running graph", NAMESPACE)
    setter.add_argument("arguments", nargs="+", metavar="ARG:=VALUE", help="azimuth_deg, frequency or gain.")
    add_command(commands, proceed, "tell a waiting KerberosSDR that its antennas are off, or back on", NAMESPACE)


def set_(options: argparse.Namespace) -> None:
    _remote().set_parameters(options.namespace, _split(options.arguments))


def proceed(options: argparse.Namespace) -> None:
    _remote().trigger(options.namespace, "receiver/proceed")


def run(options: argparse.Namespace) -> int:
    return _start(options.graph, {}, options)


def demo(options: argparse.Namespace) -> int:
    # Simulated bearings must not mix with real ones, on this machine or another.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    domain = os.environ.setdefault("ROS_DOMAIN_ID", str(DEMO_DOMAINS[os.getpid() % len(DEMO_DOMAINS)]))
    log.info("Starting the live graph on a simulated radio, with ROS_DOMAIN_ID=%s. Ctrl-C stops it.", domain)
    return _start("live", {"source": "sim", "table": "true", "page": "0"}, options)


def _start(graph: str, given: dict[str, str], options: argparse.Namespace) -> int:
    from deepaoa_ros.nodes.supervisor import run_graph

    return run_graph(graph, given | _split(options.arguments), options.duration or math.inf)


def _split(arguments: list[str]) -> dict[str, str]:
    for argument in arguments:
        if ":=" not in argument:
            raise InputError(f"Arguments go as NAME:=VALUE, unlike {argument!r}.")
    return dict(argument.split(":=", 1) for argument in arguments)


def _remote() -> ModuleType:
    from deepaoa_ros.nodes.supervisor import prepare_ros

    prepare_ros()
    from deepaoa_ros.nodes import remote

    return remote
