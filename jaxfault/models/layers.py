"""Layers for signals laid out (length, batch, channels), so that a shift is a contiguous slice.

Convolutions are matrix products: under `vmap` those become batched products, where
`lax.conv` would become a grouped convolution, many times slower.
"""

from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jax import Array

glorot = nnx.initializers.glorot_uniform()


class MinMax(nnx.Module):
    """Scaling by limits that are fitted to the source before training, and never trained."""

    def __init__(self, bins: int) -> None:
        self.low, self.span = nnx.Variable(jnp.zeros(bins)), nnx.Variable(jnp.ones(bins))

    def __call__(self, inputs: Array) -> Array:
        return (inputs - self.low[...][None]) / self.span[...][None]


class Kernel(nnx.Module):
    """A convolution's weights as `nnx.Conv` holds them: (taps, inputs, outputs), and a bias."""

    def __init__(self, taps: int, inputs: int, outputs: int, rngs: nnx.Rngs) -> None:
        self.kernel = nnx.Param(glorot(rngs.params(), (taps, inputs, outputs)))
        self.bias = nnx.Param(jnp.zeros(outputs))


class Conv(Kernel):
    """An unpadded convolution."""

    def __init__(
        self, taps: int, inputs: int, outputs: int, rngs: nnx.Rngs, stride: int = 1
    ) -> None:
        super().__init__(taps, inputs, outputs, rngs)
        self.stride = stride

    def __call__(self, signal: Array) -> Array:
        taps, _, outputs = self.kernel.shape
        last = len(signal) - taps + 1
        patches = jnp.concatenate([signal[t : last + t : self.stride] for t in range(taps)], axis=2)
        return patches @ self.kernel[...].reshape(-1, outputs) + self.bias[...][None, None]


class BatchNorm(nnx.Module):
    """Over all but the last axis. With a `mask` it trains, on the windows where that is 1."""

    def __init__(self, features: int) -> None:
        self.scale, self.bias = nnx.Param(jnp.ones(features)), nnx.Param(jnp.zeros(features))
        self.mean, self.var = nnx.BatchStat(jnp.zeros(features)), nnx.BatchStat(jnp.ones(features))

    def __call__(self, inputs: Array, mask: Array | None) -> Array:
        rows = inputs.reshape(-1, inputs.shape[-1])
        mean, variance = self.mean[...], self.var[...]
        if mask is not None:
            weights = jnp.tile(mask, len(rows) // len(mask))
            weights /= weights.sum()
            mean = weights @ rows
            variance = weights @ (rows - mean[None]) ** 2
            self.mean[...] = 0.9 * self.mean[...] + 0.1 * mean
            self.var[...] = 0.9 * self.var[...] + 0.1 * variance
        gain = self.scale[...] * jax.lax.rsqrt(variance + 1e-5)
        return ((rows - mean[None]) * gain[None] + self.bias[...][None]).reshape(inputs.shape)


def dense(inputs: int, outputs: int, rngs: nnx.Rngs) -> nnx.Linear:
    return nnx.Linear(inputs, outputs, kernel_init=glorot, rngs=rngs)


def padded(signal: Array, width: int) -> Array:
    return jnp.pad(signal, ((width, width), (0, 0), (0, 0)))


def max_pool(signal: Array) -> Array:
    """By 2. Written with slices, since `reduce_window` has a slow and unrepeatable gradient."""
    pairs = signal[: len(signal) // 2 * 2].reshape(-1, 2, *signal.shape[1:])
    return jnp.where(pairs[:, 0] >= pairs[:, 1], pairs[:, 0], pairs[:, 1])


def flatten(signal: Array) -> Any:
    return signal.swapaxes(0, 1).reshape(signal.shape[1], -1)
