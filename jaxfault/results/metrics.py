"""Scores from predictions. Classes are indices, and the index after the last means "unknown"."""

import numpy as np

from jaxfault.common.arrays import Bools, Floats, Ints


def score_task(
    truth: Ints,
    recording: Ints,
    probabilities: Floats,
    novelty: Floats,
    new_class: int | None = None,
) -> dict[str, float]:
    """Every metric of one task. It is open if some window's right answer is "unknown"."""
    unknown = probabilities.shape[1]
    hidden, rejected = truth == unknown, novelty > 0
    verdicts = window_verdicts(probabilities, rejected & hidden.any())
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
    else:
        scores["rejected"] = float(rejected.mean())
    if new_class is not None:
        scores["old_accuracy"] = float(right[truth != new_class].mean())
        scores["new_accuracy"] = float(right[truth == new_class].mean())
    _, first, owner = np.unique(recording, return_index=True, return_inverse=True)
    whole = _agreement(truth[first], recording_verdicts(owner, verdicts, probabilities))
    return scores | {f"recording_{name}": value for name, value in whole.items()}


def window_verdicts(probabilities: Floats, rejected: Bools) -> Ints:
    verdicts: Ints = np.where(rejected, probabilities.shape[1], probabilities.argmax(axis=1))
    return verdicts


def recording_verdicts(recording: Ints, verdicts: Ints, probabilities: Floats) -> Ints:
    """For recordings 0, 1, ...: the verdict of most windows; of equals, the more probable."""
    classes = probabilities.shape[1]
    votes = np.zeros((recording.max() + 1, classes + 1))
    np.add.at(votes, (recording, verdicts), 1)
    np.add.at(votes[:, :classes], recording, probabilities / (2 * len(recording)))
    winners: Ints = votes.argmax(axis=1)
    return winners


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
