import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from jaxfault import FaultClassifier, InputError
from tests.manifests import signal_of

KNOWN = ("normal", "inner", "outer")
WINDOWS = np.concatenate([signal_of(label, seconds=4).reshape(-1, 1000) for label in KNOWN])
LABELS = np.repeat(KNOWN, 48)


@parametrize_with_checks([FaultClassifier("spectrum-knn")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_under_cross_validation():
    classifier = FaultClassifier(epochs=2, settings={"k": 3})
    pipeline = make_pipeline(FunctionTransformer(np.negative), classifier)
    assert cross_val_score(pipeline, WINDOWS, LABELS, cv=2, error_score="raise").min() > 0.9
    assert classifier.fit(WINDOWS, LABELS).transform(WINDOWS).shape == (144, 20)
    assert classifier.method_.k == 3
    assert classifier.is_unknown(100 * WINDOWS).all()
    np.testing.assert_allclose(classifier.predict_proba(WINDOWS).sum(axis=1), 1)


def test_flat_parameters_are_searched_and_cloned_and_a_misspelt_one_is_refused():
    pipeline = make_pipeline(FaultClassifier("spectrum-knn", settings={"k": 7}, scaling="global"))
    search = GridSearchCV(pipeline, {"faultclassifier__k": [100, 1]}, cv=2, error_score="raise")
    best = search.fit(WINDOWS, LABELS).best_estimator_[0]
    assert (best.method_.k, best.method_.scaling, clone(best).get_params()["k"]) == (1, "global", 1)
    with pytest.raises(InputError, match="Did you mean 'scaling'"):
        FaultClassifier("spectrum-knn", scalng="global").fit(WINDOWS, LABELS)


def test_its_verdicts_are_by_the_rule_of_predict():
    classifier = FaultClassifier("svm").fit(WINDOWS, LABELS)
    rows = np.concatenate([WINDOWS[:20], WINDOWS[20:31], WINDOWS[48:57], 0 * WINDOWS[:20]])
    verdicts = classifier.verdicts(rows, np.repeat(["sound", "failing", "dead"], 20))
    assert verdicts == {"sound": "normal", "failing": "inner", "dead": "unknown"}


def test_it_takes_several_channels_and_refuses_another_number():
    three = np.stack([np.resize(WINDOWS[:48], WINDOWS.shape), WINDOWS, -WINDOWS], axis=-1)
    classifier = FaultClassifier("svm").fit(three[::2], LABELS[::2])
    assert classifier.score(three[1::2], LABELS[1::2]) > 0.9
    with pytest.raises(InputError, match="same channels"):
        classifier.predict(three[..., :2])
