"""`deepaoa estimate`: a recording in, a CSV of bearings out."""

import argparse
import math
from pathlib import Path
from typing import Any

from deepaoa_ros import settings
from deepaoa_ros.cli.options import add_settings, progress_bar

HEADER = "time_ns,frequency_hz,azimuth_deg,sigma_deg,snr_db,mirror_ambiguous,duration_ns\n"
SAMPLES = settings.Setting("samples", 4096, "Independent samples behind each row of a table.", (32, 1e9))


def register(commands: Any) -> None:
    summary = "print a recording's bearings as CSV"
    parser = commands.add_parser(
        "estimate", help=summary, description=f"{summary.capitalize()}, a row for each bearing in each frame."
    )
    parser.add_argument("input", type=Path, help="A SigMF recording, a covariance table, or a folder of tables.")
    add_settings(parser, *settings.GEOMETRY, settings.FREQUENCY, settings.BANDWIDTH)
    add_settings(parser, settings.ESTIMATOR, settings.DETECTOR, settings.THRESHOLD, SAMPLES)
    parser.set_defaults(command=estimate)


def estimate(options: argparse.Namespace) -> None:
    from deepaoa_ros import offline
    from deepaoa_ros.dsp.array import ArrayOptions

    with progress_bar(options.input.name) as (progress, write):
        header = HEADER  # held back, so that refused input prints nothing
        for measurement in offline.estimate(
            options.input,
            array=ArrayOptions.of_settings(vars(options)),
            frequency_hz=options.frequency,
            bandwidth_hz=options.bandwidth or None,
            estimator=options.estimator,
            detector=options.detector,
            threshold=options.threshold,
            table_samples=options.samples,
            progress=progress,
        ):
            rows = (
                f"{measurement.stamp_ns},{measurement.frequency_hz:.0f},{math.degrees(b.azimuth):.2f},"
                f"{math.degrees(b.sigma):.2f},{b.snr_db:.1f},{b.mirror_ambiguous:d},{measurement.duration_ns}\n"
                for b in measurement.bearings
            )
            write(header + "".join(rows))
            header = ""
        write(header)
