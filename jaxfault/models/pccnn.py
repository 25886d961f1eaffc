"""The probability-confidence CNN of Ma, Cai and Zhao (2021), as in the TPCCNN paper's Table 1."""

from flax import nnx
from jax import Array

from jaxfault.models.layers import BatchNorm, Conv, dense, flatten, max_pool

HIDDEN = 512


class Backbone(nnx.Module):
    """Four unpadded convolutions, each followed by a ReLU and pooling: 2,048 bins to 3,712."""

    def __init__(self, rngs: nnx.Rngs) -> None:
        self.conv1 = Conv(64, 1, 32, rngs, stride=4)
        self.norm2, self.conv2 = BatchNorm(32), Conv(3, 32, 64, rngs)
        self.norm3, self.conv3 = BatchNorm(64), Conv(3, 64, 96, rngs)
        self.norm4, self.conv4 = BatchNorm(96), Conv(3, 96, 128, rngs)

    def __call__(self, spectra: Array, mask: Array | None = None) -> Array:
        signal = nnx.relu(max_pool(self.conv1(spectra.T[:, :, None])))
        signal = nnx.relu(max_pool(self.conv2(self.norm2(signal, mask))))
        signal = nnx.relu(max_pool(self.conv3(self.norm3(signal, mask))))
        return flatten(nnx.relu(max_pool(self.conv4(self.norm4(signal, mask)))))

    @staticmethod
    def width(bins: int) -> int:
        length = ((bins - 64) // 4 + 1) // 2
        for _ in range(3):
            length = (length - 2) // 2
        return 128 * length


class NormedDense(nnx.Module):
    def __init__(self, inputs: int, outputs: int, rngs: nnx.Rngs) -> None:
        self.norm, self.dense = BatchNorm(inputs), dense(inputs, outputs, rngs)

    def __call__(self, inputs: Array, mask: Array | None = None) -> Array:
        return self.dense(self.norm(inputs, mask))


class PccnnNetwork(nnx.Module):
    def __init__(self, bins: int, classes: int, rngs: nnx.Rngs) -> None:
        self.backbone = Backbone(rngs)
        self.hidden = NormedDense(Backbone.width(bins), HIDDEN, rngs)
        self.head = NormedDense(HIDDEN, classes, rngs)

    def stages(self, inputs: Array, first: int, last: int, mask: Array | None = None) -> Array:
        """From stage `first` up to `last`, of the backbone (0), the hidden layer and the head."""
        for number in range(first, last):
            inputs = (self.backbone, self.hidden, self.head)[number](inputs, mask)
            inputs = nnx.relu(inputs) if number == 1 else inputs
        return inputs
