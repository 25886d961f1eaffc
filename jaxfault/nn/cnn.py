"""The two classifiers behind the first paper's comparison methods, for 1-D spectra."""

import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.nn.tuned.convolutions import SameConv, Stem, rectified_pool
from jaxfault.nn.tuned.layers import BatchNorm, Dense, MinMax
from jaxfault.nn.tuned.rows import barrier, transposed

_EMBEDDING = 64


class _Unit(nnx.Module):
    """A convolution with batch norm."""

    def __init__(self, taps: int, inputs: int, outputs: int, rngs: nnx.Rngs) -> None:
        self.conv, self.norm = SameConv(taps, inputs, outputs, rngs=rngs), BatchNorm(outputs)

    def __call__(self, signal: Array, batch: int, mask: Array | None) -> Array:
        return self.norm(self.conv(signal, batch), mask)


class _PlainBody(nnx.Module):
    def __init__(self, rngs: nnx.Rngs) -> None:
        self.first, self.second = _Unit(3, 16, 32, rngs), _Unit(3, 32, 32, rngs)

    def __call__(self, signal: Array, batch: int, mask: Array | None) -> Array:
        return self.second(rectified_pool(self.first(signal, batch, mask), batch), batch, mask)


class _Residual(nnx.Module):
    def __init__(self, rngs: nnx.Rngs) -> None:
        self.first, self.second = _Unit(3, 16, 16, rngs), _Unit(3, 16, 16, rngs)

    def __call__(self, signal: Array, batch: int, mask: Array | None) -> Array:
        return signal + self.second(barrier(nnx.relu(self.first(signal, batch, mask))), batch, mask)


class _MultiScaleBody(nnx.Module):
    """Two residual blocks, then convolutions of 1, 3 and 5 taps side by side."""

    def __init__(self, rngs: nnx.Rngs) -> None:
        self.first, self.second = _Residual(rngs), _Residual(rngs)
        scales = (1, 8), (3, 12), (5, 12)
        self.scales = nnx.List([_Unit(taps, 16, width, rngs) for taps, width in scales])

    def __call__(self, signal: Array, batch: int, mask: Array | None) -> Array:
        signal = rectified_pool(self.first(signal, batch, mask), batch)
        signal = barrier(nnx.relu(self.second(signal, batch, mask)))
        return jnp.concatenate([scale(signal, batch, mask) for scale in self.scales])


class SpectrumCnn(nnx.Module):
    """A wide first convolution, a body that ends in 32 channels, and two dense layers."""

    def __init__(self, bins: int, classes: int, rngs: nnx.Rngs, multi_scale: bool = False) -> None:
        self.scaling = MinMax(bins)
        self.stem, self.norm = Stem(16, 1, 16, rngs=rngs), BatchNorm(16)
        self.body = _MultiScaleBody(rngs) if multi_scale else _PlainBody(rngs)
        self.hidden = Dense(bins, _EMBEDDING, rngs=rngs)  # 32 channels, 32 times shorter
        self.head = Dense(_EMBEDDING, classes, rngs=rngs)

    def embed(self, inputs: Array, mask: Array | None = None) -> Array:
        batch, padded = len(inputs), jnp.pad(self.scaling(inputs), ((0, 0), (6, 6)))
        signal = self.body(barrier(self.norm(self.stem(padded), mask)), batch, mask)
        return nnx.relu(self.hidden(transposed(rectified_pool(signal, batch).reshape(-1, batch))))
