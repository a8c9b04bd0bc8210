"""From settings to a source of samples."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from deepaoa_ros.devices.playback import FileSource, SimSource
from deepaoa_ros.devices.source import Source
from deepaoa_ros.dsp.array import PAPER_FREQUENCY_HZ, ArrayOptions
from deepaoa_ros.errors import InputError
from deepaoa_ros.recordings.sigmf import SigmfRecording
from deepaoa_ros.sim.radio import SimulatedRadio
from deepaoa_ros.sim.scene import DEMO, Scene


def simulated_radio(scene: Scene, settings: Mapping[str, Any]) -> SimulatedRadio:
    frequency_hz = settings["frequency"] or PAPER_FREQUENCY_HZ
    num_elements = settings["elements"] or len(settings["positions"].split()) or 4
    array = ArrayOptions.of_settings(settings).resolve(num_elements, frequency_hz)
    return SimulatedRadio(scene, array, frequency_hz, np.random.default_rng(settings["seed"]))


def open_source(settings: Mapping[str, Any]) -> tuple[Source, list[float]]:
    """The source, and the frequency to watch in it: none for the middle of its band."""
    kind, path = settings["source"], Path(settings["input"]).expanduser()
    if kind == "sim":
        radio = simulated_radio(Scene.load(path) if settings["input"] else DEMO, settings)
        return SimSource(radio), [radio.frequency_hz]
    if kind == "file":
        if not settings["input"]:
            raise InputError("source:=file needs input:=, the path of a SigMF recording.")
        frequency_hz = settings["frequency"]
        return FileSource(SigmfRecording(path, frequency_hz or None)), [frequency_hz] if frequency_hz else []
    raise InputError(f"This release has no driver for source {kind}: use source:=file or source:=sim.")
