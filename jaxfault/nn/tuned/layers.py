"""Scaling, batch norm and dense layers, and the weights of a convolution."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.engine.rewriting.axes import barrier
from jaxfault.engine.rewriting.padding import padding_mask

_MOMENTUM = 0.9  # PyTorch's, which the PCCNN authors used; Flax's default is 0.99


Start = Callable[[Array, tuple[int, ...]], tuple[Array, Array]]
"""From a key and a kernel's shape to the first kernel and the first bias."""


def glorot(key: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Keras's default."""
    return nnx.initializers.glorot_uniform()(key, shape), jnp.zeros(shape[-1])


def fan_in_uniform(key: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """PyTorch's default: both within ±1 / √inputs."""
    inputs = math.prod(shape[:-1])
    drawn = jax.random.uniform(key, (inputs + 1, shape[-1]), minval=-1) / math.sqrt(inputs)
    return drawn[1:].reshape(shape), drawn[0]


def zeros(key: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    return jnp.zeros(shape), jnp.zeros(shape[-1])


class Kernel(nnx.Module):
    """A layer's weights as Flax holds them: (taps, inputs, outputs) or (inputs, outputs)."""

    def __init__(self, *shape: int, rngs: nnx.Rngs, start: Start = glorot) -> None:
        kernel, bias = start(rngs.params(), shape)
        self.kernel, self.bias = nnx.Param(kernel), nnx.Param(bias)


class Dense(Kernel):
    def __call__(self, inputs: Array) -> Array:
        """(batch, inputs) to (batch, outputs)."""
        return inputs @ self.kernel[...] + self.bias[...][None]

    def of_rows(self, rows: Array) -> Array:
        """(inputs, batch) to (outputs, batch)."""
        return self.kernel[...].T @ rows + self.bias[...][:, None]


class BatchNorm(nnx.Module):
    """Of each row of (channels, positions × batch). The engine sets its mode, as Flax's."""

    def __init__(self, channels: int) -> None:
        self.scale, self.bias = nnx.Param(jnp.ones(channels)), nnx.Param(jnp.zeros(channels))
        self.mean, self.var = nnx.BatchStat(jnp.zeros(channels)), nnx.BatchStat(jnp.ones(channels))
        self.use_running_average = False

    def __call__(self, signal: Array, batch: int) -> Array:
        gain, offset = self.line(signal, batch)
        return signal * gain[:, None] + offset[:, None]

    def line(self, signal: Array, batch: int) -> tuple[Array, Array]:
        """The gain and offset that normalise `signal`, for the next layer to fold in."""
        mean, variance = self.mean[...], self.var[...]
        if not self.use_running_average:
            mean, variance = _moments(signal, padding_mask(batch))
            self.mean[...] = _MOMENTUM * self.mean[...] + (1 - _MOMENTUM) * mean
            self.var[...] = _MOMENTUM * self.var[...] + (1 - _MOMENTUM) * variance
        gain = self.scale[...] * jax.lax.rsqrt(variance + 1e-5)
        return barrier(gain), barrier(self.bias[...] - mean * gain)


@jax.custom_vjp
def _moments(signal: Array, mask: Array) -> tuple[Array, Array]:
    # Summed window by window first, the mask costs no pass over the signal.
    by_window = barrier(signal.reshape(len(signal), -1, len(mask)))
    weights = mask[None] / (by_window.shape[1] * mask.sum())
    if by_window.shape[1] == 1:
        mean = (signal * weights).sum(axis=1)
        return mean, ((signal - mean[:, None]) ** 2 * weights).sum(axis=1)
    sums = barrier((by_window.sum(axis=1), (by_window * by_window).sum(axis=1)))
    mean, square = ((each * weights).sum(axis=1) for each in sums)
    return mean, jnp.maximum(square - mean * mean, 0)


def _moments_forward(signal: Array, mask: Array) -> Any:
    mean, variance = _moments(signal, mask)
    return (mean, variance), (signal, mask, mean)


def _moments_backward(saved: Any, cotangents: Any) -> tuple[Array, None]:
    """The variance's path through the mean sums to nothing, and so is not worth a pass."""
    signal, mask, mean = saved
    positions = signal.shape[1] // len(mask)
    weights = barrier(jnp.tile(mask / (positions * mask.sum()), positions))
    for_mean, for_variance = (each[:, None] for each in barrier(cotangents))
    return (for_mean + 2 * for_variance * (signal - mean[:, None])) * weights[None], None


_moments.defvjp(_moments_forward, _moments_backward)
