"""`deepaoa bag`: describe, repair and export bags."""

import argparse
from pathlib import Path
from typing import Any

from deepaoa_ros.cli.options import add_command, add_group, progress_bar


def register(commands: Any) -> None:
    group = add_group(commands, "bag", "describe, repair or export a bag")
    for command, summary in (
        (info, "show its duration, front end, drops and labelled angles"),
        (recover, "copy a bag that was cut off into one that ROS's own tools open"),
        (export, "write a CSV for each topic, and SigMF for IQ"),
    ):
        parser = add_command(group, command, summary)
        parser.add_argument("bag", type=Path, help="A bag's folder, or one of its files.")
        if command is not info:
            parser.add_argument("--output", type=Path, help="A new folder. By default named after the bag, beside it.")


def info(options: argparse.Namespace) -> None:
    from deepaoa_ros.offline import bag_tools

    with progress_bar(options.bag.name) as (progress, _):
        lines = list(bag_tools.info(options.bag, progress))
    print(*lines, sep="\n")


def recover(options: argparse.Namespace) -> None:
    from deepaoa_ros.offline import bag_tools

    output = _output(options, "recovered")
    with progress_bar(options.bag.name) as (progress, _):
        count = bag_tools.recover(options.bag, output, progress)
    print(f"{output} holds {count} messages.")


def export(options: argparse.Namespace) -> None:
    from deepaoa_ros.offline import bag_tools

    with progress_bar(options.bag.name) as (progress, _):
        files = bag_tools.export(options.bag, _output(options, "export"), progress)
    print(*files, sep="\n")


def _output(options: argparse.Namespace, ending: str) -> Path:
    bag = options.bag.resolve()
    return options.output or bag.with_name(f"{bag.stem}_{ending}")
