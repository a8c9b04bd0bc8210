"""The default Yagi estimator beside the paper's methods, on simulated runs and on any real sweeps given."""

import argparse
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from deepaoa_ros.cli.yagi import PAPERS
from deepaoa_ros.learning.yagi_evaluation import Trials
from deepaoa_ros.learning.yagi_training import fit_drift_deg, without_drift
from deepaoa_ros.offline.sweeps import Turns, read_turns
from deepaoa_ros.sim.rig import Rig

NUM_TURNS, NUM_BEARINGS = 1467, 76
RIGS = Rig(drift_deg=0.4), Rig(drift_deg=0.4, back_lobe_db=-3, reflections_db=(-10, -3))


def simulate(rig):
    """As in the paper, the drift is fitted and taken out before any method sees the turns."""
    rng, runs = np.random.default_rng(2027), np.arange(NUM_TURNS) * NUM_BEARINGS // NUM_TURNS
    azimuths = rng.uniform(-np.pi, np.pi, NUM_BEARINGS)
    raw = [list(rig.run(rng, azimuth, count)) for azimuth, count in zip(azimuths, np.bincount(runs), strict=True)]
    drift_deg = fit_drift_deg(raw)
    return Turns([without_drift(sweep, drift_deg) for run in raw for sweep in run], azimuths[runs], runs)


def real(folder):
    turns = read_turns([folder / "samples.csv"], folder / "sweeps.csv")
    kept = np.array([len(sweep.azimuths) >= 5 for sweep in turns.sweeps])
    trials = Trials(Turns(np.array(turns.sweeps)[kept], turns.azimuths[kept], turns.runs[kept]))
    sites = [np.char.find(turns.runs[kept], f"_{site}_") > 0 for site in "ABC"]
    for method in "pattern", "untrained", "peak", "three-tree":
        print(f"Real, each site held out, {method}: {trials.score(method, sites).summary()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", type=Path, help="a folder of samples.csv and sweeps.csv, with sites A, B and C")
    folder, sets = parser.parse_args().real, [simulate(rig) for rig in RIGS]
    trials = [Trials(turns) for turns in sets]
    print("| Method | Mild: runs held out | 50/50 | Hard: runs held out | 50/50 |\n" + "|---" * 5 + "|")
    for method in "pattern", "untrained", *PAPERS:
        scores = [own.score(method, own.halves(whole)).summary() for own in trials for whole in (True, False)]
        covered = [f" ({s['within_2_sigma_percent']:.0f}%)" * (method == "pattern") for s in scores]
        cells = [f"{s['mean_error_deg']:.1f}{note}" for s, note in zip(scores, covered, strict=True)]
        print(f"| {method} | {' | '.join(cells)} |", flush=True)
    threadpool_limits(1)  # as the nodes and the commands do
    began = time.process_time()
    pattern, _ = trials[0].train("pattern")
    trained = time.process_time()
    for sweep in sets[0].sweeps:
        pattern.estimate(sweep)
    each_ms = 1e3 * (time.process_time() - trained) / NUM_TURNS
    print(f"Training, with its scoring, takes {trained - began:.1f} s, and a bearing {each_ms:.2f} ms.")
    if folder:
        real(folder)


if __name__ == "__main__":
    main()
