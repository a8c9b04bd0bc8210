"""From a Keras network to a model file's parts, and back."""

import contextlib
import io
import tempfile

import keras
import numpy as np
import tensorflow as tf

from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.model_file import Model
from deepaoa_ros.estimators.network import Runtime


def to_litert(net: keras.Model, quantise: bool = False) -> bytes:
    """A flatbuffer, for one frame at a time. Quantised weights take a byte each."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        net.export(folder, input_signature=[tf.TensorSpec((1, *net.input_shape[1:]))])
        converter = tf.lite.TFLiteConverter.from_saved_model(folder)
        converter.optimizations = [tf.lite.Optimize.DEFAULT] * quantise
        return converter.convert()


def check_against_keras(model: Model, net: keras.Model, features: np.ndarray, tolerance: float = 1e-3) -> None:
    difference = abs(Runtime(model, net.output_shape[-1])(features) - np.asarray(net(features))).mean()
    if not difference < tolerance:
        raise RuntimeError(f"The exported network differs from Keras's by {difference:.2g} on average.")


def pack_weights(net: keras.Model) -> bytes:
    return b"".join(weights.astype("<f2").tobytes() for weights in net.get_weights())


def unpack_weights(model: Model, net: keras.Model) -> None:
    values = np.frombuffer(model.weights, "<f2").astype(np.float32)
    if len(values) != net.count_params():
        raise InputError(f"The model {model.name} has no weights to train on from.")
    ends = np.cumsum([weights.size for weights in net.get_weights()])
    net.set_weights([part.reshape(old.shape) for part, old in zip(np.split(values, ends), net.weights, strict=False)])
