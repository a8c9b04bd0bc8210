"""`deepaoa doctor`: what stands between this computer and a first bearing."""

import argparse
from typing import Any

from deepaoa_ros import settings
from deepaoa_ros.cli.options import add_command
from deepaoa_ros.errors import InputError, explain

AZIMUTH = settings.Setting("azimuth_deg", None, "Of a transmitter that is on, to check the wiring by.", (-360, 360))
USB_CHECKS = ("library", "USB permissions", "kernel driver", "USB memory", "serial numbers")


def register(commands: Any) -> None:
    summary = "check the installation, the radio and the array, and say how to fix each fault"
    add_command(commands, doctor, summary, *settings.NODES["receiver"], settings.GPS, settings.LORA, AZIMUTH)


def doctor(options: argparse.Namespace) -> int:
    from deepaoa_ros.devices.checkup import Checkup
    from deepaoa_ros.devices.opening import NUM_TUNERS

    names = ["installation", *USB_CHECKS * (options.source in NUM_TUNERS), "serial ports", "spacing"]
    checkup, failed = Checkup(vars(options)), False
    for name in names + ["wiring"] * (options.azimuth_deg is not None):
        try:
            print(f"ok    {name}: {getattr(checkup, name.lower().replace(' ', '_'))()}", flush=True)
        except (InputError, OSError) as error:
            print(f"FAIL  {name}: {explain(error)}", flush=True)
            failed = True
    return int(failed)
