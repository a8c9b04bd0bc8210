"""From settings to a source of samples."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from deepaoa_ros.devices.playback import FileSource, SimSource
from deepaoa_ros.devices.source import Request, Source
from deepaoa_ros.dsp.array import PAPER_FREQUENCY_HZ, ArrayOptions
from deepaoa_ros.dsp.channelizer import Channelizer
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.recordings.samples import open_recording
from deepaoa_ros.sim.radio import SimulatedRadio
from deepaoa_ros.sim.scene import SCENES, Scene

NUM_TUNERS = {"kerberos": 4, "kraken": 5}


def request_of(settings: Mapping[str, Any]) -> Request:
    has_band = settings["source"] in ("file", "heimdall")
    frequencies_hz = settings["frequency"] or (() if has_band else (PAPER_FREQUENCY_HZ,))
    return Request(frequencies_hz, settings["bandwidth"] or None, settings["gain"])


def simulated_front_end(settings: Mapping[str, Any]) -> FrontEnd:
    frequency_hz = (*settings["frequency"], PAPER_FREQUENCY_HZ)[0]
    num_elements = settings["elements"] or len(settings["positions"].split()) or 4
    return FrontEnd(ArrayOptions.of_settings(settings).resolve(num_elements, frequency_hz), frequency_hz)


def simulated_radio(scene: Scene, settings: Mapping[str, Any]) -> SimulatedRadio:
    end = simulated_front_end(settings)
    return SimulatedRadio(scene, end.array, end.frequency_hz, np.random.default_rng(settings["seed"]))


def open_source(settings: Mapping[str, Any]) -> tuple[Source, Channelizer]:
    """The source, and the channel filter for it. Whatever can be refused before a sample has come is refused here."""
    source = _make_source(settings)
    source.check(source.request)
    check_array(source, source.request, settings)
    options, request = ArrayOptions.of_settings(settings), source.request
    return source, Channelizer(
        options, request.frequencies_hz, request.bandwidth_hz, recorded_array=source.array, source=settings["source"]
    )


def check_array(source: Source, request: Request, settings: Mapping[str, Any]) -> None:
    for frequency_hz in request.frequencies_hz if source.num_elements else ():
        ArrayOptions.of_settings(settings).resolve(source.num_elements or 0, frequency_hz, source.array)


def _make_source(settings: Mapping[str, Any]) -> Source:
    kind, path, request = settings["source"], Path(settings["input"]).expanduser(), request_of(settings)
    if kind == "sim":
        return SimSource(simulated_radio(SCENES.get(settings["input"]) or Scene.load(path), settings), request)
    if kind == "file":
        if not settings["input"]:
            raise InputError("source:=file needs input:=, the path of a recording.")
        return FileSource(open_recording(path, next(iter(request.frequencies_hz), None)), request)
    # These two load SciPy, which the others can do without.
    if kind == "heimdall":
        from deepaoa_ros.devices.heimdall import Heimdall

        return Heimdall(request, settings["input"], settings["retune"])
    from deepaoa_ros.devices.coherent import CoherentRadio

    return CoherentRadio(
        request, NUM_TUNERS[kind], kind == "kraken", settings["tuners"], settings["sample_rate"], settings["recheck"]
    )
