"""Our own method: what envelope spectra show at each bearing's own fault orders."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import optax
from flax import nnx
from jax import Array
from pydantic import PositiveFloat, PositiveInt

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.data.recording import LABELS
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.methods.base import Scores
from jaxfault.methods.envelope.network import FaultNet, jitter
from jaxfault.methods.envelope.synthetic import MOST_ROWS, training_rows
from jaxfault.methods.envelope.view import FaultLines
from jaxfault.methods.trained import NetworkMethod
from jaxfault.windows.features import Features
from jaxfault.windows.views import View


class Envelope(NetworkMethod):
    name = "envelope"
    developed_on = ("CWRU", "HIT-SM", "Paderborn", "UESTC")
    version = 2

    # Another machine is always far from the training windows, so distance would reject it whole.
    rejector: str = "majority"
    epochs: PositiveInt = 12
    learning_rate: PositiveFloat = 5e-3

    def view(self) -> View:
        return FaultLines()

    def check(self, classes: Sequence[str]) -> None:
        if strangers := [label for label in classes if label not in LABELS]:
            raise InputError(
                f"envelope looks for a fault by its order, so it cannot learn {strangers[0]!r}. "
                f"Name the classes {', '.join(LABELS)}, or choose another method."
            )

    def network(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> FaultNet:
        return FaultNet(shape[-1], rngs=rngs)

    def optimizer(self) -> optax.GradientTransformation:
        steps = self.epochs * -(-MOST_ROWS // self.batch_size)
        return optax.adamw(
            optax.cosine_decay_schedule(self.learning_rate, steps), weight_decay=0.05
        )

    def augment(self, inputs: Array, key: Array) -> Array:
        return jitter(inputs, key)

    def prepared(self, training: TrainingSet) -> TrainingSet:
        places = _places(training.classes)[training.labels]
        rows, labels = training_rows(np.asarray(training.features), places)
        weights = 1 / np.bincount(labels)[labels]
        return replace(
            training, features=Features.padded(rows), labels=labels, window_weights=weights
        )

    def classify(self, fitted: Fitted, embedding: Floats) -> Scores:
        # From its simulated machines, the network also knows faults that it was not asked to name.
        asked = _places(fitted.classes)
        foreign = ~np.isin(embedding.argmax(axis=1), asked)
        return Scores(
            embedding[:, asked], reasons=np.where(foreign, "a fault it was not taught", "")
        )


def _places(classes: Sequence[str]) -> Any:
    return np.array([LABELS.index(label) for label in classes])
