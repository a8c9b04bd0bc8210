"""DeepAoANet-FC and DeepAoANet-CNN in Keras, trained as the paper trains them."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops
from threadpoolctl import threadpool_limits

from deepaoa_ros.estimators.paper import FIELD, encode
from deepaoa_ros.learning.augmentation import Batch, Pool

BATCH = 512
ROUND = 16 * BATCH
COUNT_WEIGHTS = 0.1, 0.001  # the first entry of tau, in each stage
FIRST_STAGE = 40 / 50
DROPOUT = 0.2


def build(kind: str, features: np.ndarray) -> keras.Model:
    """Tables I and II, behind the standard scaling that these sample features set."""
    scale = 1 / (features.std(axis=0) + 1e-6)
    images = keras.Input(features.shape[1:])
    hidden = (images - features.mean(axis=0)) * scale
    if kind == "cnn":
        hidden = layers.BatchNormalization()(layers.Conv2D(512, 3)(hidden))
        hidden = layers.MaxPool2D(2)(layers.ReLU()(hidden))
    hidden = layers.Flatten()(hidden)
    for width in (1024, 1024, 512) if kind == "cnn" else (1024, 2048, 1024, 512):
        hidden = layers.Dropout(DROPOUT)(layers.Dense(width, "relu")(hidden))
    return keras.Model(images, layers.Dense(3, "sigmoid")(hidden))  # the three heads, side by side


def targets(batch: Batch) -> np.ndarray:
    """Whether there are two sources, and the angles in ascending order, from 0 to 1. A lone one is given twice."""
    first, second = batch.azimuths[:, :2].T
    angles = np.stack([first, np.fmax(first, second)], axis=1) / (2 * FIELD) + 0.5
    return np.column_stack([np.isfinite(second), angles.clip(0, 1)]).astype(np.float32)


def loss(truth: tf.Tensor, outputs: tf.Tensor, count_weight: float) -> tf.Tensor:
    """Equations 14 to 16."""
    count = keras.losses.binary_crossentropy(truth[:, :1], outputs[:, :1])
    return ops.mean(count_weight * count + ops.sum((truth[:, 1:] - outputs[:, 1:]) ** 2, axis=1))


def fit(
    net: keras.Model, pool: Pool, rng: np.random.Generator, num_examples: int, progress: Callable[[float], object]
) -> None:
    num_rounds = -(-num_examples // ROUND)
    num_steps = num_rounds * ROUND // BATCH
    # The paper's rate hardly decays, over 150,000 steps. A far shorter schedule only settles if it falls.
    schedule = keras.optimizers.schedules.CosineDecay(1e-3, num_steps, alpha=0.02)
    optimizer = keras.optimizers.Adam(schedule)
    optimizer.build(net.trainable_variables)

    @tf.function
    def run_round(features: tf.Tensor, truth: tf.Tensor, stage: int) -> None:
        for start in tf.range(0, ROUND, BATCH):
            with tf.GradientTape() as tape:
                # Unlike the paper, the second stage has no dropout: left on, it shrinks every angle by a tenth.
                outputs = net(features[start : start + BATCH], training=not stage)
                value = loss(truth[start : start + BATCH], outputs, COUNT_WEIGHTS[stage])
            optimizer.apply(tape.gradient(value, net.trainable_variables))

    with threadpool_limits(1, "blas"):
        for done in range(num_rounds):
            batch, stage = pool.draw(rng, ROUND), int(done >= FIRST_STAGE * num_rounds)
            run_round(encode(batch.windows), targets(batch), stage)
            progress(1 / num_rounds)
