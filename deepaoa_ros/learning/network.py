"""The Keras network, its loss, and its export to LiteRT."""

import contextlib
import io
import math
import tempfile

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from deepaoa_ros.estimators.features import MAX_SOURCES, NUM_SLOTS, slots

WIDTH = 256
NUM_BLOCKS = 4
LEAST_SIGMA = 5e-4  # in sine: 0.03 degree at broadside


def build(num_features: int) -> keras.Model:
    """A residual perceptron, with the outputs that `features.decode` reads."""
    features = keras.Input((num_features,))
    hidden = keras.layers.Dense(WIDTH, "silu")(features)
    for _ in range(NUM_BLOCKS):
        hidden = hidden + keras.layers.Dense(WIDTH, "silu")(hidden)
    logits = keras.layers.Dense(MAX_SOURCES)(hidden)
    offsets = 0.1 * keras.layers.Dense(NUM_SLOTS, kernel_initializer="zeros")(hidden)
    log_sigmas = keras.layers.Dense(
        NUM_SLOTS, "softplus", kernel_initializer="zeros", bias_initializer=keras.initializers.Constant(6.0)
    )(hidden)
    return keras.Model(features, keras.layers.Concatenate()([logits, offsets, log_sigmas + math.log(LEAST_SIGMA)]))


def targets(azimuths: np.ndarray, sines: np.ndarray) -> np.ndarray:
    """For `loss`: the count as one-hot, each slot's true offset, and each slot's weight (0 for other counts)."""
    counts = (~np.isnan(azimuths)).sum(axis=1)
    offsets, weights = np.zeros((2, len(counts), NUM_SLOTS))
    for count in range(1, MAX_SOURCES + 1):
        rows = counts == count
        offsets[rows, slots(count)] = np.sin(azimuths[rows, :count]) - sines[rows, None]
        weights[rows, slots(count)] = 1
    return np.concatenate([np.eye(MAX_SOURCES)[counts - 1], offsets, weights], axis=1, dtype=np.float32)


def loss(truth: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    """Cross-entropy on the count, plus the Laplace likelihood of the true count's sources."""
    parts = [MAX_SOURCES, MAX_SOURCES + NUM_SLOTS]
    counts, true_offsets, weights = ops.split(truth, parts, axis=1)
    logits, offsets, log_sigmas = ops.split(outputs, parts, axis=1)
    surprise = math.sqrt(2) * ops.abs(offsets - true_offsets) * ops.exp(-log_sigmas) + log_sigmas
    # Left alone, the likelihood spends the network on cases that are already precise (Seitzer and others, 2022).
    emphasis = ops.stop_gradient(ops.exp(0.5 * (log_sigmas + 3)))
    counting = keras.losses.categorical_crossentropy(counts, logits, from_logits=True)
    return counting + ops.sum(weights * emphasis * surprise, axis=1)


def export(network: keras.Model) -> bytes:
    """The network as a LiteRT flatbuffer, for one frame at a time."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        network.export(folder, input_signature=[tf.TensorSpec((1, network.input_shape[1]))])
        return tf.lite.TFLiteConverter.from_saved_model(folder).convert()
