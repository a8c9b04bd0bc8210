"""The seeded recipes for the shipped models: `make models`."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tqdm import tqdm

from deepaoa_ros.dsp.array import Array
from deepaoa_ros.estimators.choice import MODELS
from deepaoa_ros.estimators.coverage import Coverage
from deepaoa_ros.estimators.model_file import Model
from deepaoa_ros.learning import export, fitting, network

SPACINGS = (0.15, 0.5)
ARRAYS = {f"{make.__name__}{size}": make(size, 1.0) for make in (Array.line, Array.circle) for size in (4, 5)}


def train(name: str, num_rounds: int, seed: int, progress: Callable[[float], object] = lambda _: None) -> Model:
    coverage = Coverage.of(np.array(ARRAYS[name].positions_m), SPACINGS)
    rng, draw = fitting.make_repeatable(seed), fitting.simulated(coverage)
    held_out, _ = draw(rng)
    net = network.build(held_out.shape[1])
    fitting.fit(net, draw, rng, num_rounds, progress)
    training = {"data": "simulated", "examples": num_rounds * fitting.ROUND, "seed": seed}
    model = Model("deepaoanet", coverage, export.to_litert(net), export.pack_weights(net), training)
    export.check_against_keras(model, net, held_out[:512])
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=ARRAYS, metavar="NAME", help=", ".join(ARRAYS))
    parser.add_argument("--output", type=Path, default=MODELS, help="A folder.")
    arguments = parser.parse_args()
    for name in arguments.names:
        with tqdm(desc=name, total=1.0) as bar:
            train(name, 400, 1, bar.update).save(arguments.output / f"{name}.model")


if __name__ == "__main__":
    main()
