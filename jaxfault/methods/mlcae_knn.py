"""MLCAE-KNN (Kancharla et al. 2022): neighbours in an auto-encoder's latent space."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal

from flax import nnx
from jax import Array
from pydantic import Field, PositiveInt

from jaxfault.common.arrays import Floats
from jaxfault.engine.learner import Batch, Schedule
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Fitted, TrainingSet
from jaxfault.methods.network import NetworkMethod
from jaxfault.methods.voting import VotingMethod
from jaxfault.nn.tuned.mlcae import Mlcae
from jaxfault.windows.scaling import Scaling, fit_min_max, min_max
from jaxfault.windows.views import View, Waveform

_CACHED_BINS = 2**15  # in a slice, so that a phase's activations stay near the core
_FEWEST_LIVE_LATENTS = 2
_STALL_EPOCHS = 10


class MlcaeKnn(VotingMethod, NetworkMethod):
    name = "mlcae-knn"
    developed_on: ClassVar[tuple[str, ...]] = ("CWRU", "Paderborn")

    window: int = Field(1024, ge=16, le=2**16, multiple_of=16)
    inputs: Literal["spectrum", "waveform"] = "spectrum"
    scaling: Scaling = "per-bin"
    epochs: PositiveInt = 50
    patience: PositiveInt | None = 10

    def view(self) -> View:
        if self.inputs == "waveform":
            return Waveform(self.window, self.hop or self.window)
        return super().view()

    def network(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> Mlcae:
        return Mlcae(shape[0], rngs)

    def given_weights(self, training: TrainingSet) -> Weights:
        return fit_min_max(training.features, self.scaling)

    def loss(self, model: Any, batch: Batch) -> Array:
        errors: Array = model.reconstruction_error(batch.inputs)
        return (errors * batch.weights).sum()

    def schedule(self, shape: tuple[int, ...]) -> Schedule:
        fitting = max(1, _CACHED_BINS // shape[0])
        return replace(super().schedule(shape), slice_size=1 << fitting.bit_length() - 1)

    def fit_many(self, trainings: Sequence[TrainingSet]) -> list[Fitted]:
        fits = super().fit_many(trainings)
        for fitted, training in zip(fits, trainings, strict=True):
            latents = self.remember(fitted, training)
            live = int((latents.max(axis=0) > latents.min(axis=0)).sum())
            fitted.notes["live_latents"] = live
            # A dead decoder gives one spectrum for all, and can do no better than their mean.
            spread = _scaled_sample(fitted.weights, training).var(axis=0).mean()
            if live < _FEWEST_LIVE_LATENTS or _stalled(fitted.losses, above=spread):
                fitted.flags.append("collapsed")
        return fits


def _scaled_sample(scaling: Weights, training: TrainingSet) -> Floats:
    return min_max(scaling, training.features[:: -(-len(training.features) // 1024)])


def _stalled(losses: Sequence[float], above: float) -> bool:
    return len(losses) > _STALL_EPOCHS and losses[-1] > max(above, 0.99 * losses[-_STALL_EPOCHS])
