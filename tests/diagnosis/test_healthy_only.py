"""Fitting to healthy recordings alone."""

import numpy as np
import pytest

import jaxfault
from jaxfault import InputError, Recording, diagnose
from jaxfault.data.rig import Bearing, simulate_signal
from jaxfault.methods.rejectors.recordings import alarm_threshold
from tests.manifests import read_rows, save_rows, signal_of, write_manifest

pytestmark = pytest.mark.usefixtures("in_process")


def day(seed, label="normal"):
    """A machine whose load and speed differ from one recording to the next, but not within one."""
    rng = np.random.default_rng(seed)
    bearing = Bearing(label, severity=0.7, harmonics=tuple(rng.lognormal(-0.5, 0.5, 4)))
    signal = simulate_signal(bearing, rpm=rng.normal(1800, 20), seed=seed)
    return signal * np.float32(rng.lognormal(0, 0.1))


def history(folder, count, label="as new"):
    for seed in range(count):
        np.save(folder / f"{seed}.npy", day(seed))
    rows = [{"path": f"{seed}.npy", "label": label, "sample_rate": 12_000} for seed in range(count)]
    return save_rows(folder / "healthy.csv", rows)


def said(model, seeds, label="normal"):
    return [diagnose(model, Recording("", day(seed, label), 12_000)).prediction for seed in seeds]


def test_false_alarms_are_rare_and_faults_are_flagged(tmp_path):
    model = jaxfault.fit(history(tmp_path, 20))
    assert (model.method.name, model.classes) == ("baseline", ("as new",))
    assert said(model, range(100, 200)).count("as new") >= 95
    assert said(model, range(200, 220), "outer") == ["unknown"] * 20
    assert "by recording" in model.facts.estimate.split
    assert model.facts.estimate.scores["recording_accuracy"] >= 0.85


def test_the_false_alarm_rate_that_is_set_is_by_recording(tmp_path):
    model = jaxfault.fit(history(tmp_path, 40), "baseline[false_alarm_rate=0.3]")
    assert 15 <= said(model, range(100, 200)).count("unknown") <= 45


@pytest.mark.parametrize("count", [5, 20, 200])
def test_the_threshold_keeps_its_rate_with_few_recordings_or_many(count):
    scores = np.random.default_rng(0).normal(2, 0.2, (4000, count + 1))
    alarms = np.mean([new > alarm_threshold(np.array(old), 0.02) for new, *old in scores])
    assert 0.005 < alarms < 0.03


def test_one_recording_or_another_method_will_do_and_what_needs_classes_is_refused(tmp_path):
    lone = write_manifest(tmp_path / "lone", ["normal"], speeds=(1800,), seconds=6)
    for method in None, "spectrum-knn":
        model = jaxfault.fit(lone, method)
        assert "stretches of the same recordings" in model.facts.estimate.subject
        assert diagnose(model, Recording("", signal_of("inner"), 12_000)).prediction == "unknown"
    for method in "svm", "cnn":
        with pytest.raises(InputError, match="choose the method baseline"):
            jaxfault.fit(lone, method)
    with pytest.raises(InputError, match="'inner' is a fault"):
        jaxfault.fit(write_manifest(tmp_path, ["inner"]))


def test_its_first_fault_can_be_learnt(tmp_path):
    healthy = history(tmp_path, 8, "normal")
    new = write_manifest(tmp_path / "new", ["outer"], seconds=3, seed=50)
    grown = jaxfault.learn(jaxfault.fit(healthy), new, healthy)
    assert diagnose(grown, Recording("", signal_of("outer"), 12_000)).prediction == "outer"
    assert said(grown, [100]) == ["normal"]


def test_a_real_gearbox_is_quiet_until_a_tooth_breaks(shared_data, tmp_path):
    folder = shared_data / "machines" / "gearbox"
    rows = [row | {"path": folder / row["path"]} for row in read_rows(folder / "manifest.csv")]
    sound = [row for row in rows if row["path"].name.startswith("h")]
    model = jaxfault.fit(save_rows(tmp_path / "train.csv", sound[::2]))
    rest = [row for row in rows if row not in sound[::2]]
    verdicts = jaxfault.predict(model, save_rows(tmp_path / "rest.csv", rest))
    assert [each.prediction == "normal" for each in verdicts] == [row in sound for row in rest]
