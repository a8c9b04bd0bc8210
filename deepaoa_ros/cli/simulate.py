"""`deepaoa simulate`: a SigMF recording of a simulated scene, with the truth beside it."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from deepaoa_ros import settings
from deepaoa_ros.cli.options import add_settings, progress_bar
from deepaoa_ros.errors import InputError
from deepaoa_ros.settings import Setting

OWN_SETTINGS = (
    Setting("duration", 5.0, "Seconds.", (0.01, 86_400)),
    Setting("datatype", "cu8", "Of the samples.", choices=("cu8", "ci8", "ci16", "cf32")),
    Setting("sample_rate", 0.0, "Samples a second. By default the scene's, or 2.048e6.", (1e4, 1e8)),
)


def register(commands: Any) -> None:
    summary = "write a simulated SigMF recording, with the truth beside it"
    parser = commands.add_parser(
        "simulate", help=summary, description="Write OUTPUT.sigmf-meta, OUTPUT.sigmf-data and OUTPUT.truth.csv."
    )
    parser.add_argument("output", type=Path, metavar="OUTPUT", help="The recording's name.")
    parser.add_argument(
        "--scene", type=Path, help="A YAML file like config/scene.yaml, in place of the next three options."
    )
    parser.add_argument("--azimuth-deg", type=float, nargs="+", help="Of each transmitter. By default one, at 25.")
    parser.add_argument("--signal", help="lora (the default), fm, carrier or noise: 0.5 s of it in every second.")
    parser.add_argument("--snr-db", type=float, help="At each element, in 125 kHz. By default 20.")
    add_settings(parser, *OWN_SETTINGS, settings.FREQUENCY, *settings.GEOMETRY, settings.ELEMENTS, settings.SEED)
    parser.set_defaults(command=simulate)


def simulate(options: argparse.Namespace) -> None:
    from deepaoa_ros.devices.opening import simulated_radio
    from deepaoa_ros.recordings.simulated import record
    from deepaoa_ros.sim.scene import Scene, Transmitter

    chosen = {name: value for name in ("signal", "snr_db") if (value := getattr(options, name)) is not None}
    if options.scene and (chosen or options.azimuth_deg):
        raise InputError(
            "A scene file describes its own transmitters, so leave out --azimuth-deg, --signal and --snr-db."
        )
    # A carrier exactly at the band's centre is no different from the DC spike, and two on one frequency are one wave.
    transmitters = (
        Transmitter(azimuth_deg, offset_hz=1e3 * (index + 1), start_s=0.25, burst_s=0.5, period_s=1.0, **chosen)
        for index, azimuth_deg in enumerate(options.azimuth_deg or [25.0])
    )
    scene = Scene.load(options.scene) if options.scene else Scene(tuple(transmitters))
    if options.sample_rate:
        scene = replace(scene, receiver=replace(scene.receiver, sample_rate_hz=options.sample_rate))
    with progress_bar(options.output.name) as (progress, _):
        files = record(
            options.output, simulated_radio(scene, vars(options)), options.duration, options.datatype, progress
        )
    print(*files, sep="\n")
