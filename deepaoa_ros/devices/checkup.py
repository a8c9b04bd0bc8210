"""The checks behind `deepaoa doctor`. Each returns what it found, or raises InputError with the fault and its fix."""

import os
import shlex
import threading
from collections.abc import Mapping
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from deepaoa_ros.devices import tuners, usb
from deepaoa_ros.devices.opening import NUM_TUNERS, open_source, request_of
from deepaoa_ros.devices.serial_link import split_port
from deepaoa_ros.dsp import wiring
from deepaoa_ros.dsp.array import PAPER_FREQUENCY_HZ, SPEED_OF_LIGHT_M_S, ArrayOptions, nearest_spacing
from deepaoa_ros.errors import InputError
from deepaoa_ros.kernels.sources import steering
from deepaoa_ros.pipeline import DetectionStage

RULES = Path(__file__).with_name("60-deepaoa.rules")
REALTEK_IDS = ("0bda", "2832"), ("0bda", "2838")
TV_DRIVER = "dvb_usb_rtl28xxu"
SPACINGS = (0.15, 0.5)  # wavelengths
LISTEN_S = 20.0
ENOUGH_FRAMES = 16


class Checkup:
    """`settings` are the receiver's. `root` is where /sys and /dev are."""

    def __init__(self, settings: Mapping[str, Any], root: Path = Path("/")) -> None:
        self._settings, self._root = settings, root
        self._num_tuners = NUM_TUNERS.get(settings["source"], 0)

    def installation(self) -> str:
        if not (find_spec("rclpy") and find_spec("deepaoa_ros.msg")):
            raise InputError("The nodes need ROS 2: install on x86-64 Linux with pip, or build with colcon.")
        if not find_spec("ai_edge_litert"):
            raise InputError("The network needs LiteRT: pip install ai-edge-litert.")
        return "ROS 2, the messages and LiteRT are there."

    def library(self) -> str:
        usb.library()
        return "pyrtlsdr loads, with a librtlsdr that can turn dithering off."

    def usb_permissions(self) -> str:
        for dongle in self._dongles():
            bus, number = (int((dongle / name).read_text()) for name in ("busnum", "devnum"))
            if not os.access(node := self._root / f"dev/bus/usb/{bus:03}/{number:03}", os.R_OK | os.W_OK):
                raise InputError(
                    f"You may not use {node}: sudo cp {shlex.quote(str(RULES))} /etc/udev/rules.d/, join the "
                    "plugdev group, and plug the radio in again."
                )
        return f"None of the {len(self._dongles())} tuners attached is out of your reach."

    def kernel_driver(self) -> str:
        if (self._root / "sys/module" / TV_DRIVER).exists():
            raise InputError(
                f"The kernel's television driver claims the tuners: echo blacklist {TV_DRIVER} | sudo tee "
                "/etc/modprobe.d/deepaoa.conf, and restart."
            )
        return "The television driver isn't loaded."

    def usb_memory(self) -> str:
        path = self._root / "sys/module/usbcore/parameters/usbfs_memory_mb"
        needed_mb = self._num_tuners * tuners.NUM_TRANSFERS * 2 * tuners.TRANSFER_SAMPLES / 1024**2
        if path.exists() and 0 < int(path.read_text()) < needed_mb:
            raise InputError(f"The limit is under the {needed_mb:.1f} MB needed: echo 0 | sudo tee {path}.")
        return f"No limit is set below the {needed_mb:.1f} MB needed."

    def serial_numbers(self) -> str:
        indices = usb.find_tuners(self._num_tuners, self._settings["tuners"])
        return f"The channels are the tuners at USB indices {', '.join(map(str, indices))}."

    def serial_ports(self) -> str:
        found = [str(path) for pattern in ("ttyUSB*", "ttyACM*") for path in sorted((self._root / "dev").glob(pattern))]
        given = [split_port(address)[0] for name in ("gps", "lora") if (address := self._settings[name])]
        for port in given or found:
            if not Path(port).exists():
                raise InputError(f"There is no {port}: plug it in, or choose among {', '.join(found) or 'none'}.")
            if not os.access(port, os.R_OK | os.W_OK):
                raise InputError(f"You may not use {port}: sudo usermod -aG dialout $USER, and log in again.")
        return f"You may use {', '.join(given or found)}." if given or found else "There are none."

    def spacing(self) -> str:
        options, found = ArrayOptions.of_settings(self._settings), []
        for frequency_hz in request_of(self._settings).frequencies_hz or [PAPER_FREQUENCY_HZ]:
            array = options.resolve(self._num_tuners or self._settings["elements"] or 4, frequency_hz)
            spacing = nearest_spacing(array.in_wavelengths(frequency_hz))
            found.append(f"{spacing:.2f} wavelengths at {frequency_hz / 1e6:g} MHz")
            if not SPACINGS[0] <= round(spacing, 2) <= SPACINGS[1]:
                effect = "directions are confused" if spacing > SPACINGS[1] else "bearings are coarse"
                best_m = 0.35 * SPEED_OF_LIGHT_M_S / frequency_hz
                raise InputError(f"At {found[-1]}, {effect}: put the antennas about {best_m:.3f} m apart.")
        return f"Neighbours are {', '.join(found)}."

    def wiring(self) -> str:
        covariance, positions = self._listen()
        azimuth = np.radians([self._settings["azimuth_deg"]])
        ideal = wiring.fits(steering(positions, azimuth), azimuth, positions)
        if sorted(ideal.values())[-2] > 1 - wiring.MARGIN:
            raise InputError(
                "From that azimuth some wrong cabling looks right: move the transmitter, to 40 degrees say."
            )
        scores = wiring.fits(np.linalg.eigh(covariance)[1][None, :, -1], azimuth, positions)
        if fault := wiring.miswiring(scores):
            raise InputError(f"{fault}: recable them, or else the transmitter is not at that azimuth.")
        if next(iter(scores.values())) < wiring.GOOD_FIT:
            raise InputError("No order of the antennas fits: check the cables' lengths, and move away from reflectors.")
        return "The antennas are in order."

    def _dongles(self) -> list[Path]:
        vendors = (self._root / "sys/bus/usb/devices").glob("*/idVendor")
        return [
            path.parent
            for path in vendors
            if (path.read_text().strip(), path.with_name("idProduct").read_text().strip()) in REALTEK_IDS
        ]

    def _listen(self) -> tuple[np.ndarray, np.ndarray]:
        """The covariance of whatever is heard first, and the elements' positions."""
        (source, channelizer), detection, heard = open_source(self._settings), DetectionStage(), []
        with closing(source.frames(channelizer, threading.Event())) as frames:
            for iq in frames:
                if (frame := detection.process(iq)) and frame.detected:
                    heard.append(frame.signal()[0])
                if len(heard) == ENOUGH_FRAMES or detection.num_frames * iq.duration_ns > LISTEN_S * 1e9:
                    break
        if not heard:
            raise InputError("No transmitter was heard: check that it is on, and its frequency.")
        return np.mean(heard, axis=0), iq.front_end.positions
