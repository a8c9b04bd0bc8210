"""`deepaoa estimate`: a recording in, a CSV of bearings out."""

import argparse
import math
from pathlib import Path
from typing import Any

from deepaoa_ros import settings
from deepaoa_ros.cli.options import READING, add_command, progress_bar, reading_of

HEADER = "time_ns,frequency_hz,azimuth_deg,sigma_deg,snr_db,mirror_ambiguous,duration_ns\n"


def register(commands: Any) -> None:
    summary = "print a recording's bearings as CSV, a row for each bearing in each frame"
    parser = add_command(commands, estimate, summary, *READING, *settings.NODES["estimator"])
    parser.add_argument("input", type=Path, help="A bag, a SigMF or Heimdall recording, or covariance tables.")


def estimate(options: argparse.Namespace) -> None:
    from deepaoa_ros import offline

    with progress_bar(options.input.name) as (progress, write):
        header = HEADER  # held back, so that refused input prints nothing
        for measurement in offline.estimate(
            options.input,
            estimator=options.estimator,
            calibration=options.calibration,
            progress=progress,
            **reading_of(options),
        ):
            rows = (
                f"{measurement.stamp_ns},{measurement.frequency_hz:.0f},{math.degrees(b.azimuth):.2f},"
                f"{math.degrees(b.sigma):.2f},{b.snr_db:.1f},{b.mirror_ambiguous:d},{measurement.duration_ns}\n"
                for b in measurement.bearings
            )
            write(header + "".join(rows))
            header = ""
        write(header)
