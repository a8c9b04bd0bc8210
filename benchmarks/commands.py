"""Each other command, on an input of the usual size and on one ten times that."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from running import command_cost

from bags import write_bag  # isort: skip

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.estimators.paper import encode
from deepaoa_ros.geo.bearings import Bearing, Measurement
from deepaoa_ros.learning.augmentation import Pool
from deepaoa_ros.learning.sites import simulate_sites
from deepaoa_ros.sim.rig import Rig

FRAME_NS = 64_000_000
SITE = simulate_sites(np.random.default_rng(0), FrontEnd(Array.line(), 868e6), 1, 20)


def walk(minutes):
    """A labelled signal in every frame, which is the worst case."""
    for sequence in range(round(minutes * 60e9 / FRAME_NS)):
        row, stamp_ns = sequence % len(SITE), 10**18 + sequence * FRAME_NS
        seen = Measurement(stamp_ns, FRAME_NS, 868e6, "typed", (Bearing(SITE.azimuths[row, 0], 0.01),))
        yield "covariance", replace(SITE.frames[row], stamp_ns=stamp_ns, sequence=sequence, duration_ns=FRAME_NS)
        yield from (("bearings", seen), ("labels", seen))


def show(title, *arguments):
    wall_s, _, megabytes = command_cost(*arguments)
    print(f"| `{title[0]}` | {title[1]} | {wall_s:.1f} | {megabytes:.0f} |", flush=True)


def main():
    print("| Command | Input | Seconds | Peak MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder, rng = Path(name), np.random.default_rng(0)
        for minutes in 10, 100:
            bag = write_bag(folder / f"bag{minutes}", walk(minutes))
            size = f"{minutes} min bag, {sum(file.stat().st_size for file in bag.iterdir()) / 1e6:.0f} MB"
            for command in "estimate", "bag info", "bag export", "bag recover":
                show((command, size), *command.split(), bag)
            for command in ("calibrate", "evaluate", "train")[: 3 if minutes == 10 else 2]:
                show((command, size), command, bag, "--output", folder / f"{command}{minutes}")
        for seconds in 2, 20:
            options = "--array", "uca", "--radius", 0.2, "--elements", 5, "--frequency", 433e6, "--datatype", "ci16"
            size, path = f"{seconds} s, circle of 5, ci16, 2.4 MS/s", folder / f"iq{seconds}"
            show(("simulate", size), "simulate", path, *options, "--sample-rate", 2.4e6, "--duration", seconds)
            show(("estimate", f"{size}, 25 kHz"), "estimate", path, "--bandwidth", 25e3)
        for count in 150, 1500:
            azimuths = rng.uniform(-np.pi, np.pi, count // 10)
            sweeps = [sweep for azimuth in azimuths for sweep in Rig().run(rng, azimuth, 10, 500)]
            rows = [
                np.column_stack([n + 0 * s.power_db, -np.degrees(s.azimuths), s.power_db]) for n, s in enumerate(sweeps)
            ]
            samples, labels = folder / "samples.csv", folder / "labels.csv"
            np.savetxt(samples, np.vstack(rows), "%g", ",", header="sweep,angle_deg,rssi_dbm")
            np.savetxt(labels, [*enumerate(-np.degrees(azimuths).repeat(10))], "%g", ",", header="sweep,bearing_deg")
            size = f"{count} turns of 350 readings"
            show(("yagi estimate", size), "yagi", "estimate", samples)
            show(("yagi train", size), "yagi", "train", samples, "--labels", labels, "--output", folder / str(count))
    began, pool = time.monotonic(), Pool(SITE)
    for _ in range(260):
        encode(pool.draw(rng, 10_000).windows)
    print(f"2.6 million augmented samples, with their features: {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
