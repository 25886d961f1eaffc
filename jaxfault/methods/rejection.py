"""Saying "unknown", for any method that gives scores or an embedding.

Each rule gives a novelty that is 0 at its threshold and above 0 where a window is rejected.
"""

import numpy as np
from scipy.special import logsumexp

from jaxfault.common.arrays import Floats, Ints
from jaxfault.methods.neighbors.search import nearest

_NEIGHBORS = 5
_LEAST_LOG = -700.0  # about the logarithm of the smallest float64


def log_doubt(logits: Floats) -> Floats:
    """log(1 − p) of the top class, from the logits, since p itself rounds to 1."""
    ranked = np.sort(logits.astype(np.float64), axis=1)
    doubt: Floats = logsumexp(ranked[:, :-1], axis=1) - logsumexp(ranked, axis=1)
    return np.maximum(doubt, _LEAST_LOG)


def confidence_limits(logits: Floats, labels: Ints) -> Floats:
    """PCCNN's thresholds, as 1 − C: the most doubt that each class may be named with.

    C = Q1 − 1.5 IQR of p over a class's correctly classified windows, and so
    1 − C = Q3 + 1.5 IQR of 1 − p. A class with no such window has C = 1.
    """
    doubt, correct = np.exp(log_doubt(logits)), logits.argmax(axis=1) == labels
    limits = np.zeros(logits.shape[1])
    for label in np.unique(labels[correct]):
        lower, upper = np.percentile(doubt[correct & (labels == label)], [25, 75])
        limits[label] = upper + 1.5 * (upper - lower)
    return limits


def confidence_novelty(logits: Floats, limits: Floats) -> Floats:
    log_limits = np.log(np.maximum(limits, np.finfo(np.float64).tiny))
    novelty: Floats = log_doubt(logits) - log_limits[logits.argmax(axis=1)]
    return novelty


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


def distance_novelty(distances: Floats, threshold: float) -> Floats:
    tiny = float(np.finfo(np.float32).tiny)
    novelty: Floats = np.log((distances + tiny) / (threshold + tiny))
    return novelty
