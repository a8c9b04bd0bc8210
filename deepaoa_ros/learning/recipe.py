"""The seeded recipe for the shipped model: `make model`."""

import argparse
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from threadpoolctl import threadpool_limits
from tqdm import trange

from deepaoa_ros.estimators.choice import SHIPPED_MODEL
from deepaoa_ros.estimators.features import encode
from deepaoa_ros.estimators.model_file import Model
from deepaoa_ros.estimators.network import Runtime
from deepaoa_ros.learning import network
from deepaoa_ros.learning.scenes import draw_examples

NUM_ELEMENTS = 4
SPACINGS = (0.15, 0.5)
BATCH = 512
STEPS_PER_ROUND = 64
PEAK_LEARNING_RATE = 2e-3


def draw(rng: np.random.Generator, size: int) -> tuple[np.ndarray, np.ndarray]:
    examples = draw_examples(rng, size, NUM_ELEMENTS, SPACINGS)
    features, sines = encode(examples.subspaces, examples.spacings)
    return features, network.targets(examples.azimuths, sines)


def train(num_rounds: int, seed: int) -> Model:
    """Train on fresh simulated scenes, none used twice, and check the exported network against Keras."""
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()
    rng = np.random.default_rng(seed)
    held_out, _ = draw(rng, BATCH)
    net = network.build(held_out.shape[1])
    num_steps = num_rounds * STEPS_PER_ROUND
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, num_steps - num_steps // 50, warmup_target=PEAK_LEARNING_RATE, warmup_steps=num_steps // 50
    )
    optimizer = keras.optimizers.Adam(schedule, global_clipnorm=1.0)
    optimizer.build(net.trainable_variables)

    @tf.function
    def run_round(features: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
        total = 0.0
        for start in tf.range(0, BATCH * STEPS_PER_ROUND, BATCH):
            with tf.GradientTape() as tape:
                value = tf.reduce_mean(network.loss(truth[start : start + BATCH], net(features[start : start + BATCH])))
            optimizer.apply(tape.gradient(value, net.trainable_variables))
            total += value
        return total / STEPS_PER_ROUND

    with threadpool_limits(1, "blas"), trange(num_rounds, unit="round") as progress:
        for _ in progress:
            progress.set_postfix(loss=float(run_round(*draw(rng, BATCH * STEPS_PER_ROUND))), refresh=False)

    training = {"data": "simulated", "examples": num_steps * BATCH, "seed": seed, "parameters": net.count_params()}
    model = Model("deepaoanet", NUM_ELEMENTS, SPACINGS, training, network.export(net))
    np.testing.assert_allclose(Runtime(model)(held_out), net(held_out), atol=1e-3, err_msg="LiteRT differs from Keras")
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=700, help=f"of {BATCH * STEPS_PER_ROUND} examples each")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--output", type=Path, default=SHIPPED_MODEL)
    arguments = parser.parse_args()
    train(arguments.rounds, arguments.seed).save(arguments.output)


if __name__ == "__main__":
    main()
