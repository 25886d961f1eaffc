"""Any source-only method as a scikit-learn classifier, for windows that are already arrays."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    check_random_state,
    validate_data,
)

from jaxfault.common.arrays import Bools, Floats
from jaxfault.common.errors import InputError
from jaxfault.data.recording import UNKNOWN
from jaxfault.engine.device import Compute
from jaxfault.engine.fits import TrainingSet
from jaxfault.methods.base import Method
from jaxfault.methods.baseline import suited_to
from jaxfault.methods.catalog import DEFAULT_METHOD
from jaxfault.methods.lookup import built_in
from jaxfault.methods.pipeline import Prediction, fit_parts, predict
from jaxfault.methods.verdicts.checks import CheckedWindows, check_windows, fit_checks
from jaxfault.methods.verdicts.recordings import decide_each
from jaxfault.windows.features import Features
from jaxfault.windows.signal_stats import PROBE_GAINS, PROBE_WINDOWS, SignalStats
from jaxfault.windows.tiling import evenly, usable_roles
from jaxfault.windows.views import Facts

_WINDOWS = {"dtype": np.float32, "allow_nd": True}


class FaultClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """X is (windows, samples) or (windows, samples, channels), all at one sample rate.

    A row's last few samples go unused if the network needs a multiple, and a row that is shorter
    than any window of the method is padded with zeros.

    Args:
        method: A built-in method's name, or a class of your own.
        epochs: For a method that trains a network; by default, the method's own.
        settings: The method's settings, such as `{"k": 7}`.
        facts: The rate, the speed and the fault orders, for a method that needs them.
        random_state: As in scikit-learn.
        **flat_settings: The method's settings one by one, such as `k=7`, as `set_params` and
            `GridSearchCV` give them. They overrule `settings`.
    """

    def __init__(
        self,
        method: str | type[Method] = DEFAULT_METHOD,
        *,
        epochs: int | None = None,
        settings: Mapping[str, Any] | None = None,
        facts: Facts | None = None,
        random_state: Any = 0,
        **flat_settings: Any,
    ) -> None:
        self.method, self.epochs, self.settings = method, epochs, settings
        self.facts, self.random_state, self._flat_settings = facts, random_state, flat_settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep=False), **self._flat_settings}

    def set_params(self, **params: Any) -> Self:
        """Which settings there are depends on the method, so it is `fit` that checks them."""
        super().set_params(**{k: params.pop(k) for k in self._get_param_names() if k in params})
        self._flat_settings = self._flat_settings | params
        return self

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # noqa: N803
        windows, labels = validate_data(self, X, y, **_WINDOWS)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        names, self.window_shape_ = tuple(map(str, self.classes_)), windows.shape[1:]
        self.method_ = suited_to(self._method_for(windows.shape[1]), names)
        self.method_.check(names)
        nothing = np.zeros(len(indices), bool)
        roles = usable_roles(indices, nothing, ~nothing)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        features, stats = self._seen(windows)
        few = windows[evenly(len(windows), PROBE_WINDOWS)]
        probe = np.asarray(self._seen(np.concatenate([gain * few for gain in PROBE_GAINS]))[0])
        training = TrainingSet(features, indices, names, seed, *roles)
        with Compute().activated():
            (self.fitted_,) = fit_parts([(self.method_, training)])
            self.fitted_.weights |= fit_checks(self.method_, self.fitted_, indices, stats, probe)
        return self

    def predict(self, X: ArrayLike) -> Any:  # noqa: N803
        """The top class, also for a window that `is_unknown`, as in a run's scores by window."""
        top = self._answer(X)[0].top
        return self.classes_[top]

    def predict_proba(self, X: ArrayLike) -> Floats:  # noqa: N803
        return self._answer(X)[0].probabilities

    def transform(self, X: ArrayLike) -> Floats:  # noqa: N803
        """The method's embedding."""
        return self._answer(X)[0].embedding

    def is_unknown(self, X: ArrayLike) -> Bools:  # noqa: N803
        """Whether `jaxfault predict` would call each window unknown."""
        unknown: Bools = self._answer(X)[1].verdicts == len(self.classes_)
        return unknown

    def verdicts(self, X: ArrayLike, recordings: ArrayLike) -> dict[Any, Any]:  # noqa: N803
        """A class or "unknown" for each recording, by the rule of `jaxfault predict`.

        Args:
            X: Windows, with each recording's end to end and in order of time.
            recordings: For each window, the name or the number of its recording.
        """
        windows = self._answer(X)[1]
        check_consistent_length(windows.start, recordings)
        names, owners = np.unique(recordings, return_inverse=True)
        said = decide_each(windows, owners, self.fitted_.classes)
        labels = [*self.classes_.tolist(), UNKNOWN]
        return {name: labels[verdict] for name, verdict in zip(names.tolist(), said, strict=True)}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.classifier_tags.poor_score = True  # on blobs of two numbers, which are no signals
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _method_for(self, samples: int) -> Method:
        method = built_in(self.method) if isinstance(self.method, str) else self.method
        given = {**(self.settings or {}), **self._flat_settings}
        fields = [each.model_fields.get("window") for each in (method, *method.part_classes(given))]
        rules = [rule for field in fields if field for rule in field.metadata]
        multiple = math.lcm(*(getattr(rule, "multiple_of", 1) for rule in rules))
        window = max(samples - samples % multiple, *(getattr(rule, "ge", 1) for rule in rules), 1)
        offered, names = {"window": window, "epochs": self.epochs}, method.setting_names(given)
        settings = {key: value for key, value in offered.items() if key in names and value} | given
        built = method.checked(settings, f"{method.name} on rows of {samples} samples")
        if built.sees_target():
            raise InputError(f"{method.name} needs a target domain. Choose a source-only method.")
        if built.window > window:
            raise InputError(f"Rows of {samples} samples are too short: {built.window} needed.")
        return built

    def _seen(self, windows: Floats) -> tuple[Features, SignalStats]:
        # Without a stated rate, a row counts as a second.
        view, samples = self.method_.view(), windows.shape[1]
        facts = replace(self.facts or Facts(sample_rate=samples), samples=samples)
        if lack := view.lacks(facts):
            raise InputError(f"{lack} Here, give them as facts=Facts(...).")
        if (length := view.length(facts)) > max(samples, self.method_.window):
            raise InputError(f"Rows of {samples} samples are too short: {length} needed.")
        if length > samples:
            windows = np.pad(windows, [(0, 0), (0, length - samples), (0, 0)][: windows.ndim])
        signal = windows.reshape(-1, *windows.shape[2:])
        starts = np.arange(len(windows)) * windows.shape[1]
        # One window is too short to tell mere noise from a quiet machine.
        stats = SignalStats.of(signal, facts.sample_rate, starts, length, featureless=False)
        return Features.of(view.features(signal, starts, facts)), stats

    def _answer(self, X: ArrayLike) -> tuple[Prediction, CheckedWindows]:  # noqa: N803
        check_is_fitted(self)
        windows = validate_data(self, X, reset=False, **_WINDOWS)
        if windows.shape[1:] != self.window_shape_:
            raise InputError(
                f"It was fitted to windows of the shape {self.window_shape_}, and these have "
                f"{windows.shape[1:]}. Give the same channels."
            )
        features, stats = self._seen(windows)
        with Compute().activated():
            answer = next(predict([self.method_], self.fitted_, features))
        return answer, check_windows(self.method_, self.fitted_, answer, stats)
