"""What the engine asks of whatever it trains."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxfault.common.errors import InputError
from jaxfault.engine.fits import Domains
from jaxfault.engine.weights import Architect

Loss = Array | Mapping[str, Array]
"""One number, or several by name, whose sum is the loss."""
Losses = dict[str, Array]
TOTAL, VALIDATION = "loss", "validation"
"""The names of the whole loss in training, and of that on the validation windows."""


def named_terms(loss: Loss) -> Losses:
    """The terms of a loss, with their sum as `TOTAL`."""
    if not isinstance(loss, Mapping):
        return {TOTAL: jnp.asarray(loss, jnp.float32)}
    if taken := loss.keys() & {TOTAL, VALIDATION}:
        raise InputError(f'A term of a loss cannot be named "{min(taken)}". Rename it.')
    terms = {name: jnp.asarray(term, jnp.float32) for name, term in loss.items()}
    return terms | {TOTAL: sum(terms.values(), jnp.zeros(()))}


class Batch(NamedTuple):
    """What a loss is given. Rows where `mask` is 0 are padding, and must teach nothing."""

    inputs: Array  # (batch, ...)
    labels: Array  # (batch,)
    mask: Array  # (batch,)
    weights: Array  # (batch,): the mask times each window's weight, summing to 1
    target: Array | None  # (batch, ...): unlabelled windows, for a method that adapts
    domains: Domains  # (batch,) each
    progress: Array  # from 0 at the first step to 1 at the last
    key: Array

    def slice(self, first: Array, size: int) -> "Batch":
        """Some of the windows, with the weights that they have in the whole."""
        *columns, progress, key = self
        parts = jax.tree.map(lambda rows: jax.lax.dynamic_slice_in_dim(rows, first, size), columns)
        return Batch._make([*parts, progress, jax.random.fold_in(key, first)])


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int = 32
    patience: int | None = None
    """Stop after this many epochs without a 0.1% fall in the loss."""
    validates: bool = False
    """Whether that is the validation windows' loss. The best epoch's weights are then kept."""
    rate_drops: tuple[float, ...] = ()
    """The shares of the epochs after which the optimiser's steps shrink to a tenth."""
    frozen: tuple[str, ...] = ()
    """Layers, by their paths, that keep their weights and stay in evaluation mode."""
    slice_size: int | None = None
    """On a CPU, add up the gradient over slices this small, which fit the cache. Only for a loss
    that is a weighted sum over windows: batch norm and discrepancies need the whole batch."""


class Learner(Architect, Protocol):
    def step_loss(self, model: Any, batch: Batch) -> Loss: ...
    def validation_loss(self, model: Any, batch: Batch) -> Loss: ...
    def optimizer(self) -> optax.GradientTransformation: ...
    def changed(self, **settings: Any) -> Self: ...
    def traced_settings(self) -> dict[str, float]:
        """Those that a compiled step takes as inputs, so that a sweep over them shares it."""
