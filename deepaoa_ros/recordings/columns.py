"""Tables with named columns, as people save or type them."""

import csv
import logging
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from deepaoa_ros.errors import InputError

MAX_TITLE_LINES = 20
MAX_LINE_CHARACTERS = 65_536
MAX_ROWS = 20_000_000
SEPARATORS = ",;\t| "
PLAIN = str.maketrans({",": ".", "\N{MINUS SIGN}": "-", "\N{DEGREE SIGN}": None})

Parsers = Mapping[str, Callable[[str], Any]]

log = logging.getLogger(__name__)


def number(limit: float = 1e30, least: float | None = None) -> Callable[[str], float]:
    """A parser of numbers up to the limit, and down to `least` or to minus the limit."""
    low = -limit if least is None else least

    def parse(cell: str) -> float:
        try:
            value = float(cell)
        except ValueError:
            value = float(unicodedata.normalize("NFKC", cell).translate(PLAIN))
        if not low <= value <= limit:
            raise ValueError(cell)
        return value

    return parse


def identifier(cell: str) -> str:
    """A spreadsheet may have turned 7 into 7.0."""
    if not (cell := cell.strip()):
        raise ValueError(cell)
    return cell if cell.isdigit() else re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def read_columns(path: Path, required: Parsers, optional: Parsers | None = None) -> Iterator[list[Any]]:
    """Each sound row's values in the order asked for, with None for an optional one that isn't there.

    Damaged rows are skipped, and counted in a warning.
    """
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1)
        separator, names = _find_header(path, islice(lines, MAX_TITLE_LINES), required)
        parsers = {**required, **(optional or {})}
        plan = [
            (name, names.index(name), parse) if name in names else (name, -1, parse) for name, parse in parsers.items()
        ]
        num_rows, num_damaged, first_damage = 0, 0, ""
        for line_number, line in lines:
            if line.strip(separator + '" \t\n')[:1] in ("", "#"):
                continue
            name, row = "", []
            try:
                cells = _split(line, separator)
                if any(map(str.strip, cells[len(names) :])):
                    raise ValueError
                cells += [""] * (len(names) + 1 - len(cells))
                for name, at, parse in plan:
                    row.append(parse(cells[at]) if name in required or cells[at].strip() else None)
            except (ValueError, csv.Error):
                if _names(line, separator) != names:  # where tables were joined
                    damage = f"{cells[at][:30]!r} for {name}" if name else "more cells than the header"
                    num_damaged, first_damage = num_damaged + 1, first_damage or f"line {line_number} has {damage}"
                continue
            if (num_rows := num_rows + 1) > MAX_ROWS:
                raise InputError(f"{path} has over {MAX_ROWS:,} rows, which is the limit.")
            yield row
    if num_damaged > num_rows:
        raise InputError(f"Most rows of {path} can't be read: {first_damage}.")
    if not num_rows:
        raise InputError(f"{path} has no rows under its header.")
    if num_damaged:
        log.warning("Skipped %d of the %d rows in %s: %s.", num_damaged, num_damaged + num_rows, path, first_damage)


def as_cell(value: object) -> object:
    """For writing. A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str):
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + value
    return f"{value:.12g}" if isinstance(value, float) else value


def _find_header(path: Path, lines: Iterator[tuple[int, str]], required: Parsers) -> tuple[str, list[str]]:
    fewest = list(required)
    for _, line in lines:
        for separator in SEPARATORS:
            names = _names(line, separator)
            if not (missing := [name for name in required if name not in names]):
                if twice := [name for name in required if names.count(name) > 1]:
                    raise InputError(f"{path} has two columns named {twice[0]}.")
                return separator, names
            fewest = min(fewest, missing, key=len)
    if len(fewest) < len(required):
        raise InputError(f"{path} has no {fewest[0]} column.")
    raise InputError(f"{path} is not a UTF-8 table with the columns {', '.join(required)}.")


def _names(line: str, separator: str) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip("#'\" \t\xa0").lower()) for cell in _split(line, separator)]


def _split(line: str, separator: str) -> list[str]:
    if '"' in line:
        return next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True))
    return line.split() if separator == " " else line.rstrip("\n").split(separator)
