"""An auto-encoder's objective, which uses no labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jax import Array

from jaxfault.common.errors import InputError
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.learner import Batch
from jaxfault.methods.base import Method
from jaxfault.methods.objectives.base import Objective
from jaxfault.windows.scaling import min_max

_FEWEST_LIVE_LATENTS = 2
_STALL_EPOCHS = 10
_REVIEWED_WINDOWS = 1024


class Reconstruction(Objective):
    """The mean of the network's `reconstruction_error(inputs)`, one number a window."""

    classifies = False

    def loss(self, model: Any, batch: Batch) -> Array:
        if not hasattr(model, "reconstruction_error"):
            raise InputError(
                "The objective reconstruction needs a network with a decoder, such as mlcae, or "
                "one of your own with a method `reconstruction_error(inputs)`."
            )
        errors: Array = model.reconstruction_error(batch.inputs)
        return (errors * batch.weights).sum()

    def review(self, method: Method, fitted: Fitted, training: TrainingSet) -> None:
        sample = training.features[:: -(-len(training.features) // _REVIEWED_WINDOWS)]
        latents = method.embed(fitted, sample)
        live = fitted.notes["live_latents"] = int((latents.max(0) > latents.min(0)).sum())
        # A dead decoder gives one spectrum for all, and can do no better than their mean.
        scaled = "scaling/low" in fitted.weights
        spread = min_max(fitted.weights, sample).var(axis=0).mean() if scaled else np.inf
        if live < _FEWEST_LIVE_LATENTS or _stalled(fitted.losses, above=spread):
            fitted.flags.append("collapsed")


def _stalled(losses: Sequence[float], above: float) -> bool:
    return len(losses) > _STALL_EPOCHS and losses[-1] > max(above, 0.99 * losses[-_STALL_EPOCHS])
