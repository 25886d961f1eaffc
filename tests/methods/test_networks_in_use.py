from dataclasses import replace

import numpy as np
import pytest

from jaxfault.engine.fits import TrainingSet
from jaxfault.methods.pccnn import Pccnn, PccnnConformal
from jaxfault.methods.pipeline import fit_parts, predict
from jaxfault.methods.presets import MlcaeKnn
from jaxfault.windows.features import Features

LABELS = np.arange(96) % 3
SPECTRA = np.random.default_rng(0).random((96, 256), np.float32)
SPECTRA[np.arange(96), 20 + 50 * LABELS] += 5
LATE = np.arange(96) >= 72
TRAINING = TrainingSet(Features.of(SPECTRA), LABELS, ("a", "b", "c"), 0, LATE, ~LATE)


@pytest.fixture(scope="module")
def pretrained():
    return Pccnn(window=512, epochs=2).fit(TRAINING)


@pytest.mark.parametrize(
    ("transfer", "draws", "frozen"),
    [
        ("head", 2, ("backbone", "hidden")),
        ("dense", 2, ("backbone",)),
        ("dense", 0, ("backbone",)),
        ("finetune", 2, ("backbone",)),
        ("grow", 2, ()),
    ],
)
def test_frozen_weights_and_their_statistics_do_not_change_by_a_bit(
    pretrained, transfer, draws, frozen
):
    method = Pccnn(window=512, epochs=2, transfer=transfer, draws=draws)
    fitted = method.fit(replace(TRAINING, seed=1, labels=2 - LABELS, pretrained=pretrained))
    unchanged = {
        n for n, old in pretrained.weights.items() if old.tobytes() == fitted.weights[n].tobytes()
    }
    assert unchanged == {name for name in pretrained.weights if name.startswith(frozen)}
    assert fitted.losses[-1] < fitted.losses[0]


def test_the_conformal_network_never_trains_on_its_calibration_stretch():
    changed = SPECTRA.copy()
    changed[LATE] = changed[LATE, ::-1]
    sets = [TRAINING, replace(TRAINING, features=Features.of(changed))]
    first, second = (fit_parts([(PccnnConformal(window=512, epochs=1), t)])[0] for t in sets)
    differing = {n for n, array in first.weights.items() if (array != second.weights[n]).any()}
    assert differing == {"rejector/calibration"}


def test_a_diverged_fit_is_flagged_and_calls_everything_unknown():
    method = Pccnn(window=512, epochs=2, learning_rate=1e30)
    (fitted,) = fit_parts([(method, TRAINING)])
    assert "diverged" in fitted.flags
    assert next(predict([method], fitted, TRAINING.features)).unknown.all()


def test_an_encoder_with_nothing_to_tell_apart_is_flagged_as_collapsed():
    method = MlcaeKnn(window=512, epochs=3)
    assert method.fit(TRAINING).flags == []
    same = method.fit(replace(TRAINING, features=Features.of(np.ones_like(SPECTRA))))
    assert (same.flags, same.notes["live_latents"]) == (["collapsed"], 0)


def test_pretraining_has_no_target_and_so_does_not_adapt():
    plain = Pccnn(transfer="head").pretraining()
    assert Pccnn(transfer="head", objective="dann").pretraining().settings() == plain.settings()
