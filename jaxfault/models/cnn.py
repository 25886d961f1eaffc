"""The two classifiers behind the first paper's comparison methods, for 1-D spectra."""

import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.models.layers import BatchNorm, Conv, MinMax, dense, flatten, max_pool, padded

_EMBEDDING = 64


class _Unit(nnx.Module):
    """A padded convolution with batch norm."""

    def __init__(
        self, taps: int, inputs: int, outputs: int, rngs: nnx.Rngs, stride: int = 1
    ) -> None:
        self.conv, self.norm = Conv(taps, inputs, outputs, rngs, stride), BatchNorm(outputs)
        self.padding = (taps - stride) // 2

    def __call__(self, signal: Array, mask: Array | None) -> Array:
        return self.norm(self.conv(padded(signal, self.padding)), mask)


class _Classifier(nnx.Module):
    """A wide first convolution, a subclass's `body` to 32 channels, and two dense layers."""

    def __init__(self, bins: int, classes: int, rngs: nnx.Rngs) -> None:
        self.scaling = MinMax(bins)
        self.stem = _Unit(16, 1, 16, rngs, stride=4)
        self.hidden = dense(bins // 32 * 32, _EMBEDDING, rngs)
        self.head = dense(_EMBEDDING, classes, rngs)

    def body(self, signal: Array, mask: Array | None) -> Array:
        raise NotImplementedError

    def embed(self, inputs: Array, mask: Array | None = None) -> Array:
        signal = _shrink(self.stem(self.scaling(inputs).T[:, :, None], mask))
        return nnx.relu(self.hidden(flatten(self.body(signal, mask))))


class PlainCnn(_Classifier):
    def __init__(self, bins: int, classes: int, rngs: nnx.Rngs) -> None:
        super().__init__(bins, classes, rngs)
        self.second, self.third = _Unit(3, 16, 32, rngs), _Unit(3, 32, 32, rngs)

    def body(self, signal: Array, mask: Array | None) -> Array:
        return _shrink(self.third(_shrink(self.second(signal, mask)), mask))


class _Residual(nnx.Module):
    def __init__(self, channels: int, rngs: nnx.Rngs) -> None:
        self.first, self.second = (_Unit(3, channels, channels, rngs) for _ in range(2))

    def __call__(self, signal: Array, mask: Array | None) -> Array:
        return signal + self.second(nnx.relu(self.first(signal, mask)), mask)


class MultiScaleResNet(_Classifier):
    """Two residual blocks, then convolutions of 1, 3 and 5 taps side by side."""

    def __init__(self, bins: int, classes: int, rngs: nnx.Rngs) -> None:
        super().__init__(bins, classes, rngs)
        self.first, self.second = _Residual(16, rngs), _Residual(16, rngs)
        scales = (1, 8), (3, 12), (5, 12)
        self.scales = nnx.List([_Unit(taps, 16, width, rngs) for taps, width in scales])

    def body(self, signal: Array, mask: Array | None) -> Array:
        signal = nnx.relu(self.second(_shrink(self.first(signal, mask)), mask))
        return _shrink(jnp.concatenate([scale(signal, mask) for scale in self.scales], axis=2))


def _shrink(signal: Array) -> Array:
    return nnx.relu(max_pool(signal))
