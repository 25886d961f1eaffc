"""Objectives that add a weighted term to the cross-entropy, perhaps after a warm-up without it."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from pydantic import Field, NonNegativeFloat

from jaxfault.engine.learner import Batch, Losses
from jaxfault.methods.objectives.base import Objective, cross_entropy, embedding_of, logits_of
from jaxfault.methods.phases import Phase


class Penalised(Objective):
    sums_over_windows = False
    traced = ("penalty",)

    penalty: NonNegativeFloat = 1.0
    """The added term's final weight."""
    warm_up: float = Field(0, ge=0, lt=1)
    """The share of the epochs that train on the cross-entropy alone, before the term is added."""

    def phases(self, method: Any) -> Sequence[Phase]:
        """A warm-up is a phase of its own, so that it computes nothing of the added term."""
        total = method.epochs
        first = min(round(self.warm_up * total), total - 1)

        def stretch(start: int, stop: int, **settings: Any) -> Phase:
            drops = [(share * total - start) / (stop - start) for share in method.rate_drops]
            due = tuple(max(share, 0) for share in drops if share < 1)
            return Phase(settings=settings | {"epochs": stop - start, "rate_drops": due})

        if not first:
            return [Phase(settings={"warm_up": 0})]
        plain = stretch(0, first, objective="cross-entropy", penalty=0)
        return [plain, stretch(first, total, warm_up=0)]

    def since_warm_up(self, batch: Batch) -> Array:
        """Progress from the warm-up's end, also in a method that sets its own phases."""
        return (batch.progress - self.warm_up) / (1 - self.warm_up)


class Adaptation(Penalised):
    """The added terms compare the source's embedding with the target's."""

    adapts = trains_on_target = True

    @abstractmethod
    def terms(self, model: Any, source: Array, target: Array, batch: Batch) -> Losses:
        """From two (batch, width) embeddings, without the rows that are padding."""

    def weight(self, batch: Batch) -> Array:
        """It rises from 0, since early features mean little."""
        return self.penalty * jnp.tanh(5 * jnp.maximum(self.since_warm_up(batch), 0))

    def loss(self, model: Any, batch: Batch) -> Losses:
        assert batch.target is not None
        both = jnp.concatenate([batch.inputs, batch.target])
        source, target = jnp.split(embedding_of(model, both, jnp.tile(batch.mask, 2)), 2)
        terms = self.terms(model, source, target, batch)
        return {"cross-entropy": cross_entropy(logits_of(model, source), batch), **terms}


class Alignment(Adaptation):
    """A discrepancy pulls the target's embedding to the source's."""

    @abstractmethod
    def discrepancy(self, model: Any, source: Array, target: Array, batch: Batch) -> Array:
        """How far apart two (batch, width) embeddings lie, without the rows that are padding."""

    def terms(self, model: Any, source: Array, target: Array, batch: Batch) -> Losses:
        # It is a small difference of large products, which bfloat16 or tf32 would round away.
        with jax.default_matmul_precision("highest"):
            discrepancy = self.discrepancy(model, source, target, batch)
        return {"discrepancy": self.weight(batch) * discrepancy}
