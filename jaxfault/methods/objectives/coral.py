"""Deep CORAL (Sun and Saenko 2016): the distance between two embeddings' covariances."""

from typing import Any

from jax import Array

from jaxfault.engine.learner import Batch
from jaxfault.methods.objectives.penalties import Alignment


class Coral(Alignment):
    def discrepancy(self, model: Any, source: Array, target: Array, batch: Batch) -> Array:
        count = batch.mask.sum()

        def covariance(rows: Array) -> Array:
            centred = (rows - batch.mask[None] @ rows / count) * batch.mask[:, None]
            return centred.T @ centred / (count - 1).clip(1)

        return ((covariance(source) - covariance(target)) ** 2).mean() / 4
