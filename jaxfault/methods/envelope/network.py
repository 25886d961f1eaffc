"""One small network that weighs the evidence for each fault type in the same way."""

import jax
import jax.numpy as jnp
from flax import nnx

_FAULTS = 3
_WIDTH = 32
_RULED_OUT = -30.0


def jitter(features: jax.Array, key: jax.Array) -> jax.Array:
    """Training noise. The zeros of a fault type without an order stay zeros."""
    return jnp.where(features == 0, 0, features + 0.2 * jax.random.normal(key, features.shape))


class FaultNet(nnx.Module):
    """Features (n, 3, candidates, readings) → logits of normal, inner, outer, rolling element.

    A fault type whose readings are all zero has no known order, and is ruled out.
    """

    def __init__(self, readings: int, *, rngs: nnx.Rngs) -> None:
        self.read = nnx.Linear(readings, _WIDTH, rngs=rngs)
        self.fault_bias = nnx.Param(jnp.zeros((1, _FAULTS, 1, _WIDTH)))
        self.refine = nnx.Linear(_WIDTH, _WIDTH, rngs=rngs)
        self.compare = nnx.Linear(3 * _WIDTH, _WIDTH, rngs=rngs)
        self.score = nnx.Linear(_WIDTH, 1, rngs=rngs)

    def __call__(self, features: jax.Array) -> jax.Array:
        hidden = nnx.relu(self.read(features) + self.fault_bias[...])
        evidence = nnx.relu(self.refine(hidden)).mean(axis=2)
        # Each fault is weighed against the two races, not the balls, whose order may be unknown.
        races = jnp.repeat(evidence[:, :2].reshape(len(features), 1, -1), _FAULTS, axis=1)
        scores = self.score(nnx.relu(self.compare(jnp.concatenate([evidence, races], axis=-1))))
        faults = jnp.where(features.any(axis=(2, 3)), scores[..., 0], _RULED_OUT)
        return jnp.pad(faults, ((0, 0), (1, 0)))
