"""Any source-only method as a scikit-learn classifier, for windows that are already arrays."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from jaxfault.common.arrays import Bools, Floats
from jaxfault.common.errors import InputError
from jaxfault.engine.device import Compute
from jaxfault.engine.fits import TrainingSet
from jaxfault.methods.base import Method
from jaxfault.methods.lookup import built_in
from jaxfault.methods.pipeline import Prediction, fit_parts, predict
from jaxfault.windows.features import Features
from jaxfault.windows.tiling import usable_roles
from jaxfault.windows.views import Facts


class FaultClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Each row of X is one window of a signal; all rows share a sample rate.

    `settings` are the method's, such as `{"k": 7}`. `facts` (rate, speed and fault orders) are
    needed by `envelope` alone. A row's last few samples go unused if the network needs a multiple.
    """

    def __init__(
        self,
        method: str | type[Method] = "mlcae-knn",
        *,
        epochs: int | None = None,
        settings: Mapping[str, Any] | None = None,
        facts: Facts | None = None,
        random_state: Any = 0,
    ) -> None:
        self.method, self.epochs, self.settings = method, epochs, settings
        self.facts, self.random_state = facts, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # noqa: N803
        windows, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        self.method_ = self._method_for(windows.shape[1])
        names = tuple(map(str, self.classes_))
        if len(names) < 2:
            raise InputError("y holds one class alone. Add windows of another.")
        self.method_.check(names)
        nothing = np.zeros(len(indices), bool)
        roles = usable_roles(indices, nothing, ~nothing)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        training = TrainingSet(self._features(windows), indices, names, seed, *roles)
        with Compute().activated():
            (self.fitted_,) = fit_parts([(self.method_, training)])
        return self

    def predict(self, X: ArrayLike) -> Any:  # noqa: N803
        """The top class, also for a window that `is_unknown`."""
        top = self._answer(X).top
        return self.classes_[top]

    def predict_proba(self, X: ArrayLike) -> Floats:  # noqa: N803
        return self._answer(X).probabilities

    def is_unknown(self, X: ArrayLike) -> Bools:  # noqa: N803
        return self._answer(X).unknown

    def transform(self, X: ArrayLike) -> Floats:  # noqa: N803
        """The method's embedding."""
        return self._answer(X).embedding

    def _method_for(self, samples: int) -> Method:
        method = built_in(self.method) if isinstance(self.method, str) else self.method
        given = dict(self.settings or {})
        fields = [each.model_fields.get("window") for each in (method, *method.part_classes(given))]
        rules = [rule for field in fields if field for rule in field.metadata]
        multiple = math.lcm(*(getattr(rule, "multiple_of", 1) for rule in rules))
        offered = {"window": samples - samples % multiple or samples, "epochs": self.epochs}
        names = method.setting_names(given)
        settings = {key: value for key, value in offered.items() if key in names and value} | given
        built = method.checked(settings, f"{method.name} on rows of {samples} samples")
        if built.sees_target():
            raise InputError(f"{method.name} needs a target domain. Choose a source-only method.")
        return built

    def _features(self, windows: Floats) -> Features:
        view, facts = (
            self.method_.view(),
            replace(self.facts or Facts(sample_rate=1), samples=windows.shape[1]),
        )
        if lack := view.lacks(facts):
            raise InputError(f"{lack} Here, give them as facts=Facts(...).")
        if (length := view.length(facts)) > windows.shape[1]:
            raise InputError(f"Rows of {windows.shape[1]} samples are too short: {length} needed.")
        starts = np.arange(len(windows)) * windows.shape[1]
        return Features.of(view.features(windows.ravel(), starts, facts))

    def _answer(self, X: ArrayLike) -> Prediction:  # noqa: N803
        check_is_fitted(self)
        features = self._features(validate_data(self, X, dtype=np.float32, reset=False))
        with Compute().activated():
            return next(predict([self.method_], self.fitted_, features))
