"""`deepaoa beacon`: the transmitter that is walked around the array."""

import argparse
import contextlib
import sys
from typing import Any

from deepaoa_ros import settings
from deepaoa_ros.cli.options import add_command
from deepaoa_ros.errors import InputError
from deepaoa_ros.settings import Setting

INTERVAL = Setting("interval", 2.0, "Seconds between packets.", (0.1, 3600))
DUTY_CYCLE = Setting("duty_cycle", 1.0, "Percent of each hour on the air. 869.4-869.65 MHz allows 10.", (0.001, 100))


def register(commands: Any) -> None:
    own = settings.GPS, settings.LORA, settings.MODEM, settings.SPREADING_FACTOR, INTERVAL, DUTY_CYCLE
    add_command(commands, beacon, "send GPS fixes through a LoRa modem, for the labeler", *own)


def beacon(options: argparse.Namespace) -> None:
    from deepaoa_ros.devices.beacon import Budget, transmit
    from deepaoa_ros.devices.lora import MODEMS

    if not options.gps or not options.lora:
        raise InputError("Give the serial ports of the GPS and of the modem, with --gps and --lora.")
    modem, budget, before = MODEMS[options.modem](options.spreading_factor), Budget(options.duty_cycle / 100), ""
    with contextlib.suppress(KeyboardInterrupt):
        for news in transmit(options.gps, options.lora, modem, budget, options.interval):
            if news != before:
                print(before := news, file=sys.stderr)
