"""The plain objective, and the one that adds a discrepancy between source and target."""

from abc import abstractmethod
from inspect import isroutine, signature
from typing import Any, ClassVar

import jax.numpy as jnp
import optax
from flax import nnx
from jax import Array
from pydantic import NonNegativeFloat

from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.learner import Batch, Loss
from jaxfault.methods.base import Method
from jaxfault.methods.parts import Part
from jaxfault.windows.features import Features


class Objective(Part):
    """Cross-entropy on the source's labels."""

    adapts: ClassVar[bool] = False
    """Whether it reads the target's unlabelled windows."""
    classifies: ClassVar[bool] = True
    """Whether it trains the network's head."""
    sums_over_windows: ClassVar[bool] = True
    """Whether a batch's loss is the sum of its slices' losses."""
    traced: ClassVar[tuple[str, ...]] = ()

    def loss(self, model: Any, batch: Batch) -> Loss:
        return cross_entropy(logits_of(model, embedding_of(model, batch.inputs, batch.mask)), batch)

    def adapt(self, method: Method, fitted: Fitted, target: Features) -> Fitted:
        """The fit after a last step on the target's windows, once training has ended."""
        return fitted

    def review(self, method: Method, fitted: Fitted, training: TrainingSet) -> None:
        """Add notes and flags to a fit that has just been trained."""


class Alignment(Objective):
    """Cross-entropy, and a discrepancy that pulls the target's embedding to the source's."""

    adapts = True
    sums_over_windows = False
    traced = ("penalty",)

    penalty: NonNegativeFloat = 1.0
    """The discrepancy's final weight. It rises from 0, since early features mean little."""

    @abstractmethod
    def discrepancy(self, model: Any, source: Array, target: Array, batch: Batch) -> Array:
        """How far apart two (batch, width) embeddings lie, without the rows that are padding."""

    def loss(self, model: Any, batch: Batch) -> Loss:
        assert batch.target is not None
        both = jnp.concatenate([batch.inputs, batch.target])
        source, target = jnp.split(embedding_of(model, both, jnp.tile(batch.mask, 2)), 2)
        weight = self.penalty * jnp.tanh(5 * batch.progress)
        gap = self.discrepancy(model, source, target, batch)
        fit = cross_entropy(logits_of(model, source), batch)
        return {"cross-entropy": fit, "discrepancy": weight * gap}


def cross_entropy(logits: Array, batch: Batch) -> Array:
    """The mean cross-entropy of (batch, classes) `logits`, under the batch's weights."""
    # One-hot sums, since picking by index has a scatter as its gradient, slow under vmap.
    targets = nnx.one_hot(batch.labels, logits.shape[1])
    losses: Array = optax.softmax_cross_entropy(logits, targets)
    return (losses * batch.weights).sum()


def embedding_of(model: Any, inputs: Array, mask: Array | None = None) -> Array:
    """A network that asks for the `mask` is given it in training."""
    embed = model.embed if _has_two_steps(model) else model
    asks = "mask" in signature(embed).parameters
    embedding: Array = embed(inputs, mask=mask) if asks else embed(inputs)
    return embedding


def logits_of(model: Any, embedding: Array) -> Array:
    logits: Array = model.head(embedding) if _has_two_steps(model) else embedding
    return logits


def _has_two_steps(model: Any) -> bool:
    """A network that can be called may well have a first layer named `embed`, or a last `head`."""
    return isroutine(getattr(model, "embed", None)) or not callable(model)
