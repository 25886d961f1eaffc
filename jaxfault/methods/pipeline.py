"""A method's parts in turn: from training sets to fits, and from fits to answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

from jaxfault.common.arrays import Bools, Floats, Ints
from jaxfault.common.stopwatch import stage
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.lockstep import in_lockstep
from jaxfault.methods.base import Method
from jaxfault.methods.mistakes import checked_rows, located
from jaxfault.methods.rejectors.base import finite
from jaxfault.windows.features import Features


@dataclass(frozen=True, eq=False)
class Prediction:
    """A method's answer for each of some windows."""

    probabilities: Floats
    novelty: Floats
    embedding: Floats
    reasons: Any
    """For each window, the method's own words for why it is unknown; or ""."""
    metrics: Mapping[str, float]

    @property
    def top(self) -> Ints:
        top: Ints = self.probabilities.argmax(axis=1)
        return top

    @property
    def unknown(self) -> Bools:
        return self.novelty > 0

    def __getitem__(self, chosen: slice) -> "Prediction":
        columns = {name: rows[chosen] for name, rows in vars(self).items() if name != "metrics"}
        return Prediction(**columns, metrics=self.metrics)


def fit_parts(fits: Sequence[tuple[Method, TrainingSet]]) -> list[Fitted]:
    """Fit each method to its training set, and then its decision and its rejector to that fit.

    The methods must be alike but for their traced settings.
    """
    first = fits[0][0]
    holds_out = first.part("rejector").holds_out
    seen = [(m, t.only(t.reference) if holds_out else t) for m, t in fits]
    with located(type(first)):
        with stage("training"):
            results = first.fit_many(seen)
        calls = [
            partial(_fit_decision_and_rejector, method, fitted, own, training)
            for fitted, (_, own), (method, training) in zip(results, seen, fits, strict=True)
        ]
        in_lockstep(calls, max(len(training.features) for _, training in fits))
    return results


def _fit_decision_and_rejector(
    method: Method, fitted: Fitted, trained_on: TrainingSet, training: TrainingSet
) -> None:
    with stage("training"):
        fitted.weights |= method.part("decision").fit(method, fitted, trained_on)
    if not np.isfinite(fitted.losses).all():
        fitted.flags.append("diverged")
    with stage("thresholds", len(training.features)):
        fitted.weights |= method.part("rejector").fit(method, fitted, training)


def predict(variants: Sequence[Method], fitted: Fitted, features: Features) -> Iterator[Prediction]:
    """The answer of each variant of one fit. They share the embedding and its distances."""
    first, count = variants[0], len(features)
    with located(type(first)):
        with stage("encoding", count):
            embedding, broken = finite(first.embedded(fitted, features))
        with stage("classification"):
            measured = first.part("rejector").measure(fitted.weights, embedding)
    for method in variants:
        with located(type(method)), stage("classification", count):
            scores = method.part("decision").classify(method, fitted, embedding)
            logits = checked_rows(
                type(method), "the classifier", scores.logits, count, len(fitted.classes)
            )
            logits, unscored = finite(logits)
            novelty = method.part("rejector").novelty(fitted.weights, measured, logits)
            reasons = np.broadcast_to(scores.reasons, count)
            novelty[broken | unscored | (reasons != "") | np.isnan(novelty)] = np.inf
            probabilities = softmax(logits.astype(np.float64), axis=1)
        yield Prediction(probabilities, novelty, embedding, reasons, scores.metrics)
