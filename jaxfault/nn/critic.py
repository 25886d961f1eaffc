"""The network that tells source from target, for the adversarial objectives."""

import jax
import jax.numpy as jnp
from flax import nnx
from jax import Array

from jaxfault.nn.layers import dense


class Critic(nnx.Module):
    """Two hidden layers, each with a ReLU and dropout of one half."""

    def __init__(self, inputs: int, width: int, rngs: nnx.Rngs) -> None:
        self.first, self.second = dense(inputs, width, rngs=rngs), dense(width, width, rngs=rngs)
        self.last = dense(width, 1, rngs=rngs)

    def __call__(self, rows: Array, key: Array) -> Array:
        """For each row, the logit of its being from the source."""
        kept = coin_tosses(key, (2, len(rows), self.first.out_features))
        for layer, keep in zip((self.first, self.second), kept, strict=True):
            rows = jnp.where(keep, 2 * nnx.relu(layer(rows)), 0)
        logits: Array = self.last(rows)[:, 0]
        return logits


def coin_tosses(key: Array, shape: tuple[int, ...]) -> Array:
    """Fair ones, 32 from each random number, where `nnx.Dropout` would draw a number for each."""
    words = jax.random.bits(key, (*shape[:-1], -(-shape[-1] // 32), 1))
    bits = words >> jax.lax.broadcasted_iota(jnp.uint32, (*words.shape[:-1], 32), len(shape)) & 1
    return bits.reshape(*shape[:-1], -1)[..., : shape[-1]] > 0
