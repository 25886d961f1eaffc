"""A scikit-learn classifier or pipeline as a method."""

from abc import abstractmethod
from typing import Any

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.methods.base import Method, Scores
from jaxfault.windows.features import Features


class EstimatorMethod(Method):
    """A method of your own that fits a scikit-learn estimator. Give it a `name` and an `estimator`.

    Each window is one row. A pipeline's embedding is what its last step is given.
    """

    cpu_only = True

    @abstractmethod
    def estimator(self) -> Any:
        """A new classifier or pipeline. Each `random_state` that is None gets the fit's seed."""

    def fit(self, training: TrainingSet) -> Fitted:
        estimator = self.estimator()
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, training.seed))
        estimator.fit(_rows(training.features), training.labels)
        return training.fitted({"estimator": estimator})

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        estimator, rows = fitted.weights["estimator"], _rows(features)
        several_steps = len(getattr(estimator, "steps", ())) > 1
        return np.asarray(estimator[:-1].transform(rows)) if several_steps else rows

    def classify(self, fitted: Fitted, embedding: Floats) -> Scores:
        estimator = fitted.weights["estimator"]
        last = estimator[-1] if hasattr(estimator, "steps") else estimator
        if hasattr(last, "predict_proba"):
            return Scores(np.log(np.maximum(last.predict_proba(embedding), 1e-30)))
        margins = last.decision_function(embedding)
        return Scores(margins if margins.ndim > 1 else np.outer(margins, [-0.5, 0.5]))


def _rows(features: Features) -> Floats:
    return np.asarray(features).reshape(len(features), -1)
