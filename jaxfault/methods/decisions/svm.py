"""A support vector machine with a Gaussian kernel."""

from itertools import combinations

import numpy as np
from pydantic import PositiveFloat

from jaxfault.common.arrays import Floats
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method, Scores
from jaxfault.methods.decisions.base import Decision

_BLOCK = 2048


class Svm(Decision):
    """scikit-learn fits it. It is kept as plain arrays, so a saved one needs no pickle."""

    c: PositiveFloat = 1.0

    def fit(self, method: Method, fitted: Fitted, training: TrainingSet) -> Weights:
        from sklearn.svm import SVC

        points = np.nan_to_num(method.embedded(fitted, training.features), posinf=0, neginf=0)
        gamma = 1 / (points.shape[1] * (float(points.var()) or 1))  # scikit-learn's "scale"
        machine = SVC(C=self.c, gamma=gamma).fit(points, training.labels)
        # One column for each pair of classes, positive for the first of the pair.
        pairs = list(combinations(range(len(training.classes)), 2))
        owner = training.labels[machine.support_]
        dual = machine.dual_coef_
        columns = [(owner == i) * dual[j - 1] + (owner == j) * dual[i] for i, j in pairs]
        sign = -1 if len(pairs) == 1 else 1  # scikit-learn turns the two-class case round
        return {
            "support": points[machine.support_],
            "coefficients": sign * np.stack(columns, axis=1),
            "intercepts": sign * machine.intercept_,
            "gamma": np.array([gamma]),
        }

    def classify(self, method: Method, fitted: Fitted, embedding: Floats) -> Scores:
        from sklearn.metrics.pairwise import rbf_kernel

        weights = fitted.weights
        margins = weights["intercepts"] + np.concatenate(
            [
                rbf_kernel(block, weights["support"], weights["gamma"][0]) @ weights["coefficients"]
                for block in np.split(embedding, range(_BLOCK, len(embedding), _BLOCK))
            ]
        )
        one_hot = np.eye(len(fitted.classes))
        first, second = (
            one_hot[list(side)] for side in zip(*combinations(range(len(one_hot)), 2), strict=True)
        )
        votes = (margins > 0) @ first + (margins <= 0) @ second
        total = margins @ (first - second)
        # As scikit-learn ranks classes: by duels won, with the margins only breaking ties.
        return Scores(votes + total / (3 * (np.abs(total) + 1)))
