import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scipy.signal import resample_poly

import jaxfault
from jaxfault import FaultOrders, InputError, Recording, diagnose
from jaxfault.common.stopwatch import measured
from jaxfault.data.rig import ORDERS, Bearing, simulate_signal
from tests.manifests import read_rows, save_rows, signal_of, write_manifest

pytestmark = pytest.mark.usefixtures("in_process")

FIXTURES = Path(__file__).parents[1] / "fixtures"
KNOWN = ("normal", "inner", "outer")


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return write_manifest(tmp_path_factory.mktemp("rig"), seconds=4)


@pytest.fixture(scope="module")
def models(manifest, in_process):
    methods = {"mlcae-knn": 10, "svm": None, "cnn": 10, "pccnn[window=512]": 2}
    return {name: jaxfault.fit(manifest, name, epochs=epochs) for name, epochs in methods.items()}


def fresh(label, **more):
    return Recording(label, signal_of(label, seed=99, **more), more.get("rate", 12_000))


def test_every_method_names_known_faults_and_calls_noise_unknown(models):
    rng = np.random.default_rng(0)
    empty = [gain * rng.normal(size=12_000) for gain in (0, 1e-3, 1, 2, 1e3)]
    empty += [np.full(12_000, 3), rng.normal(size=12_000).cumsum(), np.full(12_000, 1e30)]
    for model in models.values():
        assert [diagnose(model, fresh(label)).prediction for label in KNOWN] == list(KNOWN)
        for signal in empty:
            verdict = diagnose(model, Recording("", signal.astype(np.float32), 12_000))
            assert verdict.prediction == "unknown"
        assert model.facts.estimate.scores["balanced_accuracy"] > 0.9
        assert "by condition" in model.facts.estimate.split


def test_a_higher_rate_is_resampled_and_a_lower_one_refused(models):
    faster = resample_poly(fresh("inner").signal, 4, 1)
    assert diagnose(models["svm"], Recording("", faster, 48_000)).prediction == "inner"
    with pytest.raises(InputError, match="too low for a model that listens up to 6000 Hz"):
        diagnose(models["svm"], fresh("inner", rate=8000))


def test_recordings_of_other_lengths_compile_nothing_more(models):
    diagnose(models["mlcae-knn"], fresh("inner"))
    with measured() as costs:
        for seconds in (0.1, 0.37, 2.9, 40):
            diagnose(models["mlcae-knn"], fresh("inner", seconds=seconds))
    assert "compilation" not in costs.seconds


def test_a_saved_model_predicts_the_same_in_a_new_process(models, manifest, tmp_path):
    for number, model in enumerate(models.values()):
        model.save(tmp_path / f"{number}.model")
    code = (
        "import sys, json, jaxfault; print(json.dumps([[v.windows.confidences.tolist() for v in "
        "jaxfault.predict(model, sys.argv[1])] for model in sys.argv[2:]]))"
    )
    command = [sys.executable, "-c", code, manifest, *sorted(tmp_path.glob("*.model"))]
    there = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for model, confidences in zip(models.values(), there, strict=True):
        here = [verdict.windows.confidences for verdict in jaxfault.predict(model, manifest)]
        np.testing.assert_array_equal(here, confidences)


def test_a_truncated_altered_or_newer_model_is_refused(tmp_path):
    good, path = (FIXTURES / "format-1.model").read_bytes(), tmp_path / "model"
    for content in (b"", good[:9], good[:500], good[:-1], good[:-1] + bytes([good[-1] ^ 1])):
        path.write_bytes(content)
        with pytest.raises(InputError, match="truncated or damaged"):
            jaxfault.load_model(path)
    with safe_open(FIXTURES / "format-1.model", "numpy") as file:
        metadata = file.metadata() | {"jaxfault": "2"}
    save_file(load_file(FIXTURES / "format-1.model"), path, metadata)
    with pytest.raises(InputError, match="newer jaxfault"):
        jaxfault.load_model(path)


def test_the_first_formats_still_open_whole():
    model = jaxfault.load_model(FIXTURES / "format-1.model")
    assert [diagnose(model, fresh(label)).prediction for label in KNOWN] == list(KNOWN)
    run = jaxfault.load_run(FIXTURES / "format-1-run")
    assert (run.scores.task.nunique(), len(run.fits)) == (2, 4)
    page = jaxfault.render_report([run], "html")
    assert "t-SNE" in page


@pytest.mark.parametrize("method", ["mlcae-knn", "pccnn[window=512]"])
def test_an_unknown_fault_is_learnt_and_the_old_ones_kept(models, manifest, tmp_path, method):
    new = write_manifest(tmp_path, ["rolling_element"], seed=50)
    assert diagnose(models[method], fresh("rolling_element")).prediction == "unknown"
    grown = jaxfault.learn(models[method], new, manifest)
    labels = [*KNOWN, "rolling_element"]
    assert [diagnose(grown, fresh(label)).prediction for label in labels] == labels
    assert bool(grown.facts.estimate.scores) == (method == "mlcae-knn")  # a PCCNN has seen them
    with pytest.raises(InputError, match="no recordings of rolling_element"):
        jaxfault.learn(grown, new, manifest)


def test_two_conditions_give_a_model_across_domains_but_no_estimate(manifest):
    model = jaxfault.fit(manifest, "cnn[objective=group-dro]", epochs=10)
    assert diagnose(model, fresh("outer")).prediction == "outer"
    assert not model.facts.estimate.scores
    assert "one domain" in model.facts.estimate.split


def test_a_pccnn_moves_to_another_machine_with_its_convolutions(models, tmp_path):
    old, other = (
        models["pccnn[window=512]"],
        write_manifest(tmp_path, ["normal", "rolling_element"], seconds=4),
    )
    moved = jaxfault.fit(other, start=old, epochs=2)
    assert moved.method.transfer == "dense"  # the one way that still finds unknown faults
    with patch("jaxfault.diagnosis.fitting.train_model") as train:
        jaxfault.fit(other, "pccnn[transfer=head]", start=old)
    assert train.call_args.args[1].transfer == "head"
    assert diagnose(moved, fresh("rolling_element")).prediction == "rolling_element"
    name = "backbone/conv2/kernel"
    np.testing.assert_array_equal(moved.fitted.weights[name], old.fitted.weights[name])
    with pytest.raises(InputError, match="cannot be transferred"):
        jaxfault.fit(other, start=models["svm"])
    with pytest.raises(InputError, match="source-only"):
        jaxfault.fit(other, "cmd")


def test_no_estimate_is_given_on_recordings_that_a_model_or_its_ancestor_has_seen(
    models, manifest, tmp_path
):
    def moved(source, start):
        return jaxfault.fit(source, start=start, transfer="head", epochs=1)

    child = moved(write_manifest(tmp_path / "other", seed=70), models["pccnn[window=512]"])
    assert child.facts.estimate.scores
    # The first model's recordings, trimmed, under other names.
    rows = read_rows(manifest)
    for number, row in enumerate(rows):
        np.save(tmp_path / f"{number}.npy", np.load(manifest.parent / row["path"])[700:])
        row["path"] = f"{number}.npy"
    estimate = moved(save_rows(tmp_path / "renamed.csv", rows), child).facts.estimate
    assert not estimate.scores
    assert "has trained on these" in estimate.split


def test_envelope_carries_to_another_machine_at_any_gain_and_rate():
    model, orders = jaxfault.fit("demo", "envelope"), FaultOrders(bpfi=7.3, bpfo=4.7)
    for label in KNOWN:
        harmonics = (8, 6, 5, 4, 3, 3) if label == "normal" else (1,)
        bearing = Bearing(label, resonance=2500, severity=1.5, harmonics=harmonics)
        signal = simulate_signal(bearing, rpm=615, seconds=2, sample_rate=25_600, orders=orders)
        versions = [(signal, 25_600), (1000 * signal, 25_600)]
        versions += [(resample_poly(signal, up, 2), 12_800 * up) for up in (1, 3)]
        for samples, rate in versions:
            assert (
                diagnose(model, Recording("", samples, rate, rpm=600, orders=orders)).prediction
                == label
            )
    inner_only = replace(model, fitted=replace(model.fitted, classes=("inner", "normal")))
    outer = Recording("", signal, 25_600, rpm=600, orders=orders)
    assert diagnose(inner_only, outer).prediction == "unknown"
    with pytest.raises(InputError, match="lacks rpm"):
        diagnose(model, Recording("", signal, 25_600, orders=ORDERS))
