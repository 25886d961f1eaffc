"""A verdict is right, or it is unknown and says why."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import jaxfault
from jaxfault import Recording, diagnose
from jaxfault.data.rig import ORDERS
from tests.manifests import read_rows, save_rows, signal_of, write_manifest

pytestmark = pytest.mark.usefixtures("in_process")

BAND_MLP = Path(__file__).parents[2] / "docs" / "examples" / "band_mlp.py"


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    path = write_manifest(tmp_path_factory.mktemp("rig"), seconds=4)
    return save_rows(path, [row | vars(ORDERS) for row in read_rows(path)])


@pytest.fixture(scope="module")
def models(manifest, in_process):
    return {name: jaxfault.fit(manifest, name) for name in ("svm", "spectrum-knn", "envelope")}


def recording(*signals):
    signal = np.concatenate(signals).astype(np.float32)
    return Recording("", signal, 12_000, rpm=1800, orders=ORDERS)


def part(label, seconds):
    return signal_of(label, seconds=seconds, seed=99)


@pytest.mark.parametrize("method", ["svm", "spectrum-knn", "envelope"])
def test_a_fault_in_the_last_45_percent_is_the_verdict_with_its_times(models, method):
    verdict = diagnose(models[method], recording(part("normal", 5.5), part("outer", 4.5)))
    assert (verdict.prediction, verdict.reason) == ("outer", "")
    assert verdict.stretch == pytest.approx((5.5, 10), abs=2.4 if method == "envelope" else 0.2)
    assert verdict.confidence > 0.5


def test_two_seconds_of_fault_in_a_minute_count_and_a_stray_window_does_not(models):
    healthy = part("normal", 30)
    lasting = diagnose(models["svm"], recording(healthy, part("inner", 2), healthy))
    assert lasting.prediction == "inner"
    stray = diagnose(models["svm"], recording(healthy, part("inner", 0.2), healthy))
    assert "inner" in stray.windows.predictions
    assert (stray.prediction, stray.stretch, stray.reason) == ("normal", None, "")
    assert stray.novelty < 0


@pytest.mark.parametrize("method", ["svm", "envelope"])
@pytest.mark.parametrize("gain", [1e-3, 1])
def test_a_stopped_machine_is_unknown(models, method, gain):
    noise = gain * np.random.default_rng(0).normal(size=48_000)
    verdict = diagnose(models[method], recording(noise))
    assert verdict.prediction == "unknown"
    assert "seems stopped" in verdict.reason


def test_a_machine_that_stops_or_a_sensor_that_dies_partway_is_not_normal(models):
    hum = 1e-2 * np.sin(np.arange(24_000) * 2 * np.pi * 50 / 12_000)
    for rest, words in (hum, "far below"), (np.full(24_000, 0.1), "constant"):
        verdict = diagnose(models["svm"], recording(part("normal", 4), rest))
        assert verdict.prediction == "unknown"
        assert words in verdict.reason
        assert verdict.stretch == pytest.approx((4, 6), abs=0.1)


@pytest.mark.parametrize("gain", [1e-3, 1 / 9.81, 9.81, 1e3])
def test_other_units_are_unknown_unless_gain_is_nothing_to_the_method(models, gain):
    scaled = recording(gain * part("normal", 4))
    verdict = diagnose(models["svm"], scaled)
    assert verdict.prediction == "unknown"
    assert "other units" in verdict.reason
    assert diagnose(models["envelope"], scaled).prediction == "normal"


def test_a_users_network_that_ignores_gain_is_right_in_any_unit(manifest):
    model = jaxfault.fit(manifest, BAND_MLP, epochs=5)
    assert diagnose(model, recording(1000 * part("inner", 2))).prediction == "inner"


def test_an_unknown_verdict_gives_the_rejectors_reason_or_the_methods_own(models):
    verdict = diagnose(models["svm"], recording(part("rolling_element", 2)))
    assert (verdict.prediction, verdict.reason) == ("unknown", "far from the training windows")
    assert verdict.novelty > 0

    class Wary(type(models["svm"].method)):
        def classify(self, fitted, embedding):
            return jaxfault.Scores(np.zeros((len(embedding), 3)), reasons="a feeling")

    wary = replace(models["svm"], method=Wary(decision="own", window=models["svm"].method.window))
    assert diagnose(wary, recording(part("normal", 1))).reason == "a feeling"


def test_the_estimate_and_a_run_score_what_predict_says(tmp_path):
    """Two recordings at the second speed are louder, which the rejector does not let pass."""
    manifest = write_manifest(tmp_path, seconds=2)
    rows = read_rows(manifest)
    for row in rows[3:5]:
        np.save(tmp_path / row["path"], 1.5 * np.load(tmp_path / row["path"]))
    sides = [save_rows(tmp_path / f"{n}.csv", rows[3 * n : 3 * n + 3]) for n in (0, 1)]
    right = [
        verdict.prediction == row["label"]
        for train, test in (sides, sides[::-1])
        for verdict, row in zip(
            jaxfault.predict(jaxfault.fit(train, "svm"), test), read_rows(test), strict=True
        )
    ]
    assert 0 < np.mean(right) < 0.9
    estimate = jaxfault.fit(manifest, "svm").facts.estimate
    assert estimate.scores["recording_accuracy"] == pytest.approx(np.mean(right))
    run = jaxfault.run(manifest, methods=["svm"], seeds=1, out=tmp_path / "run")
    scores = run.scores.groupby("metric").value.mean()
    assert scores["recording_accuracy"] == pytest.approx(np.mean(right))
    assert "a saved model would give" in jaxfault.render_report([run], "html")


def test_the_estimate_says_what_it_is_of(manifest, models):
    subject = models["svm"].facts.estimate.subject
    assert "other conditions. It is no estimate for another bearing" in subject
    rows = [row | {"bearing": row["path"]} for row in read_rows(manifest)]
    named = jaxfault.fit(save_rows(manifest.with_name("named.csv"), rows), "level-only")
    assert named.facts.estimate.subject == "An estimate for other bearings in the same machine."


def test_what_cannot_be_held_out_gives_a_model_and_says_why_it_has_no_estimate(tmp_path):
    short = write_manifest(tmp_path / "short", speeds=(1800,), seconds=0.2)
    assert "shorter than one window" in jaxfault.fit(short, "level-only").facts.estimate.split
    copied = write_manifest(tmp_path)
    np.save(tmp_path / "inner-1800.npy", 2 * np.load(tmp_path / "inner-1750.npy"))
    estimate = jaxfault.fit(copied, "level-only").facts.estimate
    assert not estimate.scores
    assert "is a duplicate of" in estimate.split
