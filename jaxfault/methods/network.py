"""Methods that train a Flax network on the engine."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import optax
from flax import nnx
from jax import Array
from pydantic import Field, PositiveFloat, PositiveInt

from jaxfault.common.arrays import Floats, Ints
from jaxfault.engine.inference import infer
from jaxfault.engine.learner import Batch, Schedule
from jaxfault.engine.training import Fit, train
from jaxfault.engine.weights import Blueprint, Weights
from jaxfault.methods.base import Fitted, Method, Scores, TrainingSet
from jaxfault.windows.features import Features


class NetworkMethod(Method):
    """By default a classifier: a network with `embed(inputs, mask=None)` and `head(embedding)`.

    `mask` is given in training alone, and is 0 for the rows of a batch that are padding.
    """

    epochs: PositiveInt = 30
    batch_size: int = Field(32, ge=2, le=4096)
    learning_rate: PositiveFloat = 1e-3
    patience: PositiveInt | None = None
    """Stop after this many epochs without a 0.1% fall in the training loss."""

    @abstractmethod
    def network(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module: ...

    def loss(self, model: Any, batch: Batch) -> Array:
        return cross_entropy(model.head(model.embed(batch.inputs, batch.mask)), batch)

    def optimizer(self) -> optax.GradientTransformation:
        return optax.adam(self.learning_rate)

    def schedule(self, shape: tuple[int, ...]) -> Schedule:
        return Schedule(self.epochs, self.batch_size, self.patience)

    def given_weights(self, training: TrainingSet) -> Weights:
        """Weights that come from the data or from pre-training, not from the seed."""
        return {}

    def window_weights(self, training: TrainingSet) -> Floats | None:
        """How much each window counts in the loss; by default, all alike."""
        return None

    def selection_rule(self) -> str:
        if self.patience is None:
            return f"the last of {self.epochs} epochs"
        return (
            f"the last of at most {self.epochs} epochs, ending after {self.patience} without a "
            "0.1% fall in training loss"
        )

    def fit(self, training: TrainingSet) -> Fitted:
        return self.fit_many([training])[0]

    def fit_many(self, trainings: Sequence[TrainingSet]) -> list[Fitted]:
        first = trainings[0].fitted({})
        trained = train(self, self.blueprint(first), self.engine_fits(trainings))
        return [
            Fitted(result.weights, training.classes, first.shape, result.losses, result.windows)
            for result, training in zip(trained, trainings, strict=True)
        ]

    def engine_fits(self, trainings: Sequence[TrainingSet]) -> list[Fit]:
        return [
            Fit(
                t.seed,
                t.features,
                t.labels,
                self.window_weights(t),
                t.target,
                self.given_weights(t),
            )
            for t in trainings
        ]

    def blueprint(self, fitted: Fitted) -> Blueprint:
        return Blueprint(self.as_fitted(), fitted.shape, len(fitted.classes))

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        return infer(self.blueprint(fitted), fitted.weights, _embed, features)

    def classify(self, fitted: Fitted, embedding: Floats) -> Scores:
        return Scores(infer(self.blueprint(fitted), fitted.weights, _head, Features.of(embedding)))


def cross_entropy(logits: Array, batch: Batch) -> Array:
    """The batch's weighted mean, in which padding counts for nothing."""
    # One-hot sums, since picking by index has a scatter as its gradient, slow under vmap.
    targets = nnx.one_hot(batch.labels, logits.shape[1])
    losses: Array = optax.softmax_cross_entropy(logits, targets)
    return (losses * batch.weights).sum()


def class_balancing(labels: Ints) -> Floats:
    """Window weights under which every class counts alike."""
    weights: Floats = 1 / np.bincount(labels)[labels]
    return weights


def _embed(method: Method, model: Any, inputs: Array, key: Array) -> Any:
    return model.embed(inputs)


def _head(method: Method, model: Any, embedding: Array, key: Array) -> Any:
    return model.head(embedding)
