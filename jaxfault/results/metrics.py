"""Scores from predictions. Classes are indices, and the index after the last means "unknown".

The tests hold these to scikit-learn's, which would cost each worker nearly a second to import and
each task over ten times as long.
"""

from collections.abc import Sequence

import numpy as np

from jaxfault.common.arrays import Bools, Floats, Ints
from jaxfault.methods.verdicts.checks import CheckedWindows
from jaxfault.methods.verdicts.recordings import decide_each


def score_windows(
    truth: Ints, probabilities: Floats, novelty: Floats, new_class: int | None = None
) -> dict[str, float]:
    """A method's own answers on one task. It is open if some window's right one is "unknown"."""
    unknown = probabilities.shape[1]
    hidden, rejected = truth == unknown, novelty > 0
    verdicts = np.where(rejected & hidden.any(), unknown, probabilities.argmax(axis=1))
    right = verdicts == truth
    evidence = np.column_stack([probabilities, novelty])
    scores = _agreement(truth, verdicts) | {"macro_f1": _macro_f1(truth, verdicts)}
    if len(present := np.unique(truth)) > 1:
        scores["macro_auroc"] = float(np.mean([auroc(truth == c, evidence[:, c]) for c in present]))
    if hidden.any():
        scores["known_accuracy"] = float(right[~hidden].mean())
        scores["unknown_accuracy"] = float(right[hidden].mean())
        scores["unknown_auroc"] = auroc(hidden, novelty)
        scores["false_unknown_rate"] = float(rejected[~hidden].mean())
    if new_class is not None:
        scores["old_accuracy"] = float(right[truth != new_class].mean())
        scores["new_accuracy"] = float(right[truth == new_class].mean())
    return scores


def score_verdicts(
    truth: Ints, recording: Ints, windows: CheckedWindows, classes: Sequence[str]
) -> dict[str, float]:
    """The verdicts that a saved model would give, where `recording` numbers each window's."""
    first = np.unique(recording, return_index=True)[1]
    whole = _agreement(truth[first], decide_each(windows, recording, classes))
    scores = {f"recording_{name}": value for name, value in whole.items()}
    if truth.max() < len(classes):
        scores["rejected"] = float(np.mean(windows.verdicts == len(classes)))
    return scores


def score_validation(truth: Ints, probabilities: Floats) -> dict[str, float]:
    """By top class. Brier's score, halved to lie from 0 to 1, parts methods that tie on those."""
    errors = probabilities - np.eye(probabilities.shape[1])[truth]
    scores = _agreement(truth, probabilities.argmax(axis=1))
    scores["brier_score"] = float(np.mean(np.sum(errors**2, axis=1)) / 2)
    return {f"validation_{name}": value for name, value in scores.items()}


def auroc(positive: Bools, score: Floats) -> float:
    """The chance that a positive scores above a negative, with ties counting half."""
    negatives = np.sort(score[~positive])
    below = sum(np.searchsorted(negatives, score[positive], side) for side in ("left", "right"))
    return float(np.mean(below) / (2 * len(negatives)))


def _agreement(truth: Ints, verdicts: Ints) -> dict[str, float]:
    right = truth == verdicts
    recalls = [right[truth == label].mean() for label in np.unique(truth)]
    return {"accuracy": float(right.mean()), "balanced_accuracy": float(np.mean(recalls))}


def _macro_f1(truth: Ints, verdicts: Ints) -> float:
    pairs = [(truth == label, verdicts == label) for label in np.union1d(truth, verdicts)]
    return float(
        np.mean([2 * (is_ & said).sum() / (is_.sum() + said.sum()) for is_, said in pairs])
    )
