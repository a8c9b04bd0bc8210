"""CPU and memory of `deepaoa estimate`, beside KrakenSDR DoA's signal processing, in one run."""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from scipy import signal
from threadpoolctl import threadpool_limits

from deepaoa_ros import offline
from deepaoa_ros.dsp.array import Array, steering
from deepaoa_ros.dsp.channel_filter import to_complex

DEEPAOA = Path(sys.executable).with_name("deepaoa")
RATE_HZ = 2.048e6
OFFSET_HZ = 250e3
KRAKEN_FRAME = 2**20
SEED_S = 2  # simulated, then repeated to each length
LENGTHS_S = (2, 30, 300)
REPEATS = 3
SCENE = f"{{transmitters: [{{azimuth_deg: 25}}], receiver: {{tuning_offset_hz: {-OFFSET_HZ}}}}}"


def baseline_cpu(data_path):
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
        channel = signal.decimate(frame, 16, ftype=band_pass) * mixer
        noise_vectors = np.linalg.eigh(channel @ channel.conj().T)[1][:, :-1]
        peak_deg = np.linalg.norm(scan.conj() @ noise_vectors, axis=1).argmin()
    elapsed = time.process_time() - began
    assert peak_deg in (25, 155)
    return elapsed / (len(frames) * KRAKEN_FRAME / RATE_HZ)


def command_cost(*arguments):
    """CPU seconds of all threads, start-up included, and peak memory in MB."""
    # A small go-between, because a child's peak memory starts from its parent's.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
        "use = resource.getrusage(resource.RUSAGE_CHILDREN); print(use.ru_utime + use.ru_stime, use.ru_maxrss / 1024)"
    )
    return tuple(map(float, subprocess.check_output([sys.executable, "-c", measure, DEEPAOA, *arguments]).split()))


def library_cpu(path):
    began = time.process_time()
    assert sum(1 for _ in offline.estimate(path, frequency_hz=868e6))
    return time.process_time() - began


def main():
    with tempfile.TemporaryDirectory() as folder:
        path, scene = Path(folder, "a.sigmf-data"), Path(folder, "scene.yaml")
        scene.write_text(SCENE)
        command_cost("simulate", path, "--scene", scene, "--duration", str(SEED_S))
        with threadpool_limits(1):
            baseline = min(baseline_cpu(path) for _ in range(REPEATS))
        print("| | Recording, s | CPU, ms a second | Share of the baseline | Peak memory, MB |\n|---|---|---|---|---|")
        print(f"| Baseline | | {1e3 * baseline:.0f} | 1 | |")
        seed = path.read_bytes()
        for length_s in LENGTHS_S:
            with path.open("wb") as file:
                file.writelines([seed] * (length_s // SEED_S))
            command, megabytes = min(command_cost("estimate", path, "--frequency", "868e6") for _ in range(REPEATS))
            library = min(library_cpu(path) for _ in range(REPEATS))
            for name, cpu, memory in ("`deepaoa estimate`", command, f"{megabytes:.0f}"), ("Library", library, ""):
                rate = cpu / length_s
                print(f"| {name} | {length_s} | {1e3 * rate:.1f} | 1/{baseline / rate:.1f} | {memory} |")


if __name__ == "__main__":
    main()
