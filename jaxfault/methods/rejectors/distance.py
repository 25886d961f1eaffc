"""Unknown means far from the training windows, at a false-unknown rate that the user sets."""

from typing import Literal

import numpy as np

from jaxfault.common.arrays import Bools, Floats
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method
from jaxfault.methods.neighbors.search import nearest
from jaxfault.methods.rejectors.base import Rejector, finite

_NEIGHBORS = 5
_MOST_REFERENCES = 4096  # they are part of every saved model, and are searched for every window
_TINY = float(np.finfo(np.float32).tiny)


class Distance(Rejector):
    false_unknown_rate: float
    distance_between: Literal["points", "directions"] = "points"

    def fit(self, method: Method, fitted: Fitted, training: TrainingSet) -> Weights:
        def embedded(chosen: Bools) -> Floats:
            rows = np.flatnonzero(chosen)
            spread = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_REFERENCES)).astype(int)
            return finite(method.embedded(fitted, training.features[rows[spread]]))[0]

        weights = {"rejector/references": self._placed(embedded(training.reference))}
        return weights | {
            "rejector/calibration": self.measure(weights, embedded(training.calibration)),
            "rejector/overlap": np.array([training.overlap]),
        }

    def measure(self, weights: Weights, embedding: Floats) -> Floats:
        return knn_distance(weights["rejector/references"], self._placed(embedding))

    def novelty(self, weights: Weights, measured: Floats, logits: Floats) -> Floats:
        calibration, (overlap,) = weights["rejector/calibration"], weights["rejector/overlap"]
        threshold = conformal_threshold(calibration, self.false_unknown_rate, overlap)
        novelty: Floats = np.log((measured + _TINY) / (threshold + _TINY))
        return novelty

    def _placed(self, embedding: Floats) -> Floats:
        if self.distance_between == "points":
            return embedding
        lengths = np.linalg.norm(embedding, axis=1, keepdims=True)
        directions: Floats = embedding / np.maximum(lengths, np.float32(_TINY))
        return directions


class Conformal(Distance):
    """The method never trains on the windows that calibrate, so the rate is surer."""

    holds_out = True


def knn_distance(references: Floats, embedding: Floats) -> Floats:
    """The mean distance from each window to its nearest references."""
    distances: Floats = nearest(references, embedding, _NEIGHBORS, search="exact").distances
    mean: Floats = distances.mean(axis=1, dtype=np.float64)
    return mean


def conformal_threshold(calibration: Floats, false_unknown_rate: float, overlap: float) -> float:
    """The score that a window like the calibration ones exceeds at no more than that rate.

    The usual margin of one score becomes one of `overlap`, since so many windows count as one.
    Where too few are left to bound the rate, this is the largest score.
    """
    rank = int(np.ceil((len(calibration) + overlap) * (1 - false_unknown_rate)))
    return float(np.sort(calibration)[min(rank, len(calibration)) - 1])
