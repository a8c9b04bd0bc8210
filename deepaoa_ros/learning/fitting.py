"""The default network's training loop. Every round draws fresh examples, so none is seen twice."""

from collections.abc import Callable
from dataclasses import replace

import keras
import numpy as np
import tensorflow as tf
from threadpoolctl import threadpool_limits

from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.coverage import Coverage
from deepaoa_ros.estimators.features import Codec
from deepaoa_ros.estimators.manifold import Manifold
from deepaoa_ros.estimators.subspace import Subspaces
from deepaoa_ros.learning import network
from deepaoa_ros.learning.augmentation import Pool
from deepaoa_ros.learning.scenes import Examples, draw_examples
from deepaoa_ros.sim.waveforms import complex_normal

BATCH = 2048
ROUND = 16 * BATCH
SPACINGS_PER_ROUND = 32
NUM_PARTS = 8  # of a round at a site, of which one is recorded
LEARNING_RATE = 6e-3

# From a generator to a round's features and targets.
type Draw = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]


def encode(codec: Codec, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    features, centres = codec.encode(examples.subspaces)
    return features, network.targets(codec.coordinates(examples.azimuths), centres)


def simulated(coverage: Coverage) -> Draw:
    """Simulated scenes, spread evenly over the sizes covered."""

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        parts = []
        shares = (np.arange(SPACINGS_PER_ROUND) + rng.random(SPACINGS_PER_ROUND)) / SPACINGS_PER_ROUND
        for positions in map(coverage.positions, np.interp(shares, (0, 1), coverage.spacings)):
            manifold = Manifold.nominal(positions)
            examples = draw_examples(rng, ROUND // SPACINGS_PER_ROUND, positions, manifold)
            parts.append(encode(Codec(manifold), examples))
        return _shuffled(rng, parts)

    return draw


def at_site(front_end: FrontEnd, calibration: Calibration, pool: Pool | None) -> Draw:
    """Scenes simulated on the measured response, with any recorded frames, augmented, among them."""
    manifold, size = calibration.manifold(front_end), ROUND // NUM_PARTS
    codec = Codec(manifold)

    def recorded(rng: np.random.Generator, pool: Pool) -> Examples:
        batch = pool.draw(rng, size)
        noise, noise_samples = batch.noise_levels[:, None, None] * pool.noise, 16 * batch.samples
        subspaces = Subspaces.of_arrays(batch.windows[:, 0], batch.samples, noise, noise_samples, calibration.whitener)
        return Examples(subspaces, batch.azimuths)

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        def roughly(azimuths: np.ndarray) -> np.ndarray:
            """Off by as much as the calibration may be."""
            responses, sizes = manifold.respond(azimuths), calibration.at(azimuths, calibration.misfits) ** 0.5
            return responses + (sizes * rng.random(azimuths.shape))[..., None] * complex_normal(rng, *responses.shape)

        site = replace(manifold, respond=roughly)
        parts = [recorded(rng, pool)] if pool else []
        parts += [draw_examples(rng, size, front_end.positions, site) for _ in range(NUM_PARTS - len(parts))]
        return _shuffled(rng, [encode(codec, examples) for examples in parts])

    return draw


def _shuffled(rng: np.random.Generator, parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    features, targets = map(np.concatenate, zip(*parts, strict=True))
    order = rng.permutation(ROUND)
    return features[order], targets[order]


def make_repeatable(seed: int) -> np.random.Generator:
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()
    return np.random.default_rng(seed)


def fit(
    net: keras.Model,
    draw: Draw,
    rng: np.random.Generator,
    num_rounds: int,
    progress: Callable[[float], object],
    learning_rate: float = LEARNING_RATE,
) -> None:
    num_steps = num_rounds * ROUND // BATCH
    warmup = num_steps // 50 + 1
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, num_steps - warmup, warmup_target=learning_rate, warmup_steps=warmup
    )
    optimizer = keras.optimizers.Muon(
        schedule, global_clipnorm=1.0, exclude_layers=["head"], adam_lr_ratio=1.0, ns_steps=4, weight_decay=0.01
    )
    optimizer.build(net.trainable_variables)

    @tf.function
    def run_round(features: tf.Tensor, truth: tf.Tensor) -> None:
        for start in tf.range(0, ROUND, BATCH):
            with tf.GradientTape() as tape:
                value = tf.reduce_mean(network.loss(truth[start : start + BATCH], net(features[start : start + BATCH])))
            optimizer.apply(tape.gradient(value, net.trainable_variables))

    with threadpool_limits(1, "blas"):
        for _ in range(num_rounds):
            run_round(*draw(rng))
            progress(1 / num_rounds)
