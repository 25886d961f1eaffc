"""The two classifiers behind the first paper's comparison methods, in stock layers."""

from functools import partial

import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.nn.inputs import MinMax

_EMBEDDING = 64
_GLOROT = nnx.initializers.glorot_uniform()

_conv = partial(nnx.Conv, kernel_init=_GLOROT)
_norm = partial(nnx.BatchNorm, momentum=0.9)  # Flax's 0.99 would lag behind so short a training


def _pooled(signal: Array) -> Array:
    """Pooling before the ReLU gives the same values for half the work."""
    return nnx.relu(nnx.max_pool(signal, (2,), (2,)))


class _Unit(nnx.Module):
    """A convolution with batch norm."""

    def __init__(self, taps: int, inputs: int, outputs: int, rngs: nnx.Rngs) -> None:
        self.conv, self.norm = _conv(inputs, outputs, taps, rngs=rngs), _norm(outputs, rngs=rngs)

    def __call__(self, signal: Array) -> Array:
        normed: Array = self.norm(self.conv(signal))
        return normed


class _PlainBody(nnx.Module):
    def __init__(self, rngs: nnx.Rngs) -> None:
        self.first, self.second = _Unit(3, 16, 32, rngs), _Unit(3, 32, 32, rngs)

    def __call__(self, signal: Array) -> Array:
        return self.second(_pooled(self.first(signal)))


class _Residual(nnx.Module):
    def __init__(self, rngs: nnx.Rngs) -> None:
        self.first, self.second = _Unit(3, 16, 16, rngs), _Unit(3, 16, 16, rngs)

    def __call__(self, signal: Array) -> Array:
        return signal + self.second(nnx.relu(self.first(signal)))


class _MultiScaleBody(nnx.Module):
    """Two residual blocks, then convolutions of 1, 3 and 5 taps side by side."""

    def __init__(self, rngs: nnx.Rngs) -> None:
        self.first, self.second = _Residual(rngs), _Residual(rngs)
        scales = (1, 8), (3, 12), (5, 12)
        self.scales = nnx.List([_Unit(taps, 16, width, rngs) for taps, width in scales])

    def __call__(self, signal: Array) -> Array:
        signal = nnx.relu(self.second(_pooled(self.first(signal))))
        return jnp.concatenate([scale(signal) for scale in self.scales], axis=-1)


class SpectrumCnn(nnx.Module):
    """A wide first convolution, a body that ends in 32 channels, and two dense layers."""

    def __init__(
        self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs, multi_scale: bool = False
    ) -> None:
        bins, channels = (*shape, 1)[:2]
        self.scaling = MinMax(shape)
        self.stem, self.norm = _conv(channels, 16, 16, 4, rngs=rngs), _norm(16, rngs=rngs)
        self.body = _MultiScaleBody(rngs) if multi_scale else _PlainBody(rngs)
        # The body's 32 channels are 32 times shorter than the input.
        self.hidden = nnx.Linear(bins, _EMBEDDING, kernel_init=_GLOROT, rngs=rngs)
        self.head = nnx.Linear(_EMBEDDING, classes, kernel_init=_GLOROT, rngs=rngs)

    def embed(self, inputs: Array) -> Array:
        signal = _pooled(self.stem(jnp.atleast_3d(self.scaling(inputs))))
        signal = _pooled(self.body(self.norm(signal)))
        return nnx.relu(self.hidden(signal.swapaxes(1, 2).reshape(len(inputs), -1)))
