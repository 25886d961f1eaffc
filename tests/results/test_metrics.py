import numpy as np
import pytest
from sklearn import metrics

from jaxfault.results.metrics import score_windows


@pytest.mark.parametrize("seed", range(5))
def test_closed_set_scores_equal_scikit_learns_and_ignore_rejection(seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice(4, 300, p=[0.1, 0.2, 0.3, 0.4])
    votes = rng.multinomial(4, [0.25] * 4, 300) + np.eye(4)[truth]  # with many ties
    probabilities, novelty = votes / 5, rng.normal(-1, 1, 300)
    top = probabilities.argmax(axis=1)
    scores = score_windows(truth, probabilities, novelty)
    assert scores == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, top),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, top),
            "macro_f1": metrics.f1_score(truth, top, average="macro"),
            "macro_auroc": metrics.roc_auc_score(truth, probabilities, multi_class="ovr"),
        }
    )


def test_on_an_open_set_a_rejected_known_window_is_wrong():
    truth, novelty = np.array([0, 0, 1, 1, 2, 2]), np.array([-1, 1, -1, -1, 2, -0.5])
    scores = score_windows(truth, np.eye(2)[[0, 0, 1, 0, 0, 1]], novelty)
    assert scores["known_accuracy"] == scores["unknown_accuracy"] == 0.5
    assert scores["false_unknown_rate"] == 0.25
    assert scores["unknown_auroc"] == metrics.roc_auc_score(truth == 2, novelty)
