"""Parts chosen by settings."""

from dataclasses import replace

import numpy as np
import pytest

from jaxfault import Batch, Features, InputError, TrainingSet
from jaxfault.common.stopwatch import measured
from jaxfault.methods.pipeline import fit_parts
from jaxfault.suites.variants import methods_named
from tests.methods.test_stock_networks import Stock


def named(request):
    (method,) = methods_named(request, {}).values()
    return method


def test_a_preset_is_its_settings_and_a_part_brings_its_own():
    assert named("cnn-mmd[network=resnet]").settings() == named("mddan").settings()
    assert named("cnn[decision=knn]").k == 5
    assert named("cnn[objective=coral]").sees_target()
    assert named("cnn[decision=knn,k=7]").as_fitted() == named("cnn[decision=knn]").as_fitted()


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ("cnn[k=7]", "Unknown key 'k'"),
        ("cnn[penalty=2]", "Unknown key 'penalty'"),
        ("cnn[network=resent]", "Did you mean 'resnet'"),
        ("cnn[decision=knn,k=0]", "k is '0'"),
        ("mlcae-knn[network=cnn,window=528]", "multiple of 256"),
        ("mlcae-knn[decision=own]", "trains no classifier"),
        ("pccnn[network=cnn,transfer=head]", "only the network pccnn"),
        ("pccnn-conformal[inputs=waveform]", "reads spectra"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(request_, words):
    with pytest.raises(InputError, match=words):
        named(request_)


def shifted_problem():
    """The target has the source's classes, with the first class's pattern added to them all."""
    rng, labels = np.random.default_rng(0), np.arange(192) % 3
    source, target = rng.normal(0, 0.3, (2, 192, 32)) + np.sin(
        np.outer(1 + labels, np.arange(32)) / 2
    )
    source, target = Features.in_one_table(
        [Features.of(np.float32(side)) for side in (source, target + np.sin(np.arange(32) / 2))]
    )
    everything = np.ones(192, bool)
    return TrainingSet(source, labels, tuple("abc"), 0, everything, everything, target)


@pytest.mark.parametrize("objective", ["conditional-mmd", "cmd"])
def test_an_objective_pulls_the_target_to_the_source_unless_its_penalty_is_zero(objective):
    training, gaps = shifted_problem(), []
    batch = Batch(*[np.ones(192)] * len(Batch._fields))._replace(labels=training.labels)
    for penalty in 0, 0.3:
        method = Stock(objective=objective, penalty=penalty, epochs=20, learning_rate=0.01)
        fitted = method.fit(training)
        source, target = (
            method.embed(fitted, side) for side in (training.features, training.target)
        )
        gaps.append(method.part("objective").discrepancy(callable, source, target, batch))
    assert gaps[1] < 0.6 * gaps[0]
    assert np.mean(source.argmax(1) == training.labels) > 0.95


def test_a_sweep_over_continuous_settings_compiles_once():
    training, compiled = shifted_problem(), []
    for rate, penalty in (0.01, 1), (0.02, 0.5):
        method = Stock(objective="mmd", penalty=penalty, learning_rate=rate, epochs=1)
        with measured() as costs:
            fit_parts([(method, replace(training, seed=1))])
        compiled.append("compilation" in costs.seconds)
    assert compiled == [True, False]
