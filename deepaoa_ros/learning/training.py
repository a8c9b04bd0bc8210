"""From recordings, a calibration or the simulator to a scored model. TensorFlow loads once inputs are checked."""

import math
from dataclasses import dataclass, replace

import numpy as np

from deepaoa_ros.dsp.array import SPEED_OF_LIGHT_M_S, Array
from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators import paper as paper_features
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.choice import SHIPPED, from_model, load_shipped
from deepaoa_ros.estimators.coverage import Coverage, describe
from deepaoa_ros.estimators.model_file import Model
from deepaoa_ros.learning.augmentation import Pool
from deepaoa_ros.learning.calibrating import calibrate, check_spread
from deepaoa_ros.learning.extras import need
from deepaoa_ros.learning.scoring import Scores
from deepaoa_ros.learning.sites import simulate_sites
from deepaoa_ros.offline.labelled import Labelled
from deepaoa_ros.offline.reader import Progress

FINE_TUNING_EXAMPLES, FINE_TUNING_RATE = 800_000, 1e-3
FULL_EXAMPLES = 13_107_200
PAPER_EXAMPLES = 2_600_000
NUM_SCORED = 3000
NUM_CHECKED = 256


@dataclass(frozen=True)
class Training:
    network: str = "deepaoanet"
    num_examples: int = 0  # by default, enough for the network and its starting point
    seed: int = 0
    hold_out: str = "angles"
    quantise: bool = False  # the paper's networks only
    progress: Progress = lambda _: None

    def on_recordings(self, data: Labelled) -> Model:
        """A sixth of the data is kept from the network, and scores it. The calibration is then refitted to all."""
        check_spread(data)
        held = data.folds(self.hold_out, 6)[1]
        seen = data.take(~held & data.is_single)
        model = self.fit(data.front_end, calibrate(seen, 2), seen)
        model = scored(model, data.take(np.flatnonzero(held)[:: 1 + held.sum() // NUM_SCORED]), self.hold_out)
        return replace(model, calibration=calibrate(data), training=model.training | {"data": data.describe()})

    def on_calibration(self, calibration: Calibration) -> Model:
        """With no recordings to score on, the model carries the calibration's own held-out scores."""
        if self.network != "deepaoanet":
            raise InputError(f"{self.network} learns from recordings or the simulator, not from a calibration.")
        positions = calibration.coverage.positions(calibration.coverage.spacings[0])
        model = self.fit(FrontEnd(Array(tuple(map(tuple, positions))), SPEED_OF_LIGHT_M_S), calibration)
        own = {"data": calibration.summary.get("data"), "calibration_held_out": calibration.summary.get("held_out")}
        return replace(model, training=model.training | own)

    def on_simulator(self, front_end: FrontEnd, spacings: tuple[float, float] | None = None) -> Model:
        rng = np.random.default_rng([self.seed, 1])
        data = None if self.network == "deepaoanet" else simulate_sites(rng, front_end, 2000, 1)
        model = self.fit(front_end, None, data, spacings)
        model = scored(model, Pool(simulate_sites(rng, front_end, 200, 1)).labelled(rng, NUM_SCORED), "simulated sites")
        return replace(model, training=model.training | {"data": "simulated"})

    def fit(
        self,
        front_end: FrontEnd,
        calibration: Calibration | None,
        data: Labelled | None = None,
        spacings: tuple[float, float] | None = None,
    ) -> Model:
        """An unscored model."""
        need("tensorflow")
        coverage = Coverage.of(front_end.positions, spacings)
        if data is None or self.network == "deepaoanet":
            return self._fit_default(front_end, coverage, calibration, data)
        if not front_end.array.is_line or len(front_end.array) < 4:
            raise InputError(f"{self.network} is for a line of four or more elements: use --network deepaoanet.")
        return self._fit_paper(coverage, calibration, data.take(abs(data.azimuths[:, 0]) <= paper_features.FIELD))

    def _fit_default(
        self, front_end: FrontEnd, coverage: Coverage, calibration: Calibration | None, data: Labelled | None
    ) -> Model:
        from deepaoa_ros.learning import export, fitting, network

        rng, draw, start = fitting.make_repeatable(self.seed), fitting.simulated(coverage), None
        if calibration:
            draw = fitting.at_site(front_end, calibration, Pool(data, is_windowed=False) if data else None)
            start = SHIPPED.get(describe(front_end.positions))
        features, _ = draw(rng)
        net = network.build(features.shape[1])
        if start:
            export.unpack_weights(load_shipped(start), net)
        num_examples = self.num_examples or (FINE_TUNING_EXAMPLES if start else FULL_EXAMPLES)
        num_rounds = math.ceil(num_examples / fitting.ROUND)
        fitting.fit(net, draw, rng, num_rounds, self.progress, FINE_TUNING_RATE if start else fitting.LEARNING_RATE)
        training = {"examples": num_rounds * fitting.ROUND, "seed": self.seed, "start": start and start.stem}
        model = Model(self.network, coverage, export.to_litert(net), export.pack_weights(net), training, calibration)
        export.check_against_keras(model, net, features[:NUM_CHECKED])
        return model

    def _fit_paper(self, coverage: Coverage, calibration: Calibration | None, data: Labelled) -> Model:
        check_spread(data, 2)
        from deepaoa_ros.learning import export, fitting, paper

        rng, pool = fitting.make_repeatable(self.seed), Pool(data)
        features = paper_features.encode(pool.draw(rng, paper.ROUND).windows)
        net, num_examples = paper.build(self.network.rpartition("-")[2], features), self.num_examples or PAPER_EXAMPLES
        paper.fit(net, pool, rng, num_examples, self.progress)
        training, flatbuffer = {"examples": num_examples, "seed": self.seed}, export.to_litert(net, self.quantise)
        model = Model(self.network, coverage, flatbuffer, b"", training, calibration, (math.pi / 2,) * 2)
        export.check_against_keras(model, net, features[:NUM_CHECKED], 1e-2 if self.quantise else 1e-3)
        return model


def scored(model: Model, held: Labelled, hold_out: str) -> Model:
    """The model with its scores on data that it hasn't seen. Those set a paper's network's error bars."""
    if model.sigmas:
        pairs = Pool(held).labelled(np.random.default_rng(0), NUM_SCORED)
        scores = Scores.of(from_model(held.front_end, model), pairs)
        found = scores.counts[:, 1].repeat(scores.counts[:, 0])
        errors = (scores.errors[found == count] for count in (1, 2))
        model = replace(model, sigmas=tuple(math.sqrt(np.mean(e**2)) if len(e) else math.pi / 2 for e in errors))
    summary = Scores.of(from_model(held.front_end, model), held).summary()
    return replace(model, training=model.training | {"hold_out": hold_out, "held_out": summary})
