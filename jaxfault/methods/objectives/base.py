"""The plain objective, and how any objective reads a network."""

from collections.abc import Sequence
from inspect import isroutine, signature
from typing import Any, ClassVar

import jax.numpy as jnp
import optax
from flax import nnx
from jax import Array

from jaxfault.common.errors import InputError
from jaxfault.engine.fits import Domains, Fitted, TrainingSet
from jaxfault.engine.learner import Batch, Loss
from jaxfault.engine.weights import name_of
from jaxfault.methods.base import Method
from jaxfault.methods.parts import Part
from jaxfault.methods.phases import Phase
from jaxfault.windows.features import Features


class Objective(Part):
    """Cross-entropy on the source's labels."""

    adapts: ClassVar[bool] = False
    """Whether it reads the target's unlabelled windows."""
    trains_on_target: ClassVar[bool] = False
    """Whether it does so in its loss, and not only once training has ended."""
    classifies: ClassVar[bool] = True
    """Whether it trains the network's head."""
    sums_over_windows: ClassVar[bool] = True
    """Whether a batch's loss is the sum of its slices' losses."""
    traced: ClassVar[tuple[str, ...]] = ()

    def loss(self, model: Any, batch: Batch) -> Loss:
        return cross_entropy(logits_of(model, embedding_of(model, batch.inputs, batch.mask)), batch)

    def own_module(self, model: Any, inputs: Array, rngs: nnx.Rngs) -> nnx.Module | None:
        """Weights and state of its own, for a new network that takes batches like `inputs`.

        `loss` finds them as `model.objective`. This is also the place to refuse a network.
        """
        return None

    def equipped(self, model: Any, shape: tuple[int, ...], rngs: nnx.Rngs) -> nnx.Module:
        """The new network with that module in it, where the engine trains and saves it."""
        if (module := self.own_module(model, jnp.zeros((2, *shape)), rngs)) is not None:
            if hasattr(model, "objective"):
                raise InputError("The network has an attribute named `objective`. Rename it.")
            model.objective = module
        network: nnx.Module = model
        return network

    def phases(self, method: Method) -> Sequence[Phase]:
        return [Phase()]

    def check_domains(self, method: str, counts: Domains) -> None:
        """Raise `InputError` if it cannot learn from a source with so many of each."""

    def adapt(self, method: Method, fitted: Fitted, target: Features) -> Fitted:
        """The fit after a last step on the target's windows, once training has ended."""
        return fitted

    def review(self, method: Method, fitted: Fitted, training: TrainingSet) -> None:
        """Add notes and flags to a fit that has just been trained."""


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


def layers_of(model: Any, kind: type) -> dict[str, Any]:
    """By their paths, as in the names of weights."""
    layers = nnx.iter_modules(model)
    return {name_of(path): layer for path, layer in layers if isinstance(layer, kind)}


def _has_two_steps(model: Any) -> bool:
    """A network that can be called may well have a first layer named `embed`, or a last `head`."""
    return isroutine(getattr(model, "embed", None)) or not callable(model)
