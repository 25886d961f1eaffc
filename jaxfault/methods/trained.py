"""Methods that train a Flax network on the engine."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self

import jax
import optax
from flax import nnx
from jax import Array
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.common.stopwatch import stage
from jaxfault.engine.fits import Domains, Fitted, TrainingSet
from jaxfault.engine.inference import infer
from jaxfault.engine.learner import Batch, Loss, Schedule
from jaxfault.engine.lockstep import in_lockstep
from jaxfault.engine.weights import Blueprint
from jaxfault.methods.base import Method, Scores
from jaxfault.methods.objectives.base import cross_entropy, embedding_of, logits_of
from jaxfault.methods.phases import Phase, train_in_phases
from jaxfault.windows.features import Features


class TrainedMethod(Method):
    """What a user's `NetworkMethod` and the built-in networks have in common."""

    traced: ClassVar[tuple[str, ...]] = ("learning_rate",)
    """Numbers that only `loss` and `optimizer` read. A sweep over them compiles once."""

    objective: str = "cross-entropy"
    epochs: PositiveInt = 30
    batch_size: int = Field(32, ge=2, le=4096)
    learning_rate: PositiveFloat = 1e-3
    rate_drops: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = ()
    """The shares of the epochs after which the learning rate falls to a tenth."""
    weight_decay: NonNegativeFloat = 0.0
    """So much of each weight is added to its gradient, as in PyTorch's Adam."""
    patience: PositiveInt | None = None
    """Stop after this many epochs without a 0.1% fall in the loss."""
    stop_on: Literal["training", "validation"] = "training"
    """Whose loss that is. With validation, the weights of the best epoch are kept."""

    @abstractmethod
    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module: ...

    def augment(self, inputs: Array, key: Array) -> Array:
        """A batch's `inputs`, changed at random for one training step. `key` is new each time."""
        return inputs

    def loss(self, model: Any, batch: Batch) -> Loss:
        """What a step lowers, given an augmented batch: a number, or its terms by name."""
        loss: Loss = self.part("objective").loss(model, batch)
        return loss

    def optimizer(self) -> optax.GradientTransformation:
        return self.with_weight_decay(optax.adam(self.learning_rate))

    def phases(self) -> Sequence[Phase]:
        """The stretches of training, each of which goes on from the last one's weights."""
        phases: Sequence[Phase] = self.part("objective").phases(self)
        return phases

    def prepared(self, training: TrainingSet) -> TrainingSet:
        """What a phase trains on: the place to set `window_weights`, `given` or other features."""
        return training

    def adapt(self, fitted: Fitted, target: Features) -> Fitted:
        """A last step after training, on the target's unlabelled windows, if it sees them."""
        adapted: Fitted = self.part("objective").adapt(self, fitted, target)
        return adapted

    # The rest is how those meet the engine.

    def equipped(self, model: nnx.Module, shape: tuple[int, ...], rngs: nnx.Rngs) -> nnx.Module:
        """A new network, with any weights that its objective owns."""
        return self.part("objective").equipped(model, shape, rngs)  # type: ignore[no-any-return]

    def check_domains(self, counts: Domains) -> None:
        self.part("objective").check_domains(self.name, counts)

    def trains_on_target(self) -> bool:
        return self.adapts or self.part("objective").trains_on_target

    def with_weight_decay(self, optimizer: Any) -> optax.GradientTransformation:
        if not self.weight_decay:
            return optimizer
        return optax.chain(optax.add_decayed_weights(self.weight_decay), optimizer)

    def validation_loss(self, model: Any, batch: Batch) -> Loss:
        """The plain cross-entropy, so that no penalty decides when a classifier stops."""
        # A loss of the method's own may never train a head that decides nothing.
        idle_head = self.decision != "own" and type(self).loss is not TrainedMethod.loss
        if not self.part("objective").classifies or (idle_head and not self.trains_on_target()):
            return self.loss(model, batch)
        return cross_entropy(logits_of(model, embedding_of(model, batch.inputs)), batch)

    def needs_validation(self) -> bool:
        return self.stop_on == "validation"

    def step_loss(self, model: Any, batch: Batch) -> Loss:
        inputs, target = self.augment(batch.inputs, batch.key), batch.target
        if target is not None:
            target = self.augment(target, jax.random.fold_in(batch.key, 1))
        return self.loss(model, batch._replace(inputs=inputs, target=target))

    def schedule(self, shape: tuple[int, ...]) -> Schedule:
        return Schedule(
            self.epochs, self.batch_size, self.patience, self.needs_validation(), self.rate_drops
        )

    def blueprint(self, shape: tuple[int, ...], classes: Sequence[str]) -> Blueprint:
        return Blueprint(self.as_compiled(), shape, len(classes))

    def fit(self, training: TrainingSet) -> Fitted:
        return self.fit_many([(self, training)])[0]

    @classmethod
    def fit_many(cls, fits: Sequence[tuple[Self, TrainingSet]]) -> list[Fitted]:
        if fits[0][0].needs_validation() and any(each.validation is None for _, each in fits):
            raise InputError(
                f"{cls.name} is set to stop on a validation split, and there is none here. Set "
                "stop_on to training."
            )
        calls = [
            partial(method._after_training, fitted, training)
            for (method, training), fitted in zip(fits, train_in_phases(fits), strict=True)
        ]
        return in_lockstep(calls, max(len(training.features) for _, training in fits))

    def _after_training(self, fitted: Fitted, training: TrainingSet) -> Fitted:
        with stage("training"):
            self.part("objective").review(self, fitted, training)
            return fitted if training.target is None else self.adapt(fitted, training.target)

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        return self._infer(fitted, _embed, features)

    def trained_network(self, fitted: Fitted) -> Any:
        blueprint = self.blueprint(fitted.shape, fitted.classes)
        return blueprint.for_inference(
            jax.device_put({n: fitted.weights[n] for n in blueprint.names()})
        )

    def embed_as_trained(self, fitted: Fitted, training: TrainingSet) -> Floats:
        return self._infer(fitted, _embed_augmented, training.features, training.seed)

    def classify(self, fitted: Fitted, embedding: Floats) -> Scores:
        return Scores(self._infer(fitted, _head, Features.of(embedding)))

    def sees_target(self) -> bool:
        return self.adapts or self.part("objective").adapts

    def traced_settings(self) -> dict[str, float]:
        return {key: getattr(self, key) for key in (*self.traced, *self.part("objective").traced)}

    def selection_rule(self) -> str:
        if self.needs_validation():
            return f"the epoch with the least validation loss, of at most {self.epochs}"
        if self.patience is None:
            return f"the last of {self.epochs} epochs"
        return (
            f"the last of at most {self.epochs} epochs, ending after {self.patience} without a "
            "0.1% fall in training loss"
        )

    def _infer(self, fitted: Fitted, forward: Any, features: Features, seed: int = 0) -> Floats:
        blueprint = self.blueprint(fitted.shape, fitted.classes)
        return infer(blueprint, fitted.weights, forward, features, seed)

    @model_validator(mode="after")
    def _has_a_trained_decision(self) -> Self:
        if self.decision == "own" and not self.part("objective").classifies:
            raise ValueError(
                f"{self.objective} trains no classifier, so set decision to knn or svm"
            )
        return self


class NetworkMethod(TrainedMethod):
    """A method of your own that trains a Flax NNX network. Give it a `name` and a `network`."""

    @abstractmethod
    def network(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        """A new network for windows of this `shape` and so many `classes`, drawn from `rngs`.

        It has `embed(inputs)`, which gives (batch, width), and `head(embedding)`, which gives
        the logits. A network with `__call__` alone gives logits, which serve as its embedding.
        """

    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module:
        return self.equipped(self.network(shape, classes, rngs), shape, rngs)


def _embed(method: TrainedMethod, model: Any, inputs: Array, key: Array) -> Array:
    return embedding_of(model, inputs)


def _embed_augmented(method: TrainedMethod, model: Any, inputs: Array, key: Array) -> Array:
    return embedding_of(model, method.augment(inputs, key))


def _head(method: TrainedMethod, model: Any, embedding: Array, key: Array) -> Array:
    return logits_of(model, embedding)
