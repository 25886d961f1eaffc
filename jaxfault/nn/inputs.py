"""What a network does to its inputs before its first layer."""

import jax.numpy as jnp
from flax import nnx
from jax import Array


class MinMax(nnx.Module):
    """Scaling by limits that are fitted to the source before training, and never trained."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.low, self.span = nnx.Variable(jnp.zeros(shape)), nnx.Variable(jnp.ones(shape))

    def __call__(self, inputs: Array) -> Array:
        return (inputs - self.low[...][None]) / self.span[...][None]


def end_to_end(inputs: Array) -> Array:
    """For a network with one input channel: (batch, bins, channels) to (batch, channels × bins)."""
    return inputs if inputs.ndim == 2 else inputs.swapaxes(1, 2).reshape(len(inputs), -1)


def standardised(inputs: Array) -> Array:
    """(batch, length, channels), each channel of each window with mean 0 and variance 1."""
    signal = jnp.atleast_3d(inputs)
    centred = signal - signal.mean(axis=1, keepdims=True)
    variance = (centred * centred).mean(axis=1, keepdims=True)
    return centred / jnp.sqrt(jnp.where(variance > 0, variance, 1))
