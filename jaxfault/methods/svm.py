"""A support vector machine with a Gaussian kernel, on the scaled spectrum."""

from itertools import combinations

import numpy as np
from pydantic import PositiveFloat

from jaxfault.common.arrays import Floats
from jaxfault.methods.base import Fitted, Method, Scores, TrainingSet
from jaxfault.windows.features import Features
from jaxfault.windows.scaling import Scaling, fit_min_max, min_max

_BLOCK = 2048


class Svm(Method):
    """scikit-learn fits it. It is kept as plain arrays, so a saved one needs no pickle."""

    name = "svm"
    seeded = False

    scaling: Scaling = "per-bin"
    c: PositiveFloat = 1.0

    def fit(self, training: TrainingSet) -> Fitted:
        from sklearn.svm import SVC

        fitted = training.fitted(fit_min_max(training.features, self.scaling))
        spectra = self.embed(fitted, training.features)
        gamma = 1 / (spectra.shape[1] * (float(spectra.var()) or 1))  # scikit-learn's "scale"
        machine = SVC(C=self.c, gamma=gamma).fit(spectra, training.labels)
        # One column for each pair of classes, positive for the first of the pair.
        pairs = list(combinations(range(len(training.classes)), 2))
        owner = training.labels[machine.support_]
        dual = machine.dual_coef_
        columns = [(owner == i) * dual[j - 1] + (owner == j) * dual[i] for i, j in pairs]
        sign = -1 if len(pairs) == 1 else 1  # scikit-learn turns the two-class case round
        fitted.weights |= {
            "support": spectra[machine.support_],
            "coefficients": sign * np.stack(columns, axis=1),
            "intercepts": sign * machine.intercept_,
            "gamma": np.array([gamma]),
        }
        return fitted

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        return min_max(fitted.weights, features)

    def classify(self, fitted: Fitted, embedding: Floats) -> Scores:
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
