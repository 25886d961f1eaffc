"""Objectives in which the network learns to fool a critic that tells source from target."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax import Array
from pydantic import Field

from jaxfault.engine.learner import Batch, Losses
from jaxfault.methods.objectives.base import embedding_of, logits_of
from jaxfault.methods.objectives.penalties import Adaptation
from jaxfault.nn.critic import Critic

_CRITIC_STREAM = 2  # 1 augments the target


class Dann(Adaptation):
    """Ganin et al. 2016. The critic reads the embedding."""

    critic_width: int | None = Field(None, ge=1, le=4096)
    """Of its hidden layers. By default four times the embedding's, from 64 up to 1,024."""

    def own_module(self, model: Any, inputs: Array, rngs: nnx.Rngs) -> nnx.Module:
        def trial() -> tuple[Array, Array]:
            copy = nnx.clone(model)
            embedding = embedding_of(copy, inputs)
            return embedding, self.evidence(copy, embedding)[0]

        embedding, evidence = jax.eval_shape(trial)
        width = self.critic_width or min(max(4 * embedding.shape[1], 64), 1024)
        return Critic(evidence.shape[1], width, rngs)

    def evidence(self, model: Any, embedding: Array) -> tuple[Array, Array]:
        """What the critic is shown of each window, and how much that window counts."""
        return embedding, jnp.ones(len(embedding))

    def terms(self, model: Any, source: Array, target: Array, batch: Batch) -> Losses:
        both = reversed_gradient(jnp.concatenate([source, target]), self.weight(batch))
        evidence, weights = self.evidence(model, both)
        logits = model.objective(evidence, jax.random.fold_in(batch.key, _CRITIC_STREAM))
        losses = optax.sigmoid_binary_cross_entropy(logits, jnp.arange(len(both)) < len(source))
        weights = weights.reshape(2, -1) * batch.mask[None]
        by_side = (weights * losses.reshape(2, -1)).sum(axis=1) / weights.sum(axis=1)
        return {"critic": by_side.mean()}


class Cdan(Dann):
    """Long et al. 2018, with entropy conditioning (CDAN+E).

    The critic reads the outer product of the class probabilities and the embedding, and a window
    counts up to twice as much if the network is sure of its class.
    """

    def evidence(self, model: Any, embedding: Array) -> tuple[Array, Array]:
        logarithms = jax.lax.stop_gradient(nnx.log_softmax(logits_of(model, embedding)))
        probabilities = jnp.exp(logarithms)
        entropy = -(probabilities * logarithms).sum(axis=1)
        product = probabilities[:, :, None] * embedding[:, None]
        return product.reshape(len(embedding), -1), 1 + jnp.exp(-entropy)


def reversed_gradient(values: Array, weight: Array) -> Array:
    """The same values, through which a gradient comes back multiplied by `-weight`."""
    constant: Array = jax.lax.stop_gradient(values)
    return constant - weight * (values - constant)
