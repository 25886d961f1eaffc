"""Stock Flax layers with PyTorch's defaults, under which the field's networks were published."""

from functools import partial
from typing import Any

from flax import nnx
from jax import Array

_PYTORCH_KERNEL = nnx.initializers.variance_scaling(1 / 3, "fan_in", "uniform")

dense = partial(nnx.Linear, kernel_init=_PYTORCH_KERNEL)
batch_norm = partial(nnx.BatchNorm, momentum=0.9)  # Flax's 0.99 would lag behind a short training


class NormedConv(nnx.Module):
    """A convolution with batch norm, which would take any bias out again."""

    def __init__(
        self, inputs: int, outputs: int, taps: int, rngs: nnx.Rngs, **options: Any
    ) -> None:
        self.conv = nnx.Conv(
            inputs, outputs, taps, use_bias=False, kernel_init=_PYTORCH_KERNEL, rngs=rngs, **options
        )
        self.norm = batch_norm(outputs, rngs=rngs)

    def __call__(self, signal: Array) -> Array:
        normed: Array = self.norm(self.conv(signal))
        return normed


def pooled_relu(signal: Array, size: int = 2, padding: str = "VALID") -> Array:
    """A ReLU and max-pooling. Pooling first gives the same values for less work."""
    return nnx.relu(nnx.max_pool(signal, (size,), (size,), padding))
