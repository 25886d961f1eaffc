"""How far apart two batches of features lie. Rows where `mask` is 0 are padding."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxfault.engine.learner import Batch
from jaxfault.methods.objectives.base import logits_of
from jaxfault.methods.objectives.penalties import Alignment

_BANDWIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)  # times the mean squared distance
_CLASS_BANDWIDTH = 1.68  # of the kernel on class probabilities, as in the authors' code
_MOMENTS = 5


class Mmd(Alignment):
    def discrepancy(self, model: Any, source: Array, target: Array, batch: Batch) -> Array:
        return marginal_mmd(source, target, batch.mask)


class ConditionalMmd(Alignment):
    """Class by class, with the network's own guesses as the target's labels."""

    def discrepancy(self, model: Any, source: Array, target: Array, batch: Batch) -> Array:
        logits = logits_of(model, target)
        labels, guesses = (
            jax.nn.one_hot(indices, logits.shape[1]) for indices in (batch.labels, logits.argmax(1))
        )
        return conditional_mmd(source, target, labels, guesses, batch.mask)


class Jmmd(Alignment):
    """Long et al. 2017: the kernel on embeddings, times one on the class probabilities."""

    def discrepancy(self, model: Any, source: Array, target: Array, batch: Batch) -> Array:
        both, mask = jnp.concatenate([source, target]), jnp.tile(batch.mask, 2)
        probabilities = jax.nn.softmax(logits_of(model, both))
        of_classes = jnp.exp(-_squared_distances(probabilities) / _CLASS_BANDWIDTH)
        signed = jnp.concatenate([batch.mask, -batch.mask]) / batch.mask.sum()
        return signed @ (_gaussian_kernel(both, mask) * of_classes) @ signed


class Cmd(Alignment):
    def discrepancy(self, model: Any, source: Array, target: Array, batch: Batch) -> Array:
        # Features that follow a ReLU are put in [0, 1) by tanh.
        return central_moment_discrepancy(jnp.tanh(source), jnp.tanh(target), batch.mask)


def marginal_mmd(source: Array, target: Array, mask: Array) -> Array:
    """The squared maximum mean discrepancy under a sum of Gaussian kernels."""
    everything = jnp.ones((len(source), 1))
    return conditional_mmd(source, target, everything, everything, mask)


def conditional_mmd(
    source: Array, target: Array, source_classes: Array, target_classes: Array, mask: Array
) -> Array:
    """The mean of that discrepancy over the classes on both sides, given as one-hot rows."""
    sides = [classes * mask[:, None] for classes in (source_classes, target_classes)]
    counts = [side.sum(axis=0, keepdims=True) for side in sides]
    present = (counts[0] > 0) & (counts[1] > 0)
    means = [side / jnp.maximum(count, 1) for side, count in zip(sides, counts, strict=True)]
    signed = jnp.concatenate([means[0], -means[1]]) * present
    kernel = _gaussian_kernel(jnp.concatenate([source, target]), jnp.concatenate([mask, mask]))
    return (signed * (kernel @ signed)).sum() / jnp.maximum(present.sum(), 1)


def central_moment_discrepancy(source: Array, target: Array, mask: Array) -> Array:
    """The distances between the means and between four central moments (Zellinger et al. 2017).

    The features must lie in a range of width 1, or the higher moments swamp the lower.
    """
    weights = mask / mask.sum()

    def moments(features: Array) -> Array:
        mean = weights @ features
        centred = features - mean[None]
        return jnp.stack([mean, *(weights @ centred**order for order in range(2, _MOMENTS + 1))])

    gaps = ((moments(source) - moments(target)) ** 2).sum(axis=1)
    return jnp.sqrt(gaps + 1e-12).sum()  # the root has no slope at 0


def _squared_distances(points: Array) -> Array:
    norms = (points**2).sum(axis=1)
    return jnp.maximum(norms[:, None] + norms[None] - 2 * points @ points.T, 0)


def _gaussian_kernel(points: Array, mask: Array) -> Array:
    squared, count = _squared_distances(points), mask.sum()
    typical = jax.lax.stop_gradient(mask @ squared @ mask / (count * (count - 1))) + 1e-12
    return jnp.sum(jnp.stack([jnp.exp(-squared / (typical * width)) for width in _BANDWIDTHS]), 0)
