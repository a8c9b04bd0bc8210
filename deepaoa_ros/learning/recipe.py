"""The seeded recipes for the shipped models: `make models`."""

import argparse
from pathlib import Path

from tqdm import tqdm

from deepaoa_ros.dsp.array import PAPER_FREQUENCY_HZ, Array
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.estimators.choice import CNN, MODELS
from deepaoa_ros.learning.training import Training

SPACINGS = (0.15, 0.5)
ARRAYS = {f"{make.__name__}{size}": make(size, 0.069) for make in (Array.line, Array.circle) for size in (4, 5)}
NAMES = (*ARRAYS, CNN.stem)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--output", type=Path, default=MODELS, help="A folder.")
    arguments = parser.parse_args()
    for name in arguments.names:
        with tqdm(desc=name, total=1.0) as bar:
            if name in ARRAYS:
                training = Training(seed=1, progress=bar.update)
                model = training.on_simulator(FrontEnd(ARRAYS[name], PAPER_FREQUENCY_HZ), SPACINGS)
            else:
                training = Training(name, 3_000_000, seed=1, quantise=True, progress=bar.update)
                model = training.on_simulator(FrontEnd(Array.line(), PAPER_FREQUENCY_HZ))
        model.save(arguments.output / f"{name}.model")


if __name__ == "__main__":
    main()
