"""The field's standard classifiers in stock layers. Each reads waveforms or spectra."""

from itertools import pairwise

from flax import nnx
from jax import Array

from jaxfault.nn.inputs import standardised
from jaxfault.nn.layers import NormedConv, batch_norm, dense, pooled_relu

Shape = tuple[int, ...]


class Wdcnn(nnx.Module):
    """Zhang et al. 2017: one wide convolution, four narrow ones and a dense layer of 100."""

    def __init__(self, shape: Shape, classes: int, rngs: nnx.Rngs) -> None:
        length, channels = (*shape, 1)[:2]
        length = -(-length // 256)  # after a stride of 16 and four poolings
        unpadded = length > 3  # as published, wherever the input is long enough for that
        self.units = nnx.List(
            [
                NormedConv(channels, 16, 64, rngs, strides=16),
                *(NormedConv(*widths, 3, rngs) for widths in pairwise((16, 32, 64, 64))),
                NormedConv(64, 64, 3, rngs, padding="VALID" if unpadded else "SAME"),
            ]
        )
        positions = -(-(length - 2 * unpadded) // 2)
        self.hidden = dense(64 * positions, 100, use_bias=False, rngs=rngs)
        self.norm = batch_norm(100, rngs=rngs)
        self.head = dense(100, classes, rngs=rngs)

    def embed(self, inputs: Array) -> Array:
        signal = standardised(inputs)
        for unit in self.units:
            signal = pooled_relu(unit(signal), padding="SAME")
        return nnx.relu(self.norm(self.hidden(signal.reshape(len(signal), -1))))


class Udtl(nnx.Module):
    """Zhao et al. 2021: four unpadded convolutions, and dense layers of 256 with dropout."""

    def __init__(self, shape: Shape, classes: int, rngs: nnx.Rngs, bottleneck: bool) -> None:
        sizes = ((*shape, 1)[1], 16, 15), (16, 32, 3), (32, 64, 3), (64, 128, 3)
        self.units = nnx.List([NormedConv(*size, rngs, padding="VALID") for size in sizes])
        widths = (4 * 128, 256, 256) if bottleneck else (4 * 128, 256)
        self.hidden = nnx.List([dense(*pair, rngs=rngs) for pair in pairwise(widths)])
        self.dropout = nnx.Dropout(0.5, rngs=rngs)
        self.head = dense(256, classes, rngs=rngs)

    def embed(self, inputs: Array) -> Array:
        first, second, third, fourth = self.units
        signal = pooled_relu(second(nnx.relu(first(standardised(inputs)))))
        signal = fourth(nnx.relu(third(signal)))
        rows = pooled_relu(signal, signal.shape[1] // 4).reshape(len(signal), -1)
        for layer in self.hidden:
            rows = self.dropout(nnx.relu(layer(rows)))
        return rows


class _BasicBlock(nnx.Module):
    def __init__(self, inputs: int, outputs: int, rngs: nnx.Rngs) -> None:
        stride = outputs // inputs
        self.first = NormedConv(inputs, outputs, 3, rngs, strides=stride, padding=1)
        self.second = NormedConv(outputs, outputs, 3, rngs)
        self.shortcut = NormedConv(inputs, outputs, 1, rngs, strides=2) if stride > 1 else None

    def __call__(self, signal: Array) -> Array:
        change = self.second(nnx.relu(self.first(signal)))
        return nnx.relu(change + (self.shortcut(signal) if self.shortcut else signal))


class ResNet18(nnx.Module):
    """He et al. 2016, with every kernel and stride in one dimension."""

    def __init__(self, shape: Shape, classes: int, rngs: nnx.Rngs) -> None:
        self.stem = NormedConv((*shape, 1)[1], 64, 7, rngs, strides=2, padding=3)
        widths = 64, 64, 64, 128, 128, 256, 256, 512, 512
        self.blocks = nnx.List([_BasicBlock(*pair, rngs) for pair in pairwise(widths)])
        self.head = dense(512, classes, rngs=rngs)

    def embed(self, inputs: Array) -> Array:
        signal = nnx.relu(nnx.max_pool(self.stem(standardised(inputs)), (3,), (2,), [(1, 1)]))
        for block in self.blocks:
            signal = block(signal)
        return signal.mean(axis=1)
