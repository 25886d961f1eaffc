"""The method as users meet it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import jaxfault
from jaxfault import FaultOrders, InputError, Recording, diagnose
from jaxfault.data.recording import LABELS
from jaxfault.data.rig import ORDERS
from jaxfault.methods import pipeline
from jaxfault.methods.envelope.weighing import STOPPED
from jaxfault.suites.loading import load_suite
from jaxfault.suites.variants import choose, variants
from jaxfault.windows.features import Features
from jaxfault.windows.views import Facts
from tests.methods.envelope.signals import RATE, RPM, machine, noise

OLD_MODEL = Path(__file__).parents[2] / "fixtures" / "envelope-2.model"  # fitted on `demo`
RACES = FaultOrders(ORDERS.bpfi, ORDERS.bpfo)


@pytest.fixture(scope="module")
def model():
    return jaxfault.load_model(OLD_MODEL)


def recording(signal, rpm=RPM, orders=RACES):
    return Recording("a", signal, RATE, rpm=rpm, orders=orders)


def window_answer(model, signal):
    rows = model.method.view().features(signal, np.arange(1), Facts.of(recording(signal)))
    (answer,) = pipeline.predict([model.method], model.fitted, Features.of(rows))
    return answer.reasons[0] or model.classes[answer.top[0]]


def test_a_model_with_the_old_network_answers_as_a_new_one(model, in_process, tmp_path):
    model.save(tmp_path / "again.model")
    others = jaxfault.load_model(tmp_path / "again.model"), jaxfault.fit("demo", "envelope")
    assert model.facts.estimate.scores == {}  # the saved one was of the network
    for label in LABELS:
        verdicts = [diagnose(each, recording(machine(label))) for each in (model, *others)]
        assert {(v.prediction, v.confidence) for v in verdicts} == {(label, verdicts[0].confidence)}


def test_a_ball_fault_is_named_without_bsf(model):
    assert diagnose(model, recording(machine("rolling_element"))).prediction == "rolling_element"


@pytest.mark.parametrize("error", [0.92, 0.94, 1.06, 1.08])
@pytest.mark.parametrize("label", ["inner", "outer"])
def test_a_wrong_speed_does_not_hide_a_fault(model, label, error):
    assert diagnose(model, recording(machine(label), rpm=error * RPM)).prediction == label


def test_swapped_orders_are_refused(model):
    with pytest.raises(InputError, match="look swapped"):
        diagnose(model, recording(machine("outer"), orders=FaultOrders(RACES.bpfo, RACES.bpfi)))


def test_a_stopped_machine_is_unknown(model):
    assert diagnose(model, recording(noise())).prediction == "unknown"
    assert window_answer(model, noise()) == STOPPED


def test_a_class_that_the_model_lacks_is_named_in_the_reason(model):
    inner_only = replace(model, fitted=replace(model.fitted, classes=("inner", "normal")))
    assert "reads as outer" in window_answer(inner_only, machine("outer"))


@pytest.mark.parametrize("label", ["normal", "outer"])
def test_the_channel_that_shows_most_decides(model, label):
    channels = np.column_stack([machine("normal"), machine(label), 0 * noise()])
    assert window_answer(model, channels) == label
    assert diagnose(model, recording(channels[:, :2])).prediction == label


def test_a_fault_at_the_end_of_a_short_recording_is_read(model):
    turns = round(RATE * 60 / RPM)
    signal = np.concatenate([machine("normal")[: 52 * turns], machine("outer")[: 43 * turns]])
    assert diagnose(model, recording(signal)).prediction == "outer"


@pytest.mark.parametrize("key", ["window", "hop"])
def test_window_and_hop_are_not_its_settings(key, tmp_path):
    path = tmp_path / "suite.toml"
    path.write_text(f'title = "A"\n[[data]]\nsimulated = {{}}\n[settings.all]\n{key} = 512')
    suite = load_suite(path)
    built = variants(suite, choose(suite, ["envelope", "svm"]), {"epochs": 2})
    assert [method.settings().get(key) for method in built.values()] == [None, 512]
    with pytest.raises(InputError, match=key):
        variants(suite, choose(suite, f"envelope[{key}=64]"), {})
