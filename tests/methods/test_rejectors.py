"""The fence on log(1 − p), and the conformal score with band levels, against plain NumPy."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from jaxfault.engine.fits import TrainingSet
from jaxfault.methods.base import Method, Scores
from jaxfault.methods.pccnn import Pccnn
from jaxfault.methods.pipeline import fit_parts, predict
from jaxfault.methods.rejectors.bands import band_levels
from jaxfault.windows.features import Features

LABELS = np.arange(600) % 2
LATE = np.arange(600) >= 400


class TwoBins(Method):
    """Like a network that has learnt two classes, it is blind to all but what tells them apart."""

    name = "two-bins"

    def fit(self, training):
        return training.fitted({})

    def embed(self, fitted, features):
        return np.asarray(features)[:, :2]

    def classify(self, fitted, embedding):
        return Scores(embedding)


def spectra(seed):
    rng = np.random.default_rng(seed)
    made = rng.rayleigh(size=(600, 512))
    made[:, :2] = rng.normal(10, 1.5, (600, 2)) + 15 * np.eye(2)[LABELS]
    return made.astype(np.float32)


def fitted_by(method):
    training = TrainingSet(Features.of(spectra(0)), LABELS, ("a", "b"), 0, LATE, ~LATE)
    return fit_parts([(method, training)])[0]


def unknown(method, fitted, windows):
    return next(predict([method], fitted, Features.of(windows))).unknown


def test_each_fence_is_tukeys_and_the_one_on_logarithms_spares_the_tail():
    trained, tested = (softmax(spectra(s)[:, :2].astype(float), axis=1).min(axis=1) for s in (0, 1))
    shares = {}
    for rejector, scale in ("confidence", np.asarray), ("log-confidence", np.log):
        lower, upper = np.percentile(scale(trained).reshape(-1, 2), [25, 75], axis=0)
        method = TwoBins(rejector=rejector)
        rejected = unknown(method, fitted_by(method.as_fitted()), spectra(1))
        np.testing.assert_array_equal(rejected, scale(tested) > (2.5 * upper - 1.5 * lower)[LABELS])
        shares[rejector] = rejected.mean()
    assert shares["log-confidence"] < 0.02 < 0.1 < shares["confidence"]


def test_both_fences_come_from_one_training():
    assert len({Pccnn().as_fitted(), Pccnn(rejector="confidence").as_fitted()}) == 1


def test_a_model_that_was_saved_with_the_literal_fence_alone_keeps_it():
    method = TwoBins(rejector="confidence")
    fitted = fitted_by(method)
    fitted.weights = {"rejector/limits": np.array([1.0, 0.0])}
    np.testing.assert_array_equal(unknown(method, fitted, spectra(1)), LABELS == 1)


def test_band_levels_find_a_fault_that_the_embedding_is_blind_to():
    novel = spectra(2)
    novel[:, 200:300] *= 10
    found = {}
    for rejector in "conformal", "conformal-bands":
        method = TwoBins(rejector=rejector, false_unknown_rate=0.05)
        fitted = fitted_by(method)
        assert unknown(method, fitted, spectra(1)).mean() == pytest.approx(0.05, abs=0.035)
        found[rejector] = unknown(method, fitted, novel).mean()
    assert found["conformal"] < 0.1 < 0.8 < found["conformal-bands"]


def test_the_calibration_scores_are_products_of_two_distances():
    def to_five_nearest(points):
        return np.sort(cdist(points[LATE], points[~LATE]))[:, :5].mean(axis=1)

    windows = spectra(0).astype(float)
    levels = np.log((windows**2).reshape(600, 64, 8).sum(axis=2))
    levels -= levels.mean(axis=1, keepdims=True)
    scores = fitted_by(TwoBins(rejector="conformal-bands")).weights["rejector/calibration"]
    expected = to_five_nearest(windows[:, :2]) * to_five_nearest(levels)
    np.testing.assert_allclose(scores, expected, rtol=1e-4)


@pytest.mark.parametrize("bins", [8, 260])
def test_band_levels_ignore_each_channels_gain_and_are_always_finite(bins):
    windows = np.random.default_rng(0).rayleigh(size=(70, bins, 2)).astype(np.float32)
    windows[0], windows[1], windows[2, :4] = 0, np.inf, 0
    levels = band_levels(Features.of(windows))
    assert levels.shape == (70, 2 * min(bins, 64))
    assert np.isfinite(levels).all()
    louder = windows * np.float32([[[1e30, 1e-6]]])
    np.testing.assert_allclose(band_levels(Features.of(louder)), levels, atol=1e-5)
