"""CPU and memory of `deepaoa estimate`, beside KrakenSDR DoA's signal processing, in one run."""

import tempfile
import time
import timeit
import warnings
from itertools import product
from pathlib import Path

import numpy as np
from running import command_cost
from scipy import signal
from threadpoolctl import threadpool_limits

from deepaoa_ros import offline
from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.channel_filter import to_complex
from deepaoa_ros.estimators.choice import EstimatorChoice
from deepaoa_ros.kernels.sources import steering
from deepaoa_ros.offline.reader import Reader

RATE_HZ = 2.048e6
OFFSET_HZ = 250e3
KRAKEN_FRAME = 2**20
SEED_S = 2  # simulated, then repeated to each length
REPEATS = 4
SCENE = f"{{transmitters: [{{azimuth_deg: 25}}], receiver: {{tuning_offset_hz: {-OFFSET_HZ}}}}}"


@threadpool_limits.wrap(1)
def baseline_cpu(data_path, num_channels):
    """Seconds for each second of signal. Turning the bytes into floats is left out, in its favour."""
    frames = to_complex(np.fromfile(data_path, np.uint8, 3 * KRAKEN_FRAME * 8).reshape(3, -1, 4, 2))
    frames = frames.swapaxes(1, 2).copy()
    taps = signal.firwin(33, 1 / (16 * 1.1), window="hann") * np.exp(2j * np.pi * OFFSET_HZ / RATE_HZ * np.arange(33))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the window's end taps are zero
        band_pass = signal.dlti(taps, 1.0)
    mixer = np.exp(-2j * np.pi * OFFSET_HZ / (RATE_HZ / 16) * np.arange(KRAKEN_FRAME // 16))
    scan = steering(Array.line().in_wavelengths(868e6), np.radians(np.arange(360)))

    began = time.process_time()
    for frame in frames:
        signal.welch(frame[1], RATE_HZ, "blackman", 4096, noverlap=0, detrend=False, return_onesided=False)
        for _ in range(num_channels):
            channel = signal.decimate(frame, 16, ftype=band_pass) * mixer
            noise_vectors = np.linalg.eigh(channel @ channel.conj().T)[1][:, :-1]
            peak_deg = np.linalg.norm(scan.conj() @ noise_vectors, axis=1).argmin()
    elapsed = time.process_time() - began
    assert peak_deg in (25, 155)
    return elapsed / (len(frames) * KRAKEN_FRAME / RATE_HZ)


def library_cpu(path, frequencies_hz):
    began = time.process_time()
    assert sum(1 for _ in offline.estimate(path, frequency_hz=frequencies_hz))
    return time.process_time() - began


def throughput(folder):
    path, scene = Path(folder, "a.sigmf-data"), Path(folder, "scene.yaml")
    scene.write_text(SCENE)
    command_cost("simulate", path, "--scene", scene, "--duration", SEED_S)
    seed = path.read_bytes()
    print(
        "| Channels | Recording, s | Baseline | `deepaoa estimate` | Library | Command's peak MB |\n" + "|---" * 6 + "|"
    )
    for count, length_s in product((1, 8), (30, 300)):
        frequencies_hz = [868e6 + 130e3 * step for step in (0, 1, 2, 3, -1, -3, -4, -5)[:count]]
        arguments = "estimate", path, "--frequency", ",".join(map(str, frequencies_hz))
        with path.open("wb") as file:
            file.writelines([seed] * (length_s // SEED_S))
        rounds = [  # in turn, so that a busy spell slows all three
            (baseline_cpu(path, count), *command_cost(*arguments)[1:], library_cpu(path, frequencies_hz))
            for _ in range(REPEATS)
        ]
        baseline, command, megabytes, library = np.min(rounds, axis=0)
        ours = (f"{1e3 * cpu / length_s:.1f}, 1/{baseline * length_s / cpu:.1f}" for cpu in (command, library))
        print(f"| {count} | {length_s} | {1e3 * baseline:.0f} | {' | '.join(ours)} | {megabytes:.0f} |", flush=True)
    path.write_bytes(seed)
    for arguments in ["--help"], ["estimate", path, "--frequency", "868e6"]:
        print(f"deepaoa {arguments[0]}: {min(command_cost(*arguments)[0] for _ in range(REPEATS)):.2f} s")
    return next(frame for _, frame in Reader(frequency_hz=868e6).covariances(path) if frame.detected)


def inference(frame):
    import tensorflow as tf

    from deepaoa_ros.learning import paper

    features = np.random.default_rng(0).random((2, 4, 4, 8), np.float32)
    theirs, row = tf.function(paper.build("fc", features)), tf.constant(features[:1])
    ours = EstimatorChoice().make(frame.front_end)
    calls = lambda: theirs(row), lambda: ours.estimate([frame])
    theirs_ms, ours_ms = (min(timeit.repeat(call, number=200, repeat=5)) * 5 for call in calls)
    print(f"One inference: {ours_ms:.3f} ms, against {theirs_ms:.3f} ms for DeepAoANet-FC: 1/{theirs_ms / ours_ms:.1f}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        inference(throughput(folder))


if __name__ == "__main__":
    main()
