"""MLCAE and PCCNN in Keras 3 on TensorFlow."""

import os
from collections.abc import Callable
from typing import Any

os.environ |= {"KERAS_BACKEND": "tensorflow", "TF_CPP_MIN_LOG_LEVEL": "3"}

import keras
import tensorflow as tf
from keras import layers

from bench.team import ON_GPU
from jaxfault.nn.tuned.mlcae import LATENTS
from jaxfault.nn.tuned.pccnn import HIDDEN
from jaxfault.profiling.workloads import CLASSES, Case

assert not ON_GPU or tf.config.list_physical_devices("GPU"), "install tensorflow[and-cuda]"
tf.config.experimental.enable_tensor_float_32_execution(False)  # equal precision
if os.environ.get("OMP_NUM_THREADS") == "1":
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)


def mlcae(bins: int) -> tuple[Any, Any]:
    def conv(outputs: int, taps: int, activation: str = "relu") -> Any:
        return layers.Conv1D(outputs, taps, padding="same", activation=activation)

    encoder = [keras.Input((bins,)), layers.Reshape((bins, 1))]
    encoder += [conv(30, 5), layers.AveragePooling1D(4), conv(15, 3), layers.AveragePooling1D(2)]
    encoder += [layers.Flatten(), layers.Dense(50, "relu"), layers.Dense(LATENTS, "relu")]
    decoder = [keras.Input((LATENTS,)), layers.Dense(bins // 8, "relu"), layers.Reshape((-1, 1))]
    decoder += [layers.UpSampling1D(2), conv(15, 3), layers.UpSampling1D(4), conv(30, 5)]
    decoder += [conv(1, 3, "sigmoid"), layers.Flatten()]
    return keras.Sequential(encoder), keras.Sequential(decoder)


def pccnn(bins: int) -> tuple[Any, Any]:
    def norm() -> Any:
        return layers.BatchNormalization(momentum=0.9, epsilon=1e-5)

    encoder = [keras.Input((bins,)), layers.Reshape((bins, 1)), layers.Conv1D(32, 64, strides=4)]
    for outputs in (64, 96, 128):
        encoder += [layers.MaxPooling1D(2), layers.ReLU(), norm(), layers.Conv1D(outputs, 3)]
    encoder += [layers.MaxPooling1D(2), layers.ReLU(), layers.Flatten(), norm()]
    encoder += [layers.Dense(HIDDEN, "relu")]
    head = [keras.Input((HIDDEN,)), norm(), layers.Dense(CLASSES)]
    return keras.Sequential(encoder), keras.Sequential(head)


def _unit_range(spectra: Any) -> Any:
    low, high = tf.reduce_min(spectra, 1, keepdims=True), tf.reduce_max(spectra, 1, keepdims=True)
    return (spectra - low) / (high - low)


def train(case: Case, compiled: bool) -> Callable[[Any], Any]:
    """A whole epoch in one graph, which spares it the overhead of `Model.fit`."""
    is_pccnn = case.method == "pccnn"
    model = keras.Sequential((pccnn if is_pccnn else mlcae)(case.window // 2))
    model.build((None, case.window // 2))
    optimizer = keras.optimizers.RMSprop(1e-4) if is_pccnn else keras.optimizers.Adam(1e-3)
    optimizer.build(model.trainable_variables)

    @tf.function(jit_compile=compiled)
    def step(inputs: Any, labels: Any) -> Any:
        with tf.GradientTape() as tape:
            if is_pccnn:
                noisy = _unit_range(inputs * tf.random.normal(inputs.shape, 1, 0.1))
                losses = tf.nn.sparse_softmax_cross_entropy_with_logits(
                    labels, model(noisy, training=True)
                )
            else:
                losses = (model(inputs) - inputs) ** 2
            loss = tf.reduce_mean(losses)
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    @tf.function
    def epoch(table: Any) -> Any:
        loss = 0.0
        for rows in tf.reshape(tf.random.shuffle(tf.range(case.windows)), (-1, case.batch)):
            loss = step(tf.gather(table, rows), rows % CLASSES)
        return loss

    def run(spectra: Any) -> Any:
        table = tf.constant(spectra)
        return [float(epoch(table)) for _ in range(case.epochs)]

    return run


def encode(case: Case, batch: int, compiled: bool) -> Callable[[Any], Any]:
    is_pccnn = case.method == "pccnn"
    encoder, _ = (pccnn if is_pccnn else mlcae)(case.window // 2)
    low, span = tf.zeros(case.window // 2), tf.ones(case.window // 2)

    @tf.function(jit_compile=compiled)
    def forward(spectra: Any) -> Any:
        return encoder(_unit_range(spectra) if is_pccnn else (spectra - low) / span)

    def run(spectra: Any) -> Any:
        blocks = [
            forward(spectra[first : first + batch]) for first in range(0, len(spectra), batch)
        ]
        return tf.concat(blocks, 0).numpy()

    return run
