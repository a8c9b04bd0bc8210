"""`deepaoa yagi`: bearings from a rotating antenna's sweeps."""

import argparse
import csv
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepaoa_ros import settings
from deepaoa_ros.cli.learn import describe_scores
from deepaoa_ros.cli.options import add_command, add_group, check_output, progress_bar
from deepaoa_ros.settings import SEED, Setting

if TYPE_CHECKING:
    from deepaoa_ros.learning.yagi_evaluation import Trials

PAPERS = "peak", "peak-tree", "svr", "kernel-ridge", "tree", "adaboost", "k-best", "rfecv", "three-tree", "network"
METHOD = Setting("method", "pattern", "Ours, or one of the paper's.", choices=("pattern", *PAPERS))
SAMPLES = "A table of sweep, angle_deg and rssi_dbm, or a bag."


def register(commands: Any) -> None:
    group = add_group(commands, "yagi", "bearings from a rotating antenna's sweeps")
    parser = add_command(group, estimate, "print each sweep's bearing as CSV", settings.YAGI_ESTIMATOR)
    parser.add_argument("input", type=Path, help=SAMPLES)
    trainer = add_command(group, train, "learn an antenna's pattern and mounting offset", METHOD, SEED)
    trainer.add_argument("--output", type=Path, required=True, help="The estimator's file, which must be new.")
    judge = add_command(group, evaluate, "score each method on runs held out, and on the paper's split", SEED)
    judge.add_argument("--method", action="append", choices=(*METHOD.choices, "all"), help="May be given again.")
    drifter = add_command(group, drift, "fit the encoder's drift, from a run with a fixed transmitter in each input")
    for parser in trainer, judge, drifter:
        parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=SAMPLES)
    for parser in trainer, judge:
        parser.add_argument("--labels", type=Path, help="A table of sweep, bearing_deg and optionally run.")


def estimate(options: argparse.Namespace) -> None:
    from deepaoa_ros.estimators import yagi
    from deepaoa_ros.estimators.yagi_paper import Regressor
    from deepaoa_ros.geo.angles import to_compass
    from deepaoa_ros.learning.yagi_paper import features
    from deepaoa_ros.offline.sweeps import read_sweeps
    from deepaoa_ros.recordings.columns import as_cell

    estimator, sweeps = yagi.choose(options.estimator), read_sweeps(options.input)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["sweep", "bearing_deg", "sigma_deg"])
    for name, sweep, heading in sweeps:
        if isinstance(estimator, Regressor) and not estimator.runs_live:
            bearing = estimator.estimate(sweep, features([sweep])[0])
        else:
            bearing = estimator.estimate(sweep)
        bearing_deg = round(math.degrees(to_compass(bearing.azimuth, heading)), 2) % 360
        writer.writerow([as_cell(name), f"{bearing_deg:.2f}", f"{math.degrees(bearing.sigma):.2f}"])


def train(options: argparse.Namespace) -> None:
    from deepaoa_ros.estimators import yagi

    check_output(options.output)
    estimator, scores = _trials(options).train(options.method)
    yagi.save(estimator, options.output, {"turns": len(scores.errors), "held_out": scores.summary()})
    print(f"Trained {options.method} on {len(scores.errors)} turns.\n{describe_scores(scores.summary(), 'runs')}")


def evaluate(options: argparse.Namespace) -> None:
    from deepaoa_ros.learning.report import aligned

    asked, trials = options.method or [], _trials(options)
    methods = list(dict.fromkeys(["pattern", "untrained", "peak", *(PAPERS if "all" in asked else asked)]))
    rows = [["Method", "Runs held out: mean", "median", "in 2 sd, %", "Random 50/50 (optimistic): mean"]]
    with progress_bar("Scoring") as (progress, _):
        for method in methods:
            whole, split = (trials.score(method, trials.halves(runs)).summary() for runs in (True, False))
            covered = f"{whole['within_2_sigma_percent']:.0f}" if method in ("pattern", "untrained") else "-"
            errors = (f"{error:.1f}" for error in (whole["mean_error_deg"], whole["median_error_deg"]))
            rows.append([method, *errors, covered, f"{split['mean_error_deg']:.1f}"])
            progress(1 / len(methods))
    print(aligned(rows))


def drift(options: argparse.Namespace) -> None:
    from deepaoa_ros.learning.yagi_training import fit_drift_deg
    from deepaoa_ros.offline.sweeps import read_sweeps

    print(f"drift_deg:={fit_drift_deg([[sweep for _, sweep, _ in read_sweeps(path)] for path in options.inputs]):.4f}")


def _trials(options: argparse.Namespace) -> "Trials":
    from deepaoa_ros.learning.yagi_evaluation import Trials
    from deepaoa_ros.offline.sweeps import read_turns

    return Trials(read_turns(options.inputs, options.labels), options.seed)
