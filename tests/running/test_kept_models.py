"""From a run to the models behind its scores."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.neighbors import KNeighborsClassifier

import jaxfault
from jaxfault import InputError
from jaxfault.methods.files import methods_in_file
from jaxfault.methods.lookup import built_in
from tests.manifests import write_manifest

pytestmark = pytest.mark.usefixtures("in_process")

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
TASK = "S1750->S1800"


@pytest.fixture
def manifest(tmp_path):
    return write_manifest(tmp_path / "rig")


def run(manifest, methods, **more):
    out = manifest.parent.with_name("run")
    return jaxfault.run(manifest, methods=methods, seeds=1, only=TASK, out=out, page=False, **more)


def inner_fault(manifest):
    return jaxfault.read_recording(manifest.with_name("inner-1800.npy"), sample_rate=12_000)


def saved_probabilities(result, method):
    windows = pd.read_parquet(result.path / "predictions")
    own = windows.query("method == @method and task == @TASK and label == 'inner'")
    return np.stack(own.probabilities)


@pytest.mark.parametrize("name", ["band-mlp", pytest.param("cnn", marks=pytest.mark.slow)])
def test_a_kept_network_gives_the_runs_answers_and_its_saliency(manifest, name):
    own = methods_in_file(EXAMPLES / "band_mlp.py")
    kind = own[0] if name == "band-mlp" else built_in(name)
    result = run(manifest, kind(stop_on="validation", window=256), epochs=3, keep_models=True)
    (method,) = set(result.scores.method)
    assert len(result.fits.validation_losses[0]) == 3
    model, recording = jaxfault.kept_model(result.path, own_methods=own), inner_fault(manifest)
    network, features = model.network(), model.features(recording)
    logits = network.head(model.embed(features))
    np.testing.assert_allclose(softmax(logits, 1), saved_probabilities(result, method), atol=1e-5)

    found = runpy.run_path(str(EXAMPLES / "saliency.py"))["saliency"](model, recording, "inner")
    peak, nudge = found.argmax(), 1e-3
    moved = features.copy()
    moved[:, peak] *= 1 + nudge
    change = (network.head(model.embed(moved)) - logits)[:, model.classes.index("inner")]
    assert found.shape == (128,)
    assert found[peak] == pytest.approx(np.abs(change).mean() / nudge, rel=0.05)


def test_models_that_were_not_kept_are_trained_again_once(manifest):
    methods = "spectrum-knn[k=1|9]"
    first = run(manifest, methods, tune=True)
    before = first.scores
    with pytest.raises(InputError, match="again with --keep-models"):
        jaxfault.kept_model(first, "spectrum-knn[k=1]")
    for keep in True, True, False:
        result = run(manifest, methods, tune=True, keep_models=keep)
    assert [call.fits_trained for call in result.record.invocations] == [2, 1, 0, 0]
    assert result.scores.equals(before)
    (file,) = result.path.glob("fits/*.safetensors")
    for k in 1, 9:
        model = jaxfault.kept_model(result, f"spectrum-knn[k={k}]")
        method, fitted = model.method, model.fitted
        voters, labels = fitted.weights["voters/points"], fitted.weights["voters/labels"]
        between = (0.52 * voters + 0.48 * np.roll(voters, len(voters) // 3, axis=0)).astype("f")
        shares = np.exp(method.part("decision").classify(method, fitted, between).logits)
        expected = KNeighborsClassifier(k).fit(voters, labels).predict_proba(between)
        np.testing.assert_allclose(shares, expected, atol=1e-6)
        assert (shares.max(axis=1).min() < 0.99) == (k > 1)
    tuned = jaxfault.kept_model(result, "spectrum-knn[tuned]")
    assert f"spectrum-knn[k={tuned.method.k}]" == result.choices.variant[0]

    file.write_bytes(file.read_bytes()[:100])
    assert run(manifest, methods, keep_models=True).record.invocations[-1].fits_trained == 1
    assert jaxfault.load_model(file).classes == tuned.classes
    for call, refusal in [
        (lambda: jaxfault.kept_model(result), "several methods"),
        (lambda: jaxfault.kept_model(result, "spectrum-knn[k=1]", seed=1), "seeds 0 to 0"),
        (lambda: jaxfault.kept_model(result, task="S1800->S1750"), "Unknown task"),
        (tuned.network, "trains no Flax network"),
    ]:
        with pytest.raises(InputError, match=refusal):
            call()
