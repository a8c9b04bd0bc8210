"""Inputs for tests. `plane_wave` works from path lengths alone, and shares no code with the product."""

import json

import numpy as np

from deepaoa_ros.dsp.array import Array, ArrayOptions
from deepaoa_ros.dsp.channelizer import Channelizer
from deepaoa_ros.dsp.frames import Block, Covariance, FrontEnd, Noise
from deepaoa_ros.pipeline import filter_blocks
from deepaoa_ros.settings import NODES
from deepaoa_ros.sim.radio import SimulatedRadio, quantise

PAPER = FrontEnd(Array.line(), 868e6)
LINE_M = [(0, 0.1035), (0, 0.0345), (0, -0.0345), (0, -0.1035)]  # channel 0 on the left, looking along +x


def settings_of(node, **given):
    return {setting.name: setting.parse(given.get(setting.name, setting.default)) for setting in NODES[node]}


def plane_wave(azimuth_deg, positions_m=LINE_M, frequency_hz=868e6):
    """A wave from 10 km away. A longer path is a delay, and a delay is a negative phase."""
    source = 1e4 * np.array([np.cos(np.radians(azimuth_deg)), np.sin(np.radians(azimuth_deg))])
    delays_s = np.linalg.norm(source - np.array(positions_m), axis=1) / 299_792_458
    return np.exp(-2j * np.pi * frequency_hz * delays_s)


def gaussian(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)


def sample_covariance(rng, waves, snr_db, samples=4096):
    """From actual snapshots, in white noise of unit power."""
    x = np.transpose(waves) @ gaussian(rng, len(waves), samples) * 10 ** (snr_db / 20)
    x += gaussian(rng, *x.shape)
    return x @ x.conj().T / samples


def detected_frame(covariance, front_end=PAPER, samples=4096, noise=None):
    noise = None if noise is None else Noise(noise, 64 * samples)
    return Covariance(0, 0, 0, front_end, covariance[None], samples, np.ones(1, bool), noise)


def simulated_frames(scene, duration_s, seed=0, gain_at=lambda time_s: 1.0, bandwidth_hz=None):
    """A scene through an 8-bit converter and the channel filter."""
    radio = SimulatedRadio(scene, Array.line(), 868e6, np.random.default_rng(seed))
    rate_hz = radio.tuning.sample_rate_hz
    blocks = (
        Block(
            round(start * 1e9 / rate_hz),
            radio.tuning,
            quantise(radio.read(8192) * np.complex64(gain_at(start / rate_hz)), "uint8"),
        )
        for start in range(0, round(duration_s * rate_hz), 8192)
    )
    return filter_blocks(blocks, Channelizer(ArrayOptions(), [868e6], bandwidth_hz))


def write_sigmf(path, samples, datatype="cf32_le", rate_hz=250e3, captures=None, **overall):
    """A recording of complex (time, M) samples, written as another program would."""
    pairs = np.stack([samples.real, samples.imag], axis=-1)
    order = ">" if datatype.endswith("_be") else "<"
    raw = {
        "cf32": lambda: pairs.astype(f"{order}f4"),
        "ci16": lambda: np.rint(pairs * 32768).astype(f"{order}i2"),
        "ci8": lambda: np.rint(pairs * 128).astype("i1"),
        "cu8": lambda: np.rint(pairs * 127.5 + 127.5).astype("u1"),
    }[datatype.split("_")[0]]()
    raw.tofile(path.with_suffix(".sigmf-data"))
    meta = {
        "global": {"core:datatype": datatype, "core:sample_rate": rate_hz, "core:num_channels": samples.shape[1]}
        | {f"core:{key}": value for key, value in overall.items()},
        "captures": captures or [{"core:sample_start": 0, "core:frequency": 868e6}],
    }
    path.with_suffix(".sigmf-meta").write_text(json.dumps(meta))
    return path.with_suffix(".sigmf-meta")


def steady_source(wave, duration_s=0.3, rate_hz=250e3, seed=0):
    """A noise-like signal 20 dB above the noise, (time, M)."""
    rng, length = np.random.default_rng(seed), round(duration_s * rate_hz)
    return 0.1 * gaussian(rng, length, 1) * wave + 0.01 * gaussian(rng, length, len(wave))


def table_text(matrices, start_ns=1_700_000_000_000_000_000):
    """Covariances as `rostopic echo -p` prints them, with fewer layout columns."""
    names = ["%time", "field.layout.dim0.label", *(f"field.data{i}" for i in range(2 * matrices[0].size))]
    rows = [
        [str(start_ns + 125_000_001 * index), "height", *(f"{value:.5g}" for value in matrix.ravel().view(float))]
        for index, matrix in enumerate(matrices)
    ]
    return "".join(",".join(row) + "\n" for row in [names, *rows])
