"""A triaxial sensor, where each fault shows on one axis alone."""

import numpy as np
import pytest
from flax import nnx

import jaxfault
from jaxfault import InputError, NetworkMethod, Recording, diagnose
from jaxfault.windows.noise_test import is_featureless
from tests.manifests import read_rows, save_rows, signal_of

pytestmark = pytest.mark.usefixtures("in_process")

AXES = {"normal": None, "inner": 1, "outer": 2, "rolling_element": 0}
KNOWN = ["normal", "inner", "outer"]


class Triaxial(nnx.Module):
    def __init__(self, channels, classes, rngs):
        self.conv = nnx.Conv(channels, 8, 9, strides=4, rngs=rngs)
        self.head = nnx.Linear(8, classes, rngs=rngs)

    def embed(self, spectra):
        return nnx.relu(self.conv(spectra / 30)).mean(axis=1)


class Mine(NetworkMethod):
    name = "mine"
    learning_rate: float = 0.02

    def network(self, shape, classes, rngs):
        return Triaxial(shape[-1], classes, rngs)


def three_axes(label, seed):
    labels = [label if axis == AXES[label] else "normal" for axis in range(3)]
    return np.column_stack([signal_of(x, seconds=3, seed=[seed, n]) for n, x in enumerate(labels)])


def manifest_of(folder, labels, first_seed=0):
    folder.mkdir(exist_ok=True)
    rows = []
    for seed, label in enumerate(2 * labels, first_seed):
        np.save(folder / f"{seed}.npy", three_axes(label, seed))
        facts = {"condition": len(rows) // len(labels), "channel": "1,2,3", "sample_rate": 12_000}
        rows.append({"path": f"{seed}.npy", "label": label, **facts})
    return save_rows(folder / "manifest.csv", rows)


@pytest.mark.parametrize("method", ["cnn", Mine])
def test_three_channels_go_through_run_fit_and_predict(tmp_path, method):
    manifest = manifest_of(tmp_path, KNOWN)
    run = jaxfault.run(manifest, methods=[method], seeds=1, epochs=15, out=tmp_path / "run")
    assert run.scores.query("metric == 'accuracy'").value.min() > 0.9
    jaxfault.fit(manifest, method, epochs=15).save(tmp_path / "model")
    model = jaxfault.load_model(tmp_path / "model", [Mine])
    verdicts = jaxfault.predict(model, manifest_of(tmp_path / "new", KNOWN, 50))
    assert [verdict.prediction for verdict in verdicts] == 2 * KNOWN
    with pytest.raises(InputError, match="fitted to 3 channels, and this has 1"):
        jaxfault.predict(model, tmp_path / "0.npy", channel="2", sample_rate=12_000)


def test_a_fault_is_learnt_on_three_channels_and_a_dead_one_is_noticed(tmp_path):
    manifest = manifest_of(tmp_path, KNOWN)
    new = manifest_of(tmp_path / "new", ["rolling_element"], 50)
    model = jaxfault.learn(jaxfault.fit(manifest, "svm"), new, manifest)
    ball = Recording("", three_axes("rolling_element", 99), 12_000)
    assert diagnose(model, ball).prediction == "rolling_element"
    dead = three_axes("normal", 99) * np.float32([[1, 1, 0]])
    assert "far below" in diagnose(model, Recording("", dead, 12_000)).reason


def test_sources_must_have_as_many_channels_and_share_none(tmp_path):
    manifest = manifest_of(tmp_path, KNOWN)
    two = save_rows(tmp_path / "two.csv", [row | {"channel": "1,2"} for row in read_rows(manifest)])
    with pytest.raises(InputError, match="as many channels"):
        jaxfault.learn(jaxfault.fit(manifest, "level-only"), two, manifest)
    signal = np.load(tmp_path / "5.npy")
    signal[:, 0] = 3 * np.load(tmp_path / "0.npy")[:, 2]
    np.save(tmp_path / "5.npy", signal)
    with pytest.raises(InputError, match="is a duplicate of"):
        jaxfault.run(manifest, methods=["svm"], out=tmp_path / "run")


def test_several_channels_are_noise_only_if_each_is():
    signal = np.random.default_rng(0).normal(size=(24_000, 3))
    assert is_featureless(signal)
    signal[:, 2] = signal_of("normal", seconds=2)
    assert not is_featureless(signal)
