"""PCCNN (Ma et al. 2021), and TPCCNN: the same network started from a pre-trained one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import jax
import numpy as np
import optax
from jax import Array
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from jaxfault.common.arrays import padded_size
from jaxfault.common.stopwatch import stage
from jaxfault.engine.fits import TrainingSet
from jaxfault.engine.inference import infer
from jaxfault.engine.learner import Batch, Loss
from jaxfault.engine.weights import is_under
from jaxfault.methods.base import Method
from jaxfault.methods.networks import Preset
from jaxfault.methods.phases import Phase
from jaxfault.windows.features import Features
from jaxfault.windows.views import View

_STAGES = ("backbone", "hidden", "head")
# How many stages each setting takes from the pre-trained network, and how many of them it freezes.
_TAKEN = {"scratch": 0, "head": 2, "dense": 1, "finetune": 2, "grow": 1}
_FROZEN = {"scratch": 0, "head": 2, "dense": 1, "finetune": 1, "grow": 0}


class Pccnn(Preset):
    name = "pccnn"
    developed_on: ClassVar[tuple[str, ...]] = ("CWRU",)

    window: int = Field(4096, ge=512, le=2**16)
    network: str = "pccnn"
    rejector: str = "log-confidence"
    distance_between: Literal["points", "directions"] = "directions"
    """An unknown fault excites the network little, and as a point would lie near every class."""
    learning_rate: PositiveFloat = 1e-4
    noise: NonNegativeFloat = 0.1
    """Training spectra are multiplied by fresh N(1, noise) draws."""
    transfer: Literal["scratch", "head", "dense", "finetune", "grow"] = "scratch"
    draws: int = Field(2, ge=0, le=32)
    """Frozen layers run once for each of this many noise draws; with 0, in every step."""

    def view(self) -> View:
        return Preset.view(self.changed(hop=self.hop or self.window // 4))

    def augment(self, inputs: Array, key: Array) -> Array:
        return inputs * (1 + self.noise * jax.random.normal(key, inputs.shape))

    def optimizer(self) -> optax.GradientTransformation:
        # PyTorch's RMSprop, which the authors used, adds epsilon outside the root; optax's, inside.
        rmsprop = optax.rmsprop(self.learning_rate, decay=0.9, eps=1e-8, eps_in_sqrt=False)
        return self.with_weight_decay(rmsprop)

    def phases(self) -> Sequence[Phase]:
        frozen = _STAGES[: _FROZEN[self.transfer]]
        if self.transfer != "finetune":
            return [Phase(frozen)]
        # A random head's large errors would wreck the hidden layer, so the head comes first.
        gently = {"learning_rate": self.learning_rate / 10}
        return [Phase(_STAGES[:2], {"transfer": "head"}), Phase(frozen, gently)]

    def pretraining(self) -> Method | None:
        if self.transfer == "scratch":
            return None
        earlier = self.changed(transfer="scratch", draws=2)
        # Pre-training serves many tasks, and so has no target to adapt to.
        return earlier.changed(objective="cross-entropy") if self.sees_target() else earlier

    def starting_from(self, earlier: Method, way: str) -> Self | None:
        if not (isinstance(earlier, Pccnn) and earlier.network == "pccnn"):
            return None
        inherited = {"transfer": way, "window": earlier.window, "inputs": earlier.inputs}
        return self.checked(self.settings() | inherited, self.name)

    def prepared(self, training: TrainingSet) -> TrainingSet:
        earlier = training.pretrained.weights if training.pretrained else {}
        taken = _STAGES[: _TAKEN[self.transfer]]
        given = {name: array for name, array in earlier.items() if is_under(name, taken)}
        training = super().prepared(replace(training, given=given | training.given))
        if self.transfer == "grow":  # every class counts alike
            return replace(
                training, window_weights=1 / np.bincount(training.labels)[training.labels]
            )
        return (
            replace(training, features=self._frozen_outputs(training)) if self._cached else training
        )

    def step_loss(self, model: Any, batch: Batch) -> Loss:
        if not self._cached:
            return super().step_loss(model, batch)
        draw = jax.random.randint(batch.key, batch.labels.shape, 0, self.draws)
        inputs = batch.inputs[np.arange(len(draw)), draw]
        return self.loss(_LaterStages(model, _FROZEN[self.transfer]), batch._replace(inputs=inputs))

    @property
    def _cached(self) -> bool:
        return _FROZEN[self.transfer] > 0 and self.draws > 0 and not self.sees_target()

    def _frozen_outputs(self, training: TrainingSet) -> Features:
        """(windows, draws, width)."""
        features = training.features
        blueprint = self.blueprint(features.shape[1:], training.classes)
        repeated = features[np.arange(len(features)).repeat(self.draws)]
        rows = padded_size(len(features))  # a size that is seldom new to the compiler
        with stage("frozen layers", len(repeated)):
            given, seed = training.given, training.seed
            outputs = infer(blueprint, given, _through_frozen, repeated, seed, rows * self.draws)
        return Features(outputs.reshape(rows, self.draws, -1), np.arange(len(features)))

    @model_validator(mode="after")
    def _transfers_its_own_network(self) -> Self:
        if self.transfer != "scratch" and self.network != "pccnn":
            raise ValueError("only the network pccnn can be transferred")
        return self


class PccnnConformal(Pccnn):
    """Unknown means far from the training windows, at a false-unknown rate that the user sets."""

    name = "pccnn-conformal"
    developed_on = ("CWRU", "HIT-SM")

    rejector: str = "conformal-bands"
    first_weights: Literal["pytorch", "glorot"] = "glorot"
    """Larger random weights keep more of what the known classes have no use for, and that is
    where an unknown one differs."""


@dataclass(frozen=True)
class _LaterStages:
    """The network from stage `first` on, for inputs that have been through the earlier ones."""

    model: Any
    first: int

    def embed(self, inputs: Array) -> Any:
        return self.model.stages(inputs, self.first, 2)

    def head(self, embedding: Array) -> Any:
        return self.model.head(embedding)

    @property
    def objective(self) -> Any:
        return self.model.objective


def _through_frozen(method: Pccnn, model: Any, spectra: Array, key: Array) -> Any:
    return model.stages(method.augment(spectra, key), 0, _FROZEN[method.transfer])
