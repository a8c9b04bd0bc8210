"""What the subcommands share: options made from settings, and a progress bar."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from deepaoa_ros.errors import InputError
from deepaoa_ros.settings import Setting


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
            f"--{setting.name.replace('_', '-')}", type=parse, default=setting.parse(setting.default), help=setting.help
        )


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
