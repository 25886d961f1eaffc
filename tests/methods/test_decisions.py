"""Thresholds, discrepancies and the SVM against independent references."""

import jax
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from jaxfault.engine.fits import TrainingSet
from jaxfault.engine.learner import Batch
from jaxfault.methods.objectives import discrepancies
from jaxfault.methods.objectives.coral import Coral
from jaxfault.methods.pipeline import fit_parts, predict
from jaxfault.methods.presets import SpectrumKnn, Svm
from jaxfault.methods.rejectors.confidence import confidence_limits, confidence_novelty
from jaxfault.methods.rejectors.distance import conformal_threshold
from jaxfault.windows.features import Features

SOURCE, TARGET = np.random.default_rng(0).random((2, 24, 6), np.float32)
TARGET += 0.5
MASK = np.float32([1] * 20 + [0] * 4)
CLASSES = np.arange(24) % 3, np.arange(24) % 2  # the third is on one side only


def test_thresholds_match_float64_where_probabilities_are_within_1e_9_of_one():
    labels = np.arange(900) % 3
    logits = (np.random.default_rng(0).normal(0, 0.7, (900, 4)) + 27 * np.eye(4)[labels]).astype(
        np.float32
    )
    labels[:30] = (labels[:30] + 1) % 3  # misclassified windows play no part
    odds = np.exp(logits.astype(np.float64))
    p = (odds / odds.sum(axis=1, keepdims=True)).max(axis=1)
    assert (1 - p < 1e-9).all()
    assert (p.astype(np.float32) == 1).all()
    thresholds = np.ones(4)
    for label in range(3):
        q1, q3 = np.percentile(p[30:][labels[30:] == label], [25, 75])
        thresholds[label] = q1 - 1.5 * (q3 - q1)
    limits = confidence_limits(logits, labels)
    np.testing.assert_allclose(limits, 1 - thresholds, rtol=1e-4)
    rejected = confidence_novelty(logits, limits) > 0
    np.testing.assert_array_equal(rejected, p < thresholds[logits.argmax(axis=1)])
    assert 0 < rejected.mean() < 0.2
    assert confidence_novelty(np.float32([[0, 0, 0, 90]]), limits) > 0


@pytest.mark.parametrize(("rate", "overlap"), [(0.005, 1), (0.05, 1), (0.005, 8)])
def test_the_conformal_threshold_gives_the_rate_that_was_set(rate, overlap):
    draws = np.random.default_rng(0).exponential(size=(400, 999))
    achieved = np.mean(
        [np.exp(-conformal_threshold(each.repeat(overlap), rate, overlap)) for each in draws]
    )
    assert achieved == pytest.approx(rate, rel=0.08)


def numpy_mmd(source, target, both):
    typical = cdist(both, both, "sqeuclidean").sum() / (len(both) * (len(both) - 1))

    def similarity(a, b):
        squared = cdist(a, b, "sqeuclidean")
        return sum(np.exp(-squared / (typical * width)).mean() for width in (0.25, 0.5, 1, 2, 4))

    return similarity(source, source) + similarity(target, target) - 2 * similarity(source, target)


def numpy_cmd(source, target):
    gaps = [source.mean(0) - target.mean(0)]
    for order in range(2, 6):
        gaps += [((source - source.mean(0)) ** order - (target - target.mean(0)) ** order).mean(0)]
    return sum(map(np.linalg.norm, gaps))


def conditional(source, target, mask):
    return discrepancies.conditional_mmd(source, target, *(np.eye(3)[c] for c in CLASSES), mask)


def coral(source, target, mask):
    return Coral().discrepancy(None, source, target, Batch(*[mask] * len(Batch._fields)))


def test_each_discrepancy_matches_numpy_and_ignores_padding():
    source, target = SOURCE[:20].astype(float), TARGET[:20].astype(float)
    both, (ours, theirs) = np.vstack([source, target]), (each[:20] for each in CLASSES)
    by_class = [numpy_mmd(source[ours == c], target[theirs == c], both) for c in (0, 1)]
    for function, expected in (
        (discrepancies.marginal_mmd, numpy_mmd(source, target, both)),
        (conditional, np.mean(by_class)),
        (coral, ((np.cov(source.T) - np.cov(target.T)) ** 2).sum() / (4 * 6**2)),
        (discrepancies.central_moment_discrepancy, numpy_cmd(source, target)),
    ):
        assert jax.jit(function)(SOURCE, TARGET, MASK) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    "function", [discrepancies.marginal_mmd, conditional, discrepancies.central_moment_discrepancy]
)
def test_descending_each_discrepancy_shrinks_a_planted_shift(function):
    slope = jax.jit(jax.grad(lambda shift: function(SOURCE, TARGET - 0.5 + shift[None], MASK)))
    shift = np.full(6, 0.5, np.float32)
    for _ in range(100):
        shift -= 0.03 * np.asarray(slope(shift))
    assert np.abs(shift).mean() < 0.15


@pytest.mark.parametrize("classes", [2, 4])
def test_the_svm_kept_as_arrays_decides_as_scikit_learns(classes):
    labels = np.arange(400) % classes
    table = (np.random.default_rng(0).normal(size=(400, 8)) + np.eye(8)[labels]).astype(np.float32)
    everything, method = np.ones(200, bool), Svm()
    names = tuple(map(str, range(classes)))
    training = TrainingSet(Features.of(table[:200]), labels[:200], names, 0, everything, everything)
    (fitted,) = fit_parts([(method, training)])
    scaled = method.embed(fitted, Features.of(table))
    oracle = SVC(break_ties=True).fit(scaled[:200], labels[:200])
    ours = next(predict([method], fitted, Features.of(table[200:]))).top
    np.testing.assert_array_equal(ours, oracle.predict(scaled[200:]))


def test_one_window_a_class_is_enough_for_the_vote():
    windows, everything = np.eye(3, 8, dtype=np.float32), np.ones(3, bool)
    training = TrainingSet(Features.of(windows), np.arange(3), "abc", 0, everything, everything)
    (fitted,) = fit_parts([(SpectrumKnn(), training)])
    assert list(next(predict([SpectrumKnn()], fitted, Features.of(0.9 * windows))).top) == [0, 1, 2]
