"""PCCNN's rule: the top class stands if it is about as probable as it was in training."""

import numpy as np
from scipy.special import logsumexp

from jaxfault.common.arrays import Floats, Ints
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method
from jaxfault.methods.rejectors.base import Rejector, finite

_LEAST_LOG = -700.0  # about the logarithm of the smallest float64


class Confidence(Rejector):
    """The rule as it was published, with its fence on the probability."""

    reason = "less sure of any class than in training"
    fits_scores = True

    def fit(self, method: Method, fitted: Fitted, training: TrainingSet) -> Weights:
        embedding, _ = finite(method.embed_as_trained(fitted, training))
        logits, _ = finite(method.part("decision").classify(method, fitted, embedding).logits)
        return {
            "rejector/limits": confidence_limits(logits, training.labels),
            "rejector/wide_limits": confidence_limits(logits, training.labels, on_logarithms=True),
        }

    def novelty(self, weights: Weights, measured: Floats, logits: Floats) -> Floats:
        return confidence_novelty(logits, weights["rejector/limits"])


class LogConfidence(Confidence):
    """The same fence on log(1 − p). Doubts span decades, so one on 1 − p cuts off their tail."""

    fitted_as = "confidence"

    def novelty(self, weights: Weights, measured: Floats, logits: Floats) -> Floats:
        return confidence_novelty(logits, weights["rejector/wide_limits"])


def log_doubt(logits: Floats) -> Floats:
    """log(1 − p) of the top class, from the logits, since p itself rounds to 1."""
    ranked = np.sort(logits.astype(np.float64), axis=1)
    doubt: Floats = logsumexp(ranked[:, :-1], axis=1) - logsumexp(ranked, axis=1)
    return np.maximum(doubt, _LEAST_LOG)


def confidence_limits(logits: Floats, labels: Ints, on_logarithms: bool = False) -> Floats:
    """PCCNN's thresholds, as 1 − C: the most doubt that each class may be named with.

    C = Q1 − 1.5 IQR of p over a class's correctly classified windows, and so
    1 − C = Q3 + 1.5 IQR of 1 − p. A class with no such window has C = 1.
    """
    doubt = log_doubt(logits) if on_logarithms else np.exp(log_doubt(logits))
    correct = logits.argmax(axis=1) == labels
    limits = np.zeros(logits.shape[1])
    for label in np.unique(labels[correct]):
        lower, upper = np.percentile(doubt[correct & (labels == label)], [25, 75])
        fence = upper + 1.5 * (upper - lower)
        limits[label] = np.exp(min(fence, 0)) if on_logarithms else fence
    return limits


def confidence_novelty(logits: Floats, limits: Floats) -> Floats:
    log_limits = np.log(np.maximum(limits, np.finfo(np.float64).tiny))
    novelty: Floats = log_doubt(logits) - log_limits[logits.argmax(axis=1)]
    return novelty
