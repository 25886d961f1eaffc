"""Scaling, batch norm and dense layers, and the weights of a convolution."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.models.rows import settled

_GLOROT = nnx.initializers.glorot_uniform()
_MOMENTUM = 0.9  # PyTorch's, which the PCCNN authors used; Flax's default is 0.99


class MinMax(nnx.Module):
    """Scaling by limits that are fitted to the source before training, and never trained."""

    def __init__(self, bins: int) -> None:
        self.low, self.span = nnx.Variable(jnp.zeros(bins)), nnx.Variable(jnp.ones(bins))

    def __call__(self, inputs: Array) -> Array:
        return (inputs - self.low[...][None]) / self.span[...][None]


class Kernel(nnx.Module):
    """A convolution's weights as `nnx.Conv` holds them: (taps, inputs, outputs), and a bias."""

    def __init__(self, taps: int, inputs: int, outputs: int, rngs: nnx.Rngs) -> None:
        self.kernel = nnx.Param(_GLOROT(rngs.params(), (taps, inputs, outputs)))
        self.bias = nnx.Param(jnp.zeros(outputs))


class BatchNorm(nnx.Module):
    """Of each row of (channels, positions × batch). With a `mask` it trains, where that is 1."""

    def __init__(self, channels: int) -> None:
        self.scale, self.bias = nnx.Param(jnp.ones(channels)), nnx.Param(jnp.zeros(channels))
        self.mean, self.var = nnx.BatchStat(jnp.zeros(channels)), nnx.BatchStat(jnp.ones(channels))

    def __call__(self, signal: Array, mask: Array | None) -> Array:
        gain, offset = self.line(signal, mask)
        return signal * gain[:, None] + offset[:, None]

    def line(self, signal: Array, mask: Array | None) -> tuple[Array, Array]:
        """The gain and offset that normalise `signal`, for a next layer to fold into its weights."""
        mean, variance = self.mean[...], self.var[...]
        if mask is not None:
            positions = signal.shape[1] // len(mask)
            mean, variance = _moments(
                signal, settled(jnp.tile(mask / (positions * mask.sum()), positions))
            )
            self.mean[...] = _MOMENTUM * self.mean[...] + (1 - _MOMENTUM) * mean
            self.var[...] = _MOMENTUM * self.var[...] + (1 - _MOMENTUM) * variance
        gain = self.scale[...] * jax.lax.rsqrt(variance + 1e-5)
        return settled(gain), settled(self.bias[...] - mean * gain)


@jax.custom_jvp
def _moments(signal: Array, weights: Array) -> tuple[Array, Array]:
    mean = (signal * weights[None]).sum(axis=1)
    return mean, ((signal - mean[:, None]) ** 2 * weights[None]).sum(axis=1)


@_moments.defjvp
def _moments_slope(primals: Any, tangents: Any) -> Any:
    """The variance's path through the mean sums to nothing, and so is not worth a pass."""
    (signal, weights), (change, _) = primals, tangents
    mean, variance = _moments(signal, weights)
    weighted = change * weights[None]
    slopes = weighted.sum(axis=1), 2 * ((signal - mean[:, None]) * weighted).sum(axis=1)
    return (mean, variance), (settled(slopes[0]), settled(slopes[1]))


def dense(inputs: int, outputs: int, rngs: nnx.Rngs) -> nnx.Linear:
    return nnx.Linear(inputs, outputs, kernel_init=_GLOROT, rngs=rngs)
