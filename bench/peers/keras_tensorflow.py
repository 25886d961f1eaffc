"""The networks in Keras 3 on TensorFlow."""

import os
from collections.abc import Callable
from typing import Any

os.environ |= {"KERAS_BACKEND": "tensorflow", "TF_CPP_MIN_LOG_LEVEL": "3"}

import keras
import tensorflow as tf
from keras import layers

from bench.networks import ADAPTING, input_length
from bench.peers.keras_layers import listed
from bench.peers.losses import discrepancy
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


def _network(case: Case) -> tuple[Any, Any]:
    by_hand, length = {"pccnn": pccnn, "mlcae-knn": mlcae}.get(case.method), input_length(case)
    return by_hand(length) if by_hand else listed(case.method, length, CLASSES)


def _loss(method: str, encoder: Any, rest: Any, inputs: Any, labels: Any) -> Any:
    if method == "mlcae-knn":
        return tf.reduce_mean((rest(encoder(inputs)) - inputs) ** 2)
    if method == "pccnn":
        inputs = _unit_range(inputs * tf.random.normal(inputs.shape, 1, 0.1))
    if method in ADAPTING:
        source, target = tf.split(
            encoder(tf.concat([inputs, inputs[:, ::-1]], 0), training=True), 2
        )
        classes = (tf.one_hot(each, CLASSES) for each in (labels, tf.argmax(rest(target), 1)))
        gap = discrepancy(method, keras.ops, source, target, *classes, tf.stop_gradient)
    else:
        source, gap = encoder(inputs, training=True), 0
    logits = rest(source, training=True)
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)) + gap


def _unit_range(spectra: Any) -> Any:
    low, high = tf.reduce_min(spectra, 1, keepdims=True), tf.reduce_max(spectra, 1, keepdims=True)
    return (spectra - low) / (high - low)


def train(case: Case, compiled: bool) -> Callable[[Any], Any]:
    """A whole epoch in one graph, which spares it the overhead of `Model.fit`."""
    is_pccnn = case.method == "pccnn"
    parts = _network(case)
    variables = [variable for part in parts for variable in part.trainable_variables]
    optimizer = keras.optimizers.RMSprop(1e-4) if is_pccnn else keras.optimizers.Adam(1e-3)
    optimizer.build(variables)

    @tf.function(jit_compile=compiled)
    def step(inputs: Any, labels: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = _loss(case.method, *parts, inputs, labels)
        optimizer.apply(tape.gradient(loss, variables), variables)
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
    encoder, _ = _network(case)
    low, span = tf.zeros(input_length(case)), tf.ones(input_length(case))
    scales = {"pccnn": _unit_range, "mlcae-knn": lambda spectra: (spectra - low) / span}

    @tf.function(jit_compile=compiled)
    def forward(spectra: Any) -> Any:
        return encoder(scales.get(case.method, tf.identity)(spectra))

    def run(spectra: Any) -> Any:
        blocks = [
            forward(spectra[first : first + batch]) for first in range(0, len(spectra), batch)
        ]
        return tf.concat(blocks, 0).numpy()

    return run
