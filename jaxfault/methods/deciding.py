"""A method together with its rejector: from training sets to fits, and from fits to verdicts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from jaxfault.common.arrays import Bools, Floats, Ints
from jaxfault.common.stopwatch import stage
from jaxfault.methods import rejection
from jaxfault.methods.base import Fitted, Method, TrainingSet
from jaxfault.windows.features import Features

# The rejector's references are part of every saved model, and are searched for every window.
_MOST_REFERENCES = 4096
_BY_DISTANCE = ("distance", "conformal")


@dataclass(frozen=True, eq=False)
class Prediction:
    """A method's answer for each of some windows."""

    probabilities: Floats
    novelty: Floats
    embedding: Floats
    metrics: Mapping[str, float]

    @property
    def top(self) -> Ints:
        top: Ints = self.probabilities.argmax(axis=1)
        return top

    @property
    def unknown(self) -> Bools:
        return self.novelty > 0

    def __getitem__(self, chosen: slice) -> "Prediction":
        parts = self.probabilities[chosen], self.novelty[chosen], self.embedding[chosen]
        return Prediction(*parts, self.metrics)


def fit_with_rejector(method: Method, trainings: Sequence[TrainingSet]) -> list[Fitted]:
    """Fit `method` to each training set, and then its rejector to the fit."""
    hold_out = method.rejector == "conformal"
    with stage("training"):
        fits = method.fit_many([_without_calibration(t) if hold_out else t for t in trainings])
    for fitted, training in zip(fits, trainings, strict=True):
        if not np.isfinite(fitted.losses).all():
            fitted.flags.append("diverged")
        with stage("thresholds", len(training.features)):
            fitted.weights |= _rejector_weights(method, fitted, training)
    return fits


def predict(variants: Sequence[Method], fitted: Fitted, features: Features) -> Iterator[Prediction]:
    """The answer of each variant of one fit. They share the embedding and its distances."""
    with stage("encoding", len(features)):
        embedding, broken = _finite(variants[0].embed(fitted, features))
    weights, distances = fitted.weights, None
    for method in variants:
        with stage("classification", len(features)):
            scores = method.classify(fitted, embedding)
            logits, unscored = _finite(scores.logits)
            if method.rejector in _BY_DISTANCE:
                if distances is None:
                    distances = rejection.knn_distance(
                        weights["rejector/references"], method.novelty_space(embedding)
                    )
                threshold = rejection.conformal_threshold(
                    weights["rejector/calibration"],
                    method.false_unknown_rate,
                    weights["rejector/overlap"][0],
                )
                novelty = rejection.distance_novelty(distances, threshold)
            else:
                novelty = rejection.confidence_novelty(logits, weights["rejector/limits"])
            novelty[broken | unscored | scores.foreign | np.isnan(novelty)] = np.inf
            probabilities = softmax(logits.astype(np.float64), axis=1)
        yield Prediction(probabilities, novelty, embedding, scores.metrics)


def _rejector_weights(method: Method, fitted: Fitted, training: TrainingSet) -> dict[str, Floats]:
    if method.rejector == "majority":
        return {"rejector/limits": np.full(len(fitted.classes), 0.5)}
    if method.rejector == "confidence":
        embedding, _ = _finite(method.embed_as_trained(fitted, training))
        logits, _ = _finite(method.classify(fitted, embedding).logits)
        return {"rejector/limits": rejection.confidence_limits(logits, training.labels)}

    def embedded(chosen: Bools) -> Floats:
        rows = np.flatnonzero(chosen)
        spread = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_REFERENCES)).astype(int)
        embedding, _ = _finite(method.embed(fitted, training.features[rows[spread]]))
        return method.novelty_space(embedding)

    references = embedded(training.reference)
    calibration = rejection.knn_distance(references, embedded(training.calibration))
    return {
        "rejector/references": references,
        "rejector/calibration": calibration,
        "rejector/overlap": np.array([training.overlap]),
    }


def _without_calibration(training: TrainingSet) -> TrainingSet:
    kept = training.reference
    return replace(
        training,
        features=training.features[kept],
        labels=training.labels[kept],
        calibration=training.calibration[kept],
        reference=kept[kept],
    )


def _finite(rows: Floats) -> tuple[Floats, Bools]:
    """The rows with zeros for what a diverged fit made of them, and which rows those were."""
    broken = np.asarray(~np.isfinite(rows).all(axis=1))
    return (np.where(broken[:, None], 0, rows) if broken.any() else rows), broken
