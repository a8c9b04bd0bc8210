"""Mean absolute error of the default network beside the classical estimators, on simulated scenes."""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from deepaoa_ros import offline
from deepaoa_ros.dsp.array import SPEED_OF_LIGHT_M_S, Array
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.estimators.choice import EstimatorChoice
from deepaoa_ros.estimators.manifold import Manifold
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.geo.angles import wrap
from deepaoa_ros.learning.scoring import Scores
from deepaoa_ros.recordings.simulated import record
from deepaoa_ros.sim.covariances import draw_azimuths, draw_sample_covariances, draw_signatures, expected_covariances
from deepaoa_ros.sim.radio import SimulatedRadio
from deepaoa_ros.sim.scene import Reflection, Scene, Transmitter
from deepaoa_ros.sim.waveforms import complex_normal

SAMPLES = 4096
SEPARATION = np.radians(15)
# Each element's response error, and the reflections' level in dB.
SCENES = {"clean": (0, None), "residual": (0.03, None), "mild": (0.03, (-20, -10)), "hard": (0.03, (-10, -3))}
IMPERFECT = ("residual", "mild", "hard")
SPACINGS = (0.2, 0.25, 0.3, 0.35, 0.4)
CLASSICAL = ("music", "root-music", "ml")


def circle(size, spacing):
    return Array.circle(size, spacing / (2 * np.sin(np.pi / size)))


def draw(rng, front_end, scene, count, size, snrs_db, limit_deg):
    error, reflections_db = SCENES[scene]
    num_elements = len(front_end.array)
    if front_end.array.is_line:
        azimuths = draw_azimuths(rng, np.full(size, count), np.radians(limit_deg), SEPARATION)
    else:
        azimuths = draw_azimuths(rng, np.full(size, count), np.pi - SEPARATION / 2, SEPARATION)
        azimuths = wrap(azimuths + rng.uniform(0, 2 * np.pi, (size, 1)))
    levels_db = rng.uniform(*reflections_db, size) if reflections_db else -np.inf
    signatures = draw_signatures(rng, Manifold.nominal(front_end.positions), azimuths, levels_db)
    signatures *= 1 + error * complex_normal(rng, size, 1, num_elements)
    others_db = rng.uniform(-6, 6, (size, count)) if count == 2 else rng.uniform(-3, 3, (size, count))
    snrs_db = rng.uniform(*snrs_db, (size, 1)) + others_db * (np.arange(count) > 0)
    white = np.tile(np.eye(num_elements), (size, 1, 1))
    measured = draw_sample_covariances(rng, expected_covariances(signatures, snrs_db) + white, SAMPLES)
    # The classical methods assume white noise of one level, so the network is told the same.
    return Subspaces.of_arrays(measured, np.full(size, SAMPLES), white, np.full(size, 64 * SAMPLES)), azimuths


def compare(title, size, make, elements, spacings, scenes, counts=(1, 2), snrs_db=(-5, 20), limit_deg=74):
    rng, scores = np.random.default_rng(2027), {name: [] for name in ("deepaoanet", *CLASSICAL)}
    for spacing in spacings:
        front_end = FrontEnd(make(elements, spacing), SPEED_OF_LIGHT_M_S)
        names = [name for name in scores if name != "root-music" or front_end.array.is_line]
        estimators = {name: EstimatorChoice(name).make(front_end) for name in names}
        for scene in scenes:
            for count in counts:
                subspaces, truth = draw(rng, front_end, scene, count, size, snrs_db, limit_deg)
                for name, estimator in estimators.items():
                    told = [np.full(size, count)] * (name in CLASSICAL)
                    scores[name].append(Scores.of_arrays(truth, *estimator.find_sources(subspaces, *told)))
    error, *others = [np.degrees(Scores.joined(parts).mean_error) if parts else None for parts in scores.values()]
    own = Scores.joined(scores["deepaoanet"]).summary()
    counted, covered = own["count_right_percent"], own["within_2_sigma_percent"]
    cells = [f"{other:.2f} ({error / other:.2f})" if other else "" for other in others]
    print(f"| {title} | {error:.2f} | {' | '.join(cells)} | {counted:.1f} | {covered:.1f} |", flush=True)


def off_centre():
    """From IQ, through the channel filter and the detector."""
    errors = {0.0: [], 100e3: []}
    with tempfile.TemporaryDirectory() as folder:
        for seed, offset_hz in product(range(40), errors):
            rng, path = np.random.default_rng(seed), Path(folder, f"{seed}_{offset_hz:.0f}")
            echo = Reflection(rng.uniform(-180, 180), -15, rng.uniform(0, 360))
            sender = Transmitter(rng.uniform(-70, 70), snr_db=10, offset_hz=offset_hz, reflections=(echo,))
            record(path, SimulatedRadio(Scene((sender,)), Array.line(), 868e6, rng), 0.2)
            found = offline.estimate(path, bandwidth_hz=400e3)
            errors[offset_hz] += [abs(np.degrees(m.bearings[0].azimuth) - sender.azimuth_deg) for m in found]
    print("LoRa in a 400 kHz channel: {:.2f} centred, {:.2f} at 100 kHz off.".format(*map(np.mean, errors.values())))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300, help="frames for each spacing, scene and count")
    size = parser.parse_args().size
    print("| Case | Network | MUSIC | Root-MUSIC | ML | Count right, % | Covered, % |\n" + "|---" * 7 + "|")
    for scene in SCENES:
        compare(f"Line of 4, {scene}", size, Array.line, 4, SPACINGS, [scene])
    compare("Line of 4, imperfect", size, Array.line, 4, SPACINGS, IMPERFECT)
    compare("The same, three sources", size, Array.line, 4, SPACINGS, IMPERFECT, counts=[3])
    compare("The same, -10 dB", size, Array.line, 4, SPACINGS, IMPERFECT, snrs_db=(-10, -10))
    compare("The same, 0.15 and 0.5 apart, to 80°", size, Array.line, 4, (0.15, 0.5), IMPERFECT, limit_deg=80)
    for name, make, elements in ("Line", Array.line, 5), ("Circle", circle, 4), ("Circle", circle, 5):
        compare(f"{name} of {elements}, clean", size, make, elements, SPACINGS, ["clean"])
        compare(f"{name} of {elements}, imperfect", size, make, elements, SPACINGS, IMPERFECT)
    off_centre()


if __name__ == "__main__":
    main()
