"""Our own method: what envelope spectra show at each bearing's own fault orders."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import optax
from flax import nnx
from jax import Array
from pydantic import PositiveFloat, PositiveInt

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.data.recording import LABELS
from jaxfault.engine.inference import infer
from jaxfault.engine.learner import Batch
from jaxfault.engine.training import Fit
from jaxfault.methods.base import Fitted, Rejector, Scores, TrainingSet
from jaxfault.methods.envelope.network import FaultNet, jitter
from jaxfault.methods.envelope.synthetic import MOST_ROWS, training_rows
from jaxfault.methods.envelope.view import FaultLines
from jaxfault.methods.network import NetworkMethod, class_balancing, cross_entropy
from jaxfault.windows.features import Features
from jaxfault.windows.views import View


class Envelope(NetworkMethod):
    name = "envelope"
    developed_on = ("CWRU", "HIT-SM", "Paderborn", "UESTC")
    version = 2
    revolutions = None

    # Another machine is always far from the training windows, so distance would reject it whole.
    rejector: Rejector = "majority"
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

    def loss(self, model: Any, batch: Batch) -> Array:
        return cross_entropy(model(jitter(batch.inputs, batch.key)), batch)

    def engine_fits(self, trainings: Sequence[TrainingSet]) -> list[Fit]:
        distinct = {t.features: _places(t.classes)[t.labels] for t in trainings}  # seeds share them
        rows, labels = zip(
            *(training_rows(np.asarray(real), places) for real, places in distinct.items()),
            strict=True,
        )
        prepared = {
            real: (table, own, class_balancing(own))
            for real, table, own in zip(
                distinct, Features.sharing_a_table(rows), labels, strict=True
            )
        }
        return [Fit(training.seed, *prepared[training.features]) for training in trainings]

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        return infer(self.blueprint(fitted), fitted.weights, _logits, features)

    def classify(self, fitted: Fitted, embedding: Floats) -> Scores:
        # From its simulated machines, the network also knows faults that it was not asked to name.
        asked = _places(fitted.classes)
        return Scores(embedding[:, asked], foreign=~np.isin(embedding.argmax(axis=1), asked))


def _places(classes: Sequence[str]) -> Any:
    return np.array([LABELS.index(label) for label in classes])


def _logits(method: Envelope, model: Any, features: Array, key: Array) -> Any:
    return model(features)
