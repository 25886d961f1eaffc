"""The four methods that also see the target's windows, and pull its features to the source's."""

from typing import Any

import jax.numpy as jnp
from flax import nnx
from jax import Array
from pydantic import NonNegativeFloat

from jaxfault.engine.learner import Batch
from jaxfault.methods.cnn import Cnn
from jaxfault.methods.discrepancies import (
    central_moment_discrepancy,
    conditional_mmd,
    marginal_mmd,
)
from jaxfault.methods.network import cross_entropy
from jaxfault.nn.cnn import SpectrumCnn


class CnnMmd(Cnn):
    name = "cnn-mmd"
    adapts = True

    penalty: NonNegativeFloat = 1.0
    """The discrepancy's final weight. It rises from 0, since early features mean little."""

    def discrepancy(self, model: Any, source: Array, target: Array, batch: Batch) -> Array:
        return marginal_mmd(source, target, batch.mask)

    def loss(self, model: Any, batch: Batch) -> Array:
        assert batch.target is not None
        both = model.embed(jnp.concatenate([batch.inputs, batch.target]), jnp.tile(batch.mask, 2))
        source, target = jnp.split(both, 2)
        weight = self.penalty * jnp.tanh(5 * batch.progress)
        gap = self.discrepancy(model, source, target, batch)
        return cross_entropy(model.head(source), batch) + weight * gap


class Cmd(CnnMmd):
    name = "cmd"

    def discrepancy(self, model: Any, source: Array, target: Array, batch: Batch) -> Array:
        # The features follow a ReLU, so tanh puts them in [0, 1).
        return central_moment_discrepancy(jnp.tanh(source), jnp.tanh(target), batch.mask)


class Mddan(CnnMmd):
    name = "mddan"

    def network(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        return SpectrumCnn(shape[0], classes, rngs, multi_scale=True)


class Mdian(Mddan):
    name = "mdian"

    def discrepancy(self, model: Any, source: Array, target: Array, batch: Batch) -> Array:
        logits = model.head(target)
        labels, guesses = (
            nnx.one_hot(indices, logits.shape[1]) for indices in (batch.labels, logits.argmax(1))
        )
        return conditional_mmd(source, target, labels, guesses, batch.mask)
