"""The rule of choice, against pandas and scikit-learn, on made-up scores."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, brier_score_loss

from jaxfault.results.metrics import score_validation
from jaxfault.results.tuning import with_choices
from tests.report.made_up_runs import CLASSES, fit, method, part


def test_validation_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    truth, probabilities = rng.integers(3, size=50), rng.dirichlet(np.ones(3), 50)
    scores = score_validation(truth, probabilities)
    brier = brier_score_loss(truth, probabilities, scale_by_half=True)
    balanced = balanced_accuracy_score(truth, probabilities.argmax(axis=1))
    assert scores["validation_brier_score"] == pytest.approx(brier)
    assert scores["validation_balanced_accuracy"] == pytest.approx(balanced)


@pytest.mark.parametrize(
    ("protocol", "lead"), [("grouped", "accuracy"), ("unseen-bearing", "balanced_accuracy")]
)
def test_each_task_takes_its_own_best_mean_over_the_seeds_that_all_variants_have(protocol, lead):
    rng, seeds = np.random.default_rng(0), {"a[x=1]": 3, "a[x=2]": 2, "a[x=3]": 3, "b": 3}
    one = part({name: method(count) for name, count in seeds.items()}, protocol=protocol)
    fits, rows = [], []
    for name, count in seeds.items():
        for seed, task in ((seed, task) for seed in range(count) for task in one.tasks):
            fits.append(fit(one, name, task, seed, CLASSES, 1, rng))
            scores = fits[-1].scores[task.name]
            scores |= score_validation(np.arange(999) % 3 // 2, rng.dirichlet([1, 1], 999))
            rows.append({"method": name, "task": task.name, "seed": seed} | scores)
    means = (
        pd.DataFrame(rows).query("seed < 2 and method != 'b'").groupby(["task", "method"]).mean()
    )

    tuned, borrowed = with_choices(one, fits)
    assert list(tuned.methods) == [*seeds, "a[tuned]", "a[oracle]"]
    for name, metric in ("a[tuned]", f"validation_{lead}"), ("a[oracle]", lead):
        best = dict(list(means[metric].groupby("task").idxmax()))
        assert len(set(best.values())) > 1
        assert {task: c.variant for task, c in tuned.methods[name].choices.items()} == best
        own = [each.scores[each.tasks[0]][lead] for each in borrowed if each.method == name]
        assert np.mean(own) == pytest.approx(means[lead][list(best.items())].mean())
