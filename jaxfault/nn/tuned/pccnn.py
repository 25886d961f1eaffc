"""The probability-confidence CNN of Ma et al. (2021), as in the TPCCNN paper's Table 1."""

from functools import partial

import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.engine.rewriting.axes import barrier
from jaxfault.nn.inputs import end_to_end
from jaxfault.nn.tuned.convolutions import PairedConv, Stem
from jaxfault.nn.tuned.layers import BatchNorm, Dense, Start
from jaxfault.nn.tuned.rows import dense_product

HIDDEN = 512


class Backbone(nnx.Module):
    """Four unpadded convolutions, each followed by a ReLU and pooling: 2,048 bins to 3,712."""

    def __init__(self, rngs: nnx.Rngs, start: Start) -> None:
        conv = partial(PairedConv, 3, rngs=rngs, start=start)
        self.conv1 = Stem(64, 1, 32, rngs=rngs, start=start)
        self.norm2, self.conv2 = BatchNorm(32), conv(32, 64)
        self.norm3, self.conv3 = BatchNorm(64), conv(64, 96)
        self.norm4, self.conv4 = BatchNorm(96), conv(96, 128)

    def __call__(self, spectra: Array) -> Array:
        batch, signal = len(spectra), self.conv1(spectra)
        signal = self.conv2(signal, batch, *self.norm2.line(signal, batch))
        signal = self.conv3(signal, batch, *self.norm3.line(signal, batch))
        return self.conv4(signal, batch, *self.norm4.line(signal, batch)).reshape(-1, batch).T

    @staticmethod
    def width(bins: int) -> int:
        length = ((bins - 64) // 4 + 1) // 2
        for _ in range(3):
            length = (length - 2) // 2
        return 128 * length


class NormedDense(nnx.Module):
    def __init__(self, inputs: int, outputs: int, rngs: nnx.Rngs, start: Start) -> None:
        self.norm, self.dense = BatchNorm(inputs), Dense(inputs, outputs, rngs=rngs, start=start)

    def __call__(self, inputs: Array) -> Array:
        normed = barrier(self.norm(inputs.T, len(inputs)))
        return dense_product(self.dense.kernel[...], normed) + self.dense.bias[...][None]


class PccnnNetwork(nnx.Module):
    def __init__(self, bins: int, classes: int, rngs: nnx.Rngs, start: Start) -> None:
        self.backbone = Backbone(rngs, start)
        self.hidden = NormedDense(Backbone.width(bins), HIDDEN, rngs, start)
        self.head = NormedDense(HIDDEN, classes, rngs, start)

    def embed(self, spectra: Array) -> Array:
        return self.stages(spectra, 0, 2)

    def stages(self, inputs: Array, first: int, last: int) -> Array:
        """From stage `first` up to `last`, of the backbone (0), the hidden layer and the head."""
        inputs = inputs if first else unit_range(end_to_end(inputs))
        for number in range(first, last):
            inputs = (self.backbone, self.hidden, self.head)[number](inputs)
            inputs = nnx.relu(inputs) if number == 1 else inputs
        return inputs


def unit_range(spectra: Array) -> Array:
    """Min-max scaling of each window by itself."""
    low, high = spectra.min(axis=1, keepdims=True), spectra.max(axis=1, keepdims=True)
    return (spectra - low) / jnp.where(high > low, high - low, 1)
