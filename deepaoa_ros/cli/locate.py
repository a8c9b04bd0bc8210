"""`deepaoa locate`: bearings in, GeoJSON out."""

import argparse
import json
from pathlib import Path
from typing import Any

from deepaoa_ros.cli.options import add_command


def register(commands: Any) -> None:
    parser = add_command(commands, locate, "print each transmitter's position and ellipse as GeoJSON, best first")
    inputs = "Bags, or tables of latitude, longitude, bearing_deg and optionally sigma_deg and frequency_hz."
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=inputs)


def locate(options: argparse.Namespace) -> None:
    from deepaoa_ros.offline import locating

    print(json.dumps(locating.as_geojson(locating.locate(*options.inputs)), indent=1))
