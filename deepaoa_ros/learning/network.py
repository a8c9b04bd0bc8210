"""The default network in Keras, and its loss."""

import math
from itertools import permutations

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from deepaoa_ros.estimators.features import MAX_SOURCES, NUM_SLOTS
from deepaoa_ros.kernels.features import SLOT_COUNTS

WIDTH = 192
NUM_BLOCKS = 5
LEAST_SIGMA = 5e-4  # 0.03 degree at broadside


def build(num_features: int) -> keras.Model:
    """A residual perceptron, with the outputs that `Codec.decode` reads."""

    def head(name: str, activation: str | None = None, start: float = 0.0) -> keras.layers.Dense:
        bias = keras.initializers.Constant(start)
        return keras.layers.Dense(NUM_SLOTS, activation, kernel_initializer="zeros", bias_initializer=bias, name=name)

    features = keras.Input((num_features,))
    hidden = keras.layers.Dense(WIDTH, "silu")(features)
    for _ in range(NUM_BLOCKS):
        hidden = hidden + keras.layers.Dense(WIDTH, "silu")(hidden)
    logits = keras.layers.Dense(MAX_SOURCES, name="head_count")(hidden)
    log_sigmas = head("head_sigma", "softplus", 6.0)(hidden) + math.log(LEAST_SIGMA)
    # The surer the network is, the finer its correction to as much of MUSIC's answer as it keeps.
    correction = 0.4 * ops.stop_gradient(ops.exp(log_sigmas / 2)) * head("head_offset")(hidden)
    offsets = head("head_keep", "sigmoid", 1.0)(hidden) * features[:, :NUM_SLOTS] + correction
    return keras.Model(features, keras.layers.Concatenate()([logits, offsets, log_sigmas]))


def targets(coordinates: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For `loss`: the count as one-hot, then the true offsets."""
    counts = (~np.isnan(coordinates)).sum(axis=1)
    offsets = np.nan_to_num(coordinates - centres[:, None])
    return np.concatenate([np.eye(MAX_SOURCES)[counts - 1], offsets], axis=1, dtype=np.float32)


def _pairings() -> tuple[np.ndarray, np.ndarray]:
    """Every way to pair a count's slots with its true sources: the pairs (slots x sources, ways), and its count."""
    ways = [order for count in range(1, MAX_SOURCES + 1) for order in permutations(range(count))]
    pairs = np.zeros((NUM_SLOTS, MAX_SOURCES, len(ways)), np.float32)
    for way, order in enumerate(ways):
        pairs[np.flatnonzero(len(order) == SLOT_COUNTS), order, way] = 1
    return pairs.reshape(-1, len(ways)), np.eye(MAX_SOURCES, dtype=np.float32)[:, [len(order) - 1 for order in ways]]


def loss(truth: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    """Cross-entropy on the count, plus the Laplace likelihood of the true sources under their best pairing."""
    counts, true_offsets = ops.split(truth, [MAX_SOURCES], axis=1)
    logits, offsets, log_sigmas = ops.split(outputs, [MAX_SOURCES, MAX_SOURCES + NUM_SLOTS], axis=1)
    turns, log_sigmas = (offsets[:, :, None] - true_offsets[:, None]) / (2 * math.pi), log_sigmas[..., None]
    errors = 2 * math.pi * ops.abs(turns - ops.stop_gradient(ops.round(turns)))
    surprise = math.sqrt(2) * errors * ops.exp(-log_sigmas) + log_sigmas
    # Left alone, the likelihood spends the network on cases that are already precise (Seitzer and others, 2022).
    emphasis = ops.stop_gradient(ops.exp(0.5 * (log_sigmas + 3)))
    pairs, of_count = _pairings()
    costs = ops.reshape(emphasis * surprise, (-1, len(pairs))) @ pairs + 1e6 * (1 - counts @ of_count)
    return keras.losses.categorical_crossentropy(counts, logits, from_logits=True) + ops.min(costs, axis=1)
