"""Unknown means far from the training recordings, at a false-alarm rate set by recording."""

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from jaxfault.common.arrays import Floats, Ints
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method
from jaxfault.methods.rejectors.base import Rejector, finite
from jaxfault.methods.rejectors.distance import conformal_threshold, knn_distance
from jaxfault.methods.verdicts.stretches import sustained_level, windows_needed
from jaxfault.windows.tiling import evenly

_MOST_REFERENCES = 4096
_MOST_FOLDS = 20
_PIECES = 4
_MOST_FOR_AXES, _AXES = 1024, 64
_SHRINKAGE = 0.01
_LEAST_SPREAD = 0.15  # a few recordings, often of one day, understate how a machine varies
_WIDEST_MARGIN = np.log(1.5)
_TINY = float(np.finfo(np.float32).tiny)


class Recordings(Rejector):
    """Each training recording is scored against the others, as a new one is against them all.

    A recording's windows are much more alike than two recordings are, so a threshold that is set
    on windows raises far more false alarms than it promises.
    """

    false_alarm_rate: float = Field(0.02, gt=0, lt=1)
    """The share of recordings like the training ones that may be called unknown."""

    def fit(self, method: Method, fitted: Fitted, training: TrainingSet) -> Weights:
        points, _ = finite(method.embedded(fitted, training.features))
        owners = _owners(training)
        kept = evenly(len(points), _MOST_REFERENCES)
        folds, distances = owners % _MOST_FOLDS, np.zeros(len(points))
        for fold in np.unique(folds):
            others = kept[folds[kept] != fold]
            space = _space_of(points[others if len(others) else kept])
            distances[folds == fold] = self.measure(space, points[folds == fold])
        order = np.argsort(owners, kind="stable")
        by_recording = np.split(distances[order], np.cumsum(np.bincount(owners))[:-1])
        scores = np.array([sustained_level(own, windows_needed(len(own))) for own in by_recording])
        labels = training.labels[np.unique(owners, return_index=True)[1]]
        thresholds = [
            alarm_threshold(scores[labels == label], self.false_alarm_rate)
            for label in np.unique(labels)
        ]
        return _space_of(points[kept]) | {"rejector/thresholds": np.array(thresholds)}

    def measure(self, weights: Weights, embedding: Floats) -> Floats:
        distances = knn_distance(weights["rejector/references"], _whitened(weights, embedding))
        logarithms: Floats = np.log(distances + _TINY)
        return logarithms

    def novelty(self, weights: Weights, measured: Floats, logits: Floats) -> Floats:
        novelty: Floats = measured - weights["rejector/thresholds"][logits.argmax(axis=1)]
        return novelty


def alarm_threshold(scores: Floats, rate: float) -> float:
    """The score that one more recording exceeds at no more than that rate.

    Ranks bound the rate only down to 1 / (n + 1). Below that, Student's prediction bound goes
    beyond the largest score, by a limited margin, since with very few it would let faults pass.
    """
    count, ranked = len(scores), conformal_threshold(scores, rate, overlap=1)
    if (count + 1) * rate >= 1 or count < 2:
        return ranked
    spread = max(scores.std(ddof=1), _LEAST_SPREAD) * np.sqrt(1 + 1 / count)
    bound = scores.mean() + stdtrit(count - 1, 1 - rate) * spread
    return float(np.clip(bound, ranked, ranked + _WIDEST_MARGIN))


def _owners(training: TrainingSet) -> Ints:
    """Each window's recording, numbered from 0. A class's only one is cut into pieces."""
    owners = _PIECES * (training.labels if training.recordings is None else training.recordings)
    for label in np.unique(training.labels):
        rows = np.flatnonzero(training.labels == label)
        if not np.ptp(owners[rows]):
            owners[rows] += np.arange(len(rows)) * _PIECES // len(rows)
    numbered: Ints = np.unique(owners, return_inverse=True)[1]
    return numbered


def _space_of(references: Floats) -> Weights:
    """For Mahalanobis' distance: ways in which the references vary, as by speed, count less."""
    centre = references.mean(axis=0)
    sample = references[evenly(len(references), _MOST_FOR_AXES)] - centre[None]
    _, spreads, axes = np.linalg.svd(sample.astype(np.float64), full_matrices=False)
    least = _SHRINKAGE * np.sum(spreads**2) / len(centre) + _TINY
    space = {
        "rejector/centre": centre,
        "rejector/axes": axes[:_AXES],
        "rejector/shrinking": 1 - np.sqrt(least / (spreads[:_AXES] ** 2 + least)),
    }
    return space | {"rejector/references": _whitened(space, references)}


def _whitened(space: Weights, points: Floats) -> Floats:
    centred, axes = points - space["rejector/centre"][None], space["rejector/axes"]
    whitened: Floats = centred - (centred @ axes.T * space["rejector/shrinking"][None]) @ axes
    return whitened.astype(np.float32)
