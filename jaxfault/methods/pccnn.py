"""PCCNN (Ma, Cai and Zhao 2021), and TPCCNN: the same network started from a pre-trained one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import jax
import numpy as np
import optax
from flax import nnx
from jax import Array
from pydantic import Field, NonNegativeFloat, PositiveFloat

from jaxfault.common.arrays import Floats
from jaxfault.common.stopwatch import stage
from jaxfault.engine.inference import infer
from jaxfault.engine.learner import Batch, Schedule
from jaxfault.engine.training import Fit
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Fitted, Method, Rejector, TrainingSet
from jaxfault.methods.network import NetworkMethod, class_balancing, cross_entropy
from jaxfault.nn.tuned.layers import fan_in_uniform, glorot
from jaxfault.nn.tuned.pccnn import PccnnNetwork, noisy, unit_range
from jaxfault.windows.features import Features
from jaxfault.windows.views import Spectrum, View

Transfer = Literal["scratch", "head", "dense", "finetune", "grow"]

_MOST_CACHED_WINDOWS = 2**18  # 4 GB of the backbone's outputs, for one stack of fits
_STAGES = ("backbone", "hidden", "head")
# How many stages each setting takes from the pre-trained network, and how many of them it freezes.
_TAKEN = {"scratch": 0, "head": 2, "dense": 1, "finetune": 3, "grow": 1}
_FROZEN = {"scratch": 0, "head": 2, "dense": 1, "finetune": 1, "grow": 0}


class Pccnn(NetworkMethod):
    name = "pccnn"
    developed_on = ("CWRU",)
    revolutions = None

    window: int = Field(4096, ge=512, le=2**16, multiple_of=8)
    rejector: Rejector = "confidence"
    learning_rate: PositiveFloat = 1e-4
    noise: NonNegativeFloat = 0.1
    """Training spectra are multiplied by fresh N(1, noise) draws."""
    transfer: Transfer = "scratch"
    draws: int = Field(2, ge=0, le=32)
    """Frozen layers run once for each of this many noise draws; with 0, in every step."""

    def view(self) -> View:
        return Spectrum(self.window, self.hop or self.window // 4)

    def network(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> PccnnNetwork:
        return PccnnNetwork(shape[0], classes, rngs, fan_in_uniform)  # as the authors' does

    def optimizer(self) -> optax.GradientTransformation:
        # PyTorch's RMSprop, which the authors used, adds epsilon outside the root; optax's, inside.
        return optax.rmsprop(self.learning_rate, decay=0.9, eps=1e-8, eps_in_sqrt=False)

    def schedule(self, shape: tuple[int, ...]) -> Schedule:
        return replace(super().schedule(shape), frozen=_STAGES[: self._frozen])

    def loss(self, model: Any, batch: Batch) -> Array:
        if self._cached:  # the inputs are the frozen layers' outputs, (batch, draws, width)
            draw = jax.random.randint(batch.key, batch.labels.shape, 0, self.draws)
            inputs = batch.inputs[np.arange(len(draw)), draw]
        else:
            inputs = self._through_frozen(model, batch.inputs, batch.key)
        return cross_entropy(model.stages(inputs, self._frozen, 3, batch.mask), batch)

    def pretraining(self) -> Method | None:
        if self.transfer == "scratch":
            return None
        return self.with_defaults("transfer", "draws")

    def given_weights(self, training: TrainingSet) -> Weights:
        earlier = training.pretrained.weights if training.pretrained else {}
        taken = _STAGES[: _TAKEN[self.transfer]]
        return {name: array for name, array in earlier.items() if name.startswith(taken)}

    def window_weights(self, training: TrainingSet) -> Floats | None:
        return class_balancing(training.labels) if self.transfer == "grow" else None

    def fit_many(self, trainings: Sequence[TrainingSet]) -> list[Fitted]:
        cached_windows = self._cached * self.draws * sum(len(t.features) for t in trainings)
        if cached_windows > _MOST_CACHED_WINDOWS and (half := len(trainings) // 2):
            return self.fit_many(trainings[:half]) + self.fit_many(trainings[half:])
        if self.transfer != "finetune":
            return super().fit_many(trainings)
        # A random head's large errors would wreck the hidden layer, so the head comes first.
        heads = self.model_copy(update={"transfer": "head"}).fit_many(trainings)
        gently = self.model_copy(update={"learning_rate": self.learning_rate / 10})
        resumed = [replace(t, pretrained=head) for t, head in zip(trainings, heads, strict=True)]
        fits = NetworkMethod.fit_many(gently, resumed)
        for fitted, head in zip(fits, heads, strict=True):
            fitted.losses[:0] = head.losses
            fitted.train_windows += head.train_windows
        return fits

    def engine_fits(self, trainings: Sequence[TrainingSet]) -> list[Fit]:
        fits = super().engine_fits(trainings)
        if not self._cached:
            return fits
        blueprint = self.blueprint(trainings[0].fitted({}))
        with stage("frozen layers", self.draws * sum(len(fit.features) for fit in fits)):
            outputs = [
                infer(blueprint, fit.given, Pccnn._through_frozen, repeated, fit.seed)
                for fit in fits
                for repeated in [fit.features[np.arange(len(fit.features)).repeat(self.draws)]]
            ]
        tables = Features.sharing_a_table([o.reshape(-1, self.draws, o.shape[1]) for o in outputs])
        return [replace(fit, features=cached) for fit, cached in zip(fits, tables, strict=True)]

    def embed_as_trained(self, fitted: Fitted, training: TrainingSet) -> Floats:
        blueprint = self.blueprint(fitted)
        return infer(blueprint, fitted.weights, _embed_noisy, training.features, training.seed)

    def novelty_space(self, embedding: Floats) -> Floats:
        """Directions alone: an unknown fault excites little, and would lie near every class."""
        lengths = np.linalg.norm(embedding, axis=1, keepdims=True)
        directions: Floats = embedding / np.maximum(lengths, np.finfo(np.float32).tiny)
        return directions

    @property
    def _frozen(self) -> int:
        return _FROZEN[self.transfer]

    @property
    def _cached(self) -> bool:
        return self._frozen > 0 and self.draws > 0

    def _through_frozen(self, model: Any, spectra: Array, key: Array) -> Any:
        return model.stages(unit_range(noisy(spectra, self.noise, key)), 0, self._frozen)


class PccnnConformal(Pccnn):
    """Unknown means far from the training windows, at a false-unknown rate that the user sets."""

    name = "pccnn-conformal"

    rejector: Rejector = "conformal"

    def network(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> PccnnNetwork:
        # Larger random weights keep more of what the known classes have no use for, and that is
        # where an unknown one differs.
        return PccnnNetwork(shape[0], classes, rngs, glorot)


def _embed_noisy(method: Pccnn, model: Any, spectra: Array, key: Array) -> Any:
    return model.embed(noisy(spectra, method.noise, key))
