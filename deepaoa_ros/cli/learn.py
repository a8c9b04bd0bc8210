"""`deepaoa calibrate`, `train` and `evaluate`."""

import argparse
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepaoa_ros import settings
from deepaoa_ros.cli.options import READING, add_command, check_output, progress_bar, reading_of
from deepaoa_ros.errors import InputError
from deepaoa_ros.settings import Setting

if TYPE_CHECKING:
    from deepaoa_ros.dsp.frames import FrontEnd
    from deepaoa_ros.offline.labelled import Labelled

NETWORK = Setting(
    "network", "deepaoanet", "Ours, or one of the paper's.", choices=("deepaoanet", "deepaoanet-fc", "deepaoanet-cnn")
)
EXAMPLES = Setting("examples", 0, "How many to train on. By default, enough for the network.", (1, 10**10))
HOLD_OUT = Setting(
    "hold_out", "angles", "What is kept out whole; random is optimistic.", choices=("angles", "runs", "sites", "random")
)
INPUTS = "Labelled bags, simulated recordings, or folders of tables named by angle. Each is one site."
NUM_SIMULATED = 4000

log = logging.getLogger(__name__)


def register(commands: Any) -> None:
    parser = add_command(
        commands, calibrate, "learn an array's response at its site from labelled recordings", *READING
    )
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=INPUTS)
    parser.add_argument("--output", type=Path, required=True, help="The calibration's file, which must be new.")

    shared = *READING, settings.CALIBRATION, HOLD_OUT, settings.ELEMENTS, settings.SEED
    parser = add_command(commands, train, "train a network for an array or a site", NETWORK, EXAMPLES, *shared)
    parser.add_argument("inputs", nargs="*", type=Path, metavar="INPUT", help=f"{INPUTS} By default, the simulator.")
    parser.add_argument("--output", type=Path, required=True, help="The model's file, which must be new.")

    parser = add_command(commands, evaluate, "score estimators against the labels", *shared)
    parser.add_argument("inputs", nargs="*", type=Path, metavar="INPUT", help=f"{INPUTS} By default, the simulator.")
    parser.add_argument("--estimator", action="append", help="A name or a model file; give it again for another.")
    parser.add_argument(
        "--output", type=Path, help="The HTML report. By default evaluation.html, or the next free name."
    )


def calibrate(options: argparse.Namespace) -> None:
    from deepaoa_ros.learning import calibrating

    check_output(options.output)
    calibration = calibrating.calibrate(_read(options))
    calibration.save(options.output)
    summary = calibration.summary
    low, high = summary["data"]["azimuths_deg"]
    print(f"Calibrated from {summary['data']['frames']} frames, at azimuths from {low:g} to {high:g} degrees.")
    print(describe_scores(summary["held_out"], "angles"), *summary["faults"], sep="\n")
    if not summary["trusted"]:
        print(calibrating.UNLEARNABLE)


def train(options: argparse.Namespace) -> None:
    from deepaoa_ros.estimators.calibration import Calibration
    from deepaoa_ros.learning.calibrating import UNLEARNABLE
    from deepaoa_ros.learning.training import Training

    check_output(options.output)
    if options.inputs and options.calibration:
        raise InputError("Give recordings or --calibration, not both: training on recordings calibrates from them.")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    data = _read(options) if options.inputs else None
    with progress_bar("Training") as (progress, _):
        training = Training(options.network, options.examples, options.seed, options.hold_out, progress=progress)
        if data:
            model = training.on_recordings(data)
        elif options.calibration:
            model = training.on_calibration(Calibration.load(Path(options.calibration).expanduser()))
        else:
            model = training.on_simulator(_front_end(options))
    model.save(options.output)
    print(f"Trained {model.name} on {model.training['examples']:,} examples.")
    if "held_out" in model.training:
        print(describe_scores(model.training["held_out"], model.training["hold_out"]))
    if model.calibration and not model.calibration.summary["trusted"]:
        print(UNLEARNABLE)


def evaluate(options: argparse.Namespace) -> None:
    from itertools import count

    import numpy as np

    from deepaoa_ros.learning import evaluation, report
    from deepaoa_ros.learning.augmentation import Pool
    from deepaoa_ros.learning.sites import simulate_sites

    names = (Path(f"evaluation{f'_{number}' * (number > 1)}.html") for number in count(1))
    check_output(output := options.output or next(name for name in names if not name.exists()))
    if options.inputs:
        data = _read(options)
    else:
        rng = np.random.default_rng([options.seed, 2])
        data = Pool(simulate_sites(rng, _front_end(options), 100, 1)).labelled(rng, NUM_SIMULATED)
    chosen = [(name, options.calibration) for name in options.estimator or ["auto"]]
    scores = evaluation.evaluate(data, [*chosen, ("auto", ""), ("music", "")])
    if options.inputs:
        scores |= evaluation.cross_validate(data, options.hold_out)
    title = ", ".join(path.name for path in options.inputs) or "simulated sites"
    output.write_text(report.as_html(scores, f"{len(data)} frames from {title}"), encoding="utf-8")
    print(report.aligned(report.rows_of(scores)))
    log.info("%s The report is %s.", report.LEGEND, output)


def _read(options: argparse.Namespace) -> "Labelled":
    from deepaoa_ros.offline.labelled import read_labelled
    from deepaoa_ros.offline.reader import Reader

    with progress_bar("Reading") as (progress, _):
        return read_labelled(options.inputs, Reader(**reading_of(options)), progress)


def _front_end(options: argparse.Namespace) -> "FrontEnd":
    from deepaoa_ros.devices.opening import simulated_front_end

    return simulated_front_end(vars(options))


def describe_scores(scores: dict[str, float], hold_out: str) -> str:
    where = "a random split, which is optimistic" if hold_out == "random" else f"held-out {hold_out}"
    return (
        f"On {where}, the mean error is {scores['mean_error_deg']:.1f} degrees, and "
        f"{scores['within_2_sigma_percent']:.0f}% of errors are within two standard deviations, "
        f"whose median is {scores['median_sigma_deg']:.1f}."
    )
