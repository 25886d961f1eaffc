"""Objectives that learn from several source domains, and see nothing of the target."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax import Array
from pydantic import Field, NonNegativeFloat

from jaxfault.common.errors import InputError
from jaxfault.engine.fits import Domains
from jaxfault.engine.learner import Batch, Losses
from jaxfault.methods.objectives.base import Objective, cross_entropy, embedding_of, logits_of
from jaxfault.methods.objectives.penalties import Penalised

MOST_DOMAINS = 64  # a fixed number, so that one compiled step serves every task


class AcrossDomains(Objective):
    sums_over_windows = False

    domain: Literal["condition", "machine", "bearing"] = "condition"
    """What tells the source's domains apart."""

    def check_domains(self, method: str, counts: Domains) -> None:
        count = getattr(counts, self.domain)
        if count < 2:
            raise InputError(
                f"{method} learns from the differences between source domains, and a source here "
                f"has one {self.domain} alone. Use a protocol that pools several, such as "
                "unseen-condition, or set domain to what does vary: condition, machine or bearing."
            )
        if count > MOST_DOMAINS:
            raise InputError(
                f"{method} takes at most {MOST_DOMAINS} source domains, and a source here has "
                f"{count} {self.domain}s. Group them into fewer."
            )

    def domain_weights(self, batch: Batch) -> tuple[Array, Array]:
        """(domains, batch) weights that take a mean within each domain, and which ones are here."""
        members = nnx.one_hot(getattr(batch.domains, self.domain), MOST_DOMAINS, axis=0)
        weights = members * batch.weights[None]
        totals = weights.sum(axis=1, keepdims=True)
        return weights / jnp.where(totals > 0, totals, 1), totals[:, 0] > 0


class _GroupWeights(nnx.Module):
    def __init__(self) -> None:
        self.logarithms = nnx.Variable(jnp.zeros(MOST_DOMAINS))


class GroupDro(AcrossDomains):
    """Sagawa et al. 2020: a domain counts for more, the higher its loss has been."""

    traced = ("group_rate",)

    group_rate: NonNegativeFloat = 0.01
    """Each step multiplies a domain's weight by exp(this × its loss)."""

    def own_module(self, model: Any, inputs: Array, rngs: nnx.Rngs) -> nnx.Module:
        return _GroupWeights()

    def loss(self, model: Any, batch: Batch) -> Array:
        logits = logits_of(model, embedding_of(model, batch.inputs, batch.mask))
        weights, present = self.domain_weights(batch)
        losses = weights @ optax.softmax_cross_entropy(logits, _one_hot(batch, logits))
        # Centred, so that a small domain does not fall behind in the batches that lack it.
        excess = jax.lax.stop_gradient(present * (losses - losses.mean(where=present)))
        logarithms = model.objective.logarithms
        logarithms[...] += self.group_rate * excess
        loss: Array = nnx.softmax(logarithms[...], where=present) @ losses
        return loss


class Irm(AcrossDomains, Penalised):
    """Arjovsky et al. 2019 (IRMv1): no domain should gain from scaling the logits."""

    version = 2

    penalty: NonNegativeFloat = 100.0
    warm_up: float = Field(0.1, ge=0, lt=1)

    def loss(self, model: Any, batch: Batch) -> Losses:
        logits = logits_of(model, embedding_of(model, batch.inputs, batch.mask))
        # The derivative of each window's loss by a factor on its logits, where that factor is 1.
        slopes = ((nnx.softmax(logits) - _one_hot(batch, logits)) * logits).sum(axis=1)
        weights, present = self.domain_weights(batch)
        # The usual unbiased estimate, from products of different windows, needs them independent.
        # Batch norm ties them together, and a network then drives that estimate far below zero.
        squares = (weights @ slopes) ** 2
        weight = self.penalty * (self.since_warm_up(batch) >= 0)
        return {
            "cross-entropy": cross_entropy(logits, batch),
            "invariance": weight * squares.mean(where=present),
        }


def _one_hot(batch: Batch, logits: Array) -> Array:
    return nnx.one_hot(batch.labels, logits.shape[1])
