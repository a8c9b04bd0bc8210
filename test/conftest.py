import csv
import io
import json
import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pyrtlsdrlib
import pytest
from hypothesis import settings
from scenes import LINE_M
from threadpoolctl import threadpool_limits

from deepaoa_ros.cli.main import execute

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 45)
threadpool_limits(1, "blas")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def ros():
    if not (find_spec("rclpy") and find_spec("deepaoa_ros.msg")):
        (pytest.fail if os.getenv("DEEPAOA_REQUIRE_ROS") else pytest.skip)("ROS 2 or the built messages are missing")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared/data"
    if not folder.is_dir():
        pytest.skip("other people's recordings are not shipped with the project")
    return folder


@dataclass
class Outcome:
    status: int
    output: str
    messages: list[str]

    def column(self, name):
        return [
            int(row[name]) if name.endswith("_ns") else float(row[name])
            for row in csv.DictReader(io.StringIO(self.output))
        ]

    def refused(self, *words):
        """Whether the command failed with nothing but one sentence that has these words."""
        assert self.status != 0 and self.output == "" and len(self.messages) == 1, self
        return all(word in self.messages[0] for word in words)


@pytest.fixture
def deepaoa(capsys, caplog):
    """Runs the command in this process."""

    def run(*arguments):
        caplog.clear()
        try:
            status = execute([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        output, errors = capsys.readouterr()
        return Outcome(status, output, caplog.messages + errors.splitlines())

    return run


@pytest.fixture
def radio(tmp_path, monkeypatch):
    """Sets or changes what the stand-in radio does, for this process and for those it starts."""
    path, state = tmp_path / "radio.json", {}
    monkeypatch.setenv("RADIO_STAND_IN", str(path))
    monkeypatch.setenv("PYTHONPATH", str(Path(pyrtlsdrlib.__file__).parent), prepend=":")

    def change(**changes):
        is_new = not path.exists()
        state.update(changes)
        path.with_suffix(".new").write_text(json.dumps(state))
        path.with_suffix(".new").replace(path)
        return pyrtlsdrlib.plug_in(path) if is_new else pyrtlsdrlib.board

    change.noise_source = lambda: path.with_suffix(".noise").read_text()
    change.kerberos = {"serials": ["1000", "1001", "1002", "1003"], "switches": False, "positions_m": LINE_M}
    return change
