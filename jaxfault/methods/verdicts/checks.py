"""A window's verdict: the method's answer, if the raw signal gives no cause to doubt it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxfault.common.arrays import Floats, Ints
from jaxfault.engine.fits import Fitted
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method
from jaxfault.methods.pipeline import Prediction
from jaxfault.methods.rejectors.base import finite
from jaxfault.windows.features import Features
from jaxfault.windows.signal_stats import SignalStats

FLAT = "a constant signal (a dead sensor?)"
STOPPED = "noise alone: the machine seems stopped"
QUIET = "a level far below the training data's (stopped or other units?)"
LOUD = "a level far above the training data's (other units or a severe fault?)"

RMS_LIMITS = "checks/rms_limits"
"""The weight that holds the least and the greatest RMS, by class and channel."""
FEATURELESS = "checks/featureless"
"""The weight that says of each class whether it was often mere noise in training."""

_LEVEL_MARGIN = 2.0
_USUAL_LEVELS = 0.05, 0.95
_OFTEN = 0.1
_SAME_EMBEDDING = 1e-3  # of its largest value


@dataclass(frozen=True, eq=False)
class CheckedWindows:
    """Classes are indices, and the index after the last means "unknown"."""

    verdicts: Ints
    reasons: Any
    """Why each is unknown; or ""."""
    probabilities: Floats
    """With a last column for "unknown", which has all of an unknown window's."""
    novelty: Floats
    start: Floats
    end: Floats

    def __getitem__(self, chosen: Ints | slice) -> "CheckedWindows":
        return CheckedWindows(*(column[chosen] for column in vars(self).values()))


def fit_checks(
    method: Method, fitted: Fitted, labels: Ints, stats: SignalStats, gain_probe: Floats
) -> Weights:
    """What each class's raw signal was like, from the training windows' `labels` and `stats`.

    `gain_probe` holds the features of a few of them, and then of the same ones made louder. A
    method that cannot tell the two apart is right in any unit, so its levels get no limits.
    """
    members = [labels == label for label in range(len(fitted.classes))]
    noisy = np.array([stats.featureless[rows].mean() >= _OFTEN for rows in members])
    quiet, loud = np.split(finite(method.embedded(fitted, Features.of(gain_probe)))[0], 2)
    if np.median(np.abs(loud - quiet).max(axis=1)) <= _SAME_EMBEDDING * np.abs(quiet).max():
        channels = stats.rms.shape[1] if method.view().needs_same_channels else 1
        return checks_without_levels(noisy, channels)
    # By class, since a sound bearing in other units can be as loud as a failed one.
    usual = [np.quantile(stats.rms[rows], _USUAL_LEVELS, axis=0).T for rows in members]
    limits = np.array(usual) * [[[1 / _LEVEL_MARGIN, _LEVEL_MARGIN]]]
    return {RMS_LIMITS: limits, FEATURELESS: noisy}


def checks_without_levels(featureless: Any, channels: int) -> Weights:
    limits = np.tile([0, np.inf], (len(featureless), channels, 1))
    return {RMS_LIMITS: limits, FEATURELESS: np.asarray(featureless)}


def check_windows(
    method: Method, fitted: Fitted, answer: Prediction, stats: SignalStats
) -> CheckedWindows:
    top = answer.top
    limits = fitted.weights[RMS_LIMITS][top]
    doubts = [  # each overrules those before it
        (answer.unknown, method.part("rejector").reason),
        ((stats.rms > limits[..., 1]).any(axis=1), LOUD),
        ((stats.rms < limits[..., 0]).any(axis=1), QUIET),
        (answer.reasons != "", answer.reasons),
        (stats.featureless & np.logical_not(fitted.weights[FEATURELESS][top]), STOPPED),
        (~stats.rms.any(axis=1), FLAT),
    ]
    reasons, unknown = np.full(len(top), "", object), np.zeros(len(top), bool)
    for doubted, reason in doubts:
        np.copyto(reasons, np.asarray(reason, object), where=doubted)
        unknown |= doubted
    return CheckedWindows(
        verdicts=np.where(unknown, len(fitted.classes), top),
        reasons=reasons,
        probabilities=np.column_stack([answer.probabilities * ~unknown[:, None], unknown]),
        novelty=answer.novelty,
        start=stats.start,
        end=stats.end,
    )
