"""Mean absolute error of the default network beside MUSIC and root-MUSIC, on simulated scenes."""

import argparse

import numpy as np

from deepaoa_ros.dsp.array import SPEED_OF_LIGHT_M_S, Array
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.estimators.choice import EstimatorChoice
from deepaoa_ros.estimators.music import Music
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.sim.covariances import draw_azimuths, draw_sample_covariances, draw_signatures, expected_covariances
from deepaoa_ros.sim.waveforms import complex_normal

SAMPLES = 4096
# Each element's response error, and the reflections' level in dB.
SCENES = {"clean": (0, None), "residual": (0.03, None), "mild": (0.03, (-20, -10)), "hard": (0.03, (-10, -3))}


def draw(rng, front_end, scene, count, size):
    error, reflections_db = SCENES[scene]
    azimuths = draw_azimuths(rng, np.full(size, count), np.radians(74), np.radians(15))
    positions = np.broadcast_to(front_end.positions, (size, 4, 2))
    signatures = draw_signatures(
        rng, positions, azimuths, rng.uniform(*reflections_db, size) if reflections_db else -np.inf
    )
    signatures *= 1 + error * complex_normal(rng, size, 1, 4)
    snrs_db = rng.uniform(-5, 20, (size, 1)) + rng.uniform(-6, 6, (size, count)) * (np.arange(count) > 0)
    white = np.broadcast_to(np.eye(4), (size, 4, 4))
    measured = draw_sample_covariances(rng, expected_covariances(signatures, snrs_db) + white, SAMPLES)
    # The classical methods assume white noise of one level, so the network is told the same.
    return Subspaces.of_arrays(measured, np.full(size, SAMPLES), white, np.full(size, 64 * SAMPLES)), azimuths


def root_music(subspaces, count, spacing):
    azimuths = []
    for vectors in subspaces.eigenvectors:
        noise = vectors[:, count:] @ vectors[:, count:].conj().T
        roots = np.roots([np.trace(noise, lag) for lag in range(3, -4, -1)])
        inside = roots[np.argsort(abs(roots))[:3]]
        azimuths.append(np.arcsin(np.clip(-np.angle(inside[-count:]) / (2 * np.pi * spacing), -1, 1)))
    return np.array(azimuths), np.zeros((len(azimuths), count))


def score(found, sigmas, truth):
    """Each true source against its match, or the nearest bearing if the count is wrong."""
    errors, covered = [], []
    for row, sigma, true in zip(found, sigmas, truth, strict=True):
        order = np.argsort(row)[: np.isfinite(row).sum()]
        matches = order if len(order) == len(true) else order[abs(row[order] - true[:, None]).argmin(axis=1)]
        errors += list(abs(row[matches] - true))
        covered += list(abs(row[matches] - true) < 2 * sigma[matches])
    return np.degrees(np.mean(errors)), np.mean(covered), np.mean(np.isfinite(found).sum(axis=1) == truth.shape[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--estimator", default="deepaoanet")
    parser.add_argument("--size", type=int, default=2000, help="frames for each figure")
    arguments = parser.parse_args()
    rng = np.random.default_rng(2027)
    print("| Spacing | Scene | MUSIC | Root-MUSIC | Network | Count right, % | Covered, % | MUSIC covered, % |")
    print("|---" * 8 + "|")
    for spacing in 0.2, 0.45:
        front_end = FrontEnd(Array.line(4, spacing), SPEED_OF_LIGHT_M_S)
        music, network = Music(front_end), EstimatorChoice(arguments.estimator).make(front_end)
        for scene in SCENES:
            figures = []
            for count in 1, 2:
                subspaces, truth = draw(rng, front_end, scene, count, arguments.size)
                classical = score(*music.find_sources(subspaces, np.full(len(truth), count)), truth)
                rooted = score(*root_music(subspaces, count, spacing), truth)
                error, covered, counted = score(*network.find_sources(subspaces), truth)
                shares = [f"{100 * share:.1f}" for share in (counted, covered, classical[1])]
                figures.append([f"{value:.2f}" for value in (classical[0], rooted[0], error)] + shares)
            print(f"| {spacing} | {scene} | " + " | ".join(map(" / ".join, zip(*figures, strict=True))) + " |")


if __name__ == "__main__":
    main()
