"""What the subcommands share: options made from settings, and a progress bar."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from deepaoa_ros.errors import InputError
from deepaoa_ros.settings import BANDWIDTH, DETECTOR, FREQUENCY, GEOMETRY, THRESHOLD, Setting

SAMPLES = Setting("samples", 4096, "Independent samples behind each row of a table.", (32, 1e9))
READING = (*GEOMETRY, FREQUENCY, BANDWIDTH, DETECTOR, THRESHOLD, SAMPLES)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help).\n")


def add_settings(parser: argparse.ArgumentParser, *settings: Setting) -> None:
    for setting in settings:

        def parse(text: str, setting: Setting = setting) -> Any:
            try:
                return setting.parse(text)
            except InputError as error:
                raise argparse.ArgumentTypeError(str(error).removeprefix(f"{setting.name} ").rstrip(".")) from None

        parser.add_argument(
            f"--{setting.name.replace('_', '-')}",
            type=parse,
            default=setting.parse(setting.default),
            help=setting.help.replace("%", "%%"),
        )


def add_command(commands: Any, command: Callable[..., object], summary: str, *settings: Setting) -> Parser:
    """A subcommand, named after its function."""
    parser = commands.add_parser(
        command.__name__.rstrip("_"), help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    add_settings(parser, *settings)
    parser.set_defaults(command=command)
    return parser


def add_group(commands: Any, name: str, summary: str) -> Any:
    parser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def check_output(path: Path) -> None:
    """Before any long work."""
    if path.exists():
        raise InputError(f"{path} exists already: remove it or choose another name.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path.parent} is not a folder that can be written to.")


def reading_of(options: argparse.Namespace) -> dict[str, Any]:
    """The READING options, as `offline.Reader` takes them."""
    from deepaoa_ros.dsp.array import ArrayOptions

    return {
        "array": ArrayOptions.of_settings(vars(options)),
        "frequency_hz": options.frequency,
        "bandwidth_hz": options.bandwidth or None,
        "detector": options.detector,
        "threshold": options.threshold,
        "table_samples": options.samples,
    }


@contextmanager
def progress_bar(name: str) -> Iterator[tuple[Callable[[float], object], Callable[[str], object]]]:
    """A function that takes each further fraction done, and one that writes to standard output around the bar.

    The bar shows only on a terminal.
    """
    if not sys.stderr.isatty():
        yield lambda _: None, sys.stdout.write
        return
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    shape = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(desc=name, total=1.0, bar_format=shape, leave=False) as bar, logging_redirect_tqdm():
        write = (lambda text: bar.write(text, end="")) if sys.stdout.isatty() else sys.stdout.write
        yield lambda done: bar.update(min(done, 1 - bar.n)), write
