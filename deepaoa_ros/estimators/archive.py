"""Model and calibration files are zip archives of JSON and plain data. Nothing in it is run as Python."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deepaoa_ros.errors import InputError

MAX_BYTES = 256 * 1024**2


def write(path: Path, kind: str, version: int, description: Mapping[str, Any], parts: Mapping[str, bytes]) -> None:
    """The file appears whole or not at all."""
    text = json.dumps({"format_version": version, **description}, indent=1)
    unfinished = path.with_name(f".{path.name}.part")
    with zipfile.ZipFile(unfinished, "w") as archive:
        for name, content in {f"{kind}.json": text.encode(), **parts}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # undated, so repeatable
    unfinished.replace(path)


@contextmanager
def reading(path: Path, kind: str, version: int) -> Iterator[tuple[dict[str, Any], dict[str, bytes]]]:
    """The description and the other parts. Whatever goes wrong in making sense of them is put down to damage."""
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to over {MAX_BYTES // 1024**2} MB, the limit for a {kind}.")
            parts = {name: archive.read(name) for name in archive.namelist()}
        description = json.loads(parts.pop(f"{kind}.json"))
        if description["format_version"] > version:
            raise InputError(f"{path} was made by a later release of deepaoa_ros: upgrade to use it.")
        yield description, parts
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise InputError(f"{path} is damaged, or is not a deepaoa_ros {kind} file.") from None
