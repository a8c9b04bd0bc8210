"""The locator's accuracy on simulated drives, its speed, and its errors on any real sweeps given."""

import argparse
import csv
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from running import command_cost

from drives import bearings_to, least_squares_m, located, miss, noisy, road  # isort: skip
from earth import moved  # isort: skip

from deepaoa_ros.estimators.pattern import GENERIC
from deepaoa_ros.geo.locator import Locator
from deepaoa_ros.geo.pose import Fix
from deepaoa_ros.geo.survey import Sighting
from deepaoa_ros.offline.sweeps import read_sweeps

TARGET = 52.2, 0.12


def drives(rng):
    places, runs = road(TARGET), []
    truth = bearings_to(TARGET, places)
    for _ in range(200):
        positions, _ = located(places, bearings := noisy(rng, truth))
        runs.append([*miss(positions[0], TARGET), least_squares_m(TARGET, places, bearings), len(positions) - 1])
    print(
        "Drives: {:.1f} m, {:.1%} in the ellipse; least squares {:.0f} m; {:.1%} add a ghost".format(*np.mean(runs, 0))
    )


def speed(rng):
    places = [moved(TARGET, *rng.uniform(-20e3, 20e3, 2)) for _ in range(20_000)]
    truth = bearings_to(TARGET, places)
    with tempfile.TemporaryDirectory() as folder:
        for copies in 5, 50:
            rows = np.column_stack([places * copies, noisy(rng, np.tile(truth, copies))])
            np.savetxt(path := Path(folder, "a.csv"), rows, "%.6f", ",", header="latitude,longitude,bearing_deg")
            print(
                "{:,} bearings: {:.1f} s, {:.1f} s of CPU, {:.0f} MB".format(len(rows), *command_cost("locate", path))
            )
    locator, times_ms = Locator(), []
    located(places[:5000], noisy(rng, truth[:5000]), locator=locator)
    for place, bearing_deg in zip(places[-100:], truth[-100:], strict=True):
        began = time.process_time()
        located([place], [bearing_deg], locator=locator)
        times_ms.append(1e3 * (time.process_time() - began))
    print(f"A live update with a full memory: median {np.median(times_ms):.1f} ms, worst {max(times_ms):.1f} ms")


def real(folder):
    """The untrained estimator's bearings of each access point, from the sites that heard it."""
    sweeps, locators = {name: sweep for name, sweep, _ in read_sweeps(folder / "samples.csv")}, defaultdict(Locator)
    with (folder / "sweeps.csv").open() as file:
        for row in csv.DictReader(file):
            if int(row["n_samples"]) >= 5:
                bearing = GENERIC.estimate(sweeps[row["sweep"]])
                fix = Fix(0, *moved(TARGET, float(row["rx_east_m"]), float(row["rx_north_m"])), 2.5)
                locators[row["session"][:3], int(row["tx"]) % 10].add(Sighting(fix, -bearing.azimuth, bearing.sigma))
                locators[row["session"][:3], int(row["tx"]) % 10].truth = (
                    float(row["tx_east_m"]),
                    float(row["tx_north_m"]),
                )
    for (month, number), locator in sorted(locators.items()):
        found = [miss(own.position, moved(TARGET, *locator.truth)) for own in locator.update()[:1]]
        print(
            month,
            number,
            *(f"{m:.1f} m, {'in' if inside else 'outside'} the ellipse" for m, inside in found),
            "" if found else locator.reason,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", type=Path, help="a folder of samples.csv and sweeps.csv")
    rng, folder = np.random.default_rng(2027), parser.parse_args().real
    drives(rng)
    speed(rng)
    if folder:
        real(folder)


if __name__ == "__main__":
    main()
