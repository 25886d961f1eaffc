"""The standard networks, the forest, and users' methods that have their names."""

import jax
import numpy as np
import pytest
from flax import nnx
from scipy import signal, stats
from sklearn.ensemble import RandomForestClassifier

import jaxfault
from jaxfault import Facts, Features, InputError, TrainingSet
from jaxfault.methods.forest import Forest
from jaxfault.nn.inputs import standardised
from jaxfault.suites.loading import load_suite
from jaxfault.suites.variants import choose, variants
from tests.manifests import write_manifest
from tests.methods.test_parts import named

WINDOWS = np.float32(np.random.default_rng(0).gamma(2, size=(90, 256)))


def layout(request, shape):
    blueprint = named(request).blueprint(shape, range(10))
    return nnx.eval_shape(lambda: blueprint.built(jax.random.key(0)))


@pytest.mark.parametrize(
    ("request_", "length", "kernels"),
    [  # Worked out from each paper's table of layers.
        ("wdcnn", 2048, 16 * 64 + 3 * (16 * 32 + 32 * 64 + 2 * 64 * 64) + 192 * 100 + 1000),
        ("udtl", 1024, 16 * 15 + 3 * (16 * 32 + 32 * 64 + 64 * 128) + 512 * 256 + 2560),
        ("resnet-18", 1024, 448 + 3 * (4 * 64**2 + 3.5 * 344_064) + 344_064 / 2 + 5120),
    ],
)
def test_a_network_has_its_published_size(request_, length, kernels):
    weights = nnx.to_flat_state(nnx.state(layout(request_, (length,))))
    assert sum(leaf.size for path, leaf in weights if path[-1] == "kernel") == kernels


@pytest.mark.parametrize(
    ("request_", "shape", "critic"),
    [
        ("dann", (512,), (100, 400)),
        ("cdan", (777, 3), (1000, 400)),
        ("dann[network=resnet-18]", (300,), (512, 1024)),
        ("dann[network=udtl,bottleneck=true]", (64, 2), (256, 1024)),
    ],
)
def test_a_critic_fits_the_embedding_at_any_length_and_number_of_channels(request_, shape, critic):
    assert layout(request_, shape).objective.first.kernel.shape == critic


def test_each_window_is_standardised_by_itself_and_a_flat_one_is_zeros():
    scaled = jax.jit(standardised)(np.float32([*WINDOWS[:3], np.full(256, 2)]))[..., 0]
    np.testing.assert_allclose(scaled, [*stats.zscore(WINDOWS[:3], 1), np.zeros(256)], atol=1e-5)


def test_the_classical_features_are_scipys():
    features = Forest(window=256).view().transform(np.float32([*WINDOWS, np.ones(256)]), Facts(1))
    frequencies, power = signal.periodogram(WINDOWS, return_onesided=False)
    frequencies, power = np.abs(frequencies[1:129]), power[:, 1:129]
    expected = {
        0: WINDOWS.std(axis=1),
        3: np.ptp(WINDOWS, axis=1),
        4: stats.skew(WINDOWS, axis=1),
        5: stats.kurtosis(WINDOWS, axis=1, fisher=False),
        6: np.abs(stats.zscore(WINDOWS, axis=1)).max(axis=1),
        10: power @ frequencies / power.sum(axis=1),
        15: stats.entropy(power, axis=1),
        23: power[:, -16:].sum(axis=1) / power.sum(axis=1),
    }
    np.testing.assert_allclose(features[:-1, list(expected)].T, list(expected.values()), 1e-4)
    assert features.shape == (91, 24)
    assert np.isfinite(features).all()


def test_the_forest_votes_as_scikit_learns_does():
    method, labels, everything = Forest(trees=7), np.arange(60) % 3, np.ones(60, bool)
    rows = Features.of(WINDOWS[:, :9])
    fitted = method.fit(TrainingSet(rows[:60], labels, tuple("abc"), 5, everything, everything))
    embedding = method.embed(fitted, rows)
    oracle = RandomForestClassifier(7, random_state=5).fit(embedding[:60], labels)
    votes = np.exp(method.classify(fitted, embedding).logits)
    np.testing.assert_allclose(votes, oracle.predict_proba(embedding), atol=1e-6)


@pytest.mark.usefixtures("in_process")
def test_a_users_method_may_have_a_standard_name_and_its_model_is_told_apart(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "from jaxfault.methods.presets import LevelOnly\n"
        "class Mine(LevelOnly):\n    name = 'forest'\n"
    )
    manifest, mine = write_manifest(tmp_path / "rig", seconds=1), type(named(file))
    jaxfault.fit(manifest, file).save(tmp_path / "mine.model")
    jaxfault.fit(manifest, "forest[trees=3]").save(tmp_path / "ours.model")
    assert isinstance(jaxfault.load_model(tmp_path / "mine.model", [mine]).method, mine)
    for own in [], [mine]:
        assert jaxfault.load_model(tmp_path / "ours.model", own).method == Forest(trees=3)
    with pytest.raises(InputError, match="--method-file"):
        jaxfault.load_model(tmp_path / "mine.model")
    with pytest.raises(InputError, match="Two different methods are named forest"):
        jaxfault.run("demo", methods=[file, "forest"], out=tmp_path / "run")


@pytest.mark.parametrize("name", ["cwru-10", "paderborn-13"])
def test_the_standard_suites_have_udtls_schedule_and_fewer_epochs_scale_it(name):
    suite = load_suite(name)
    choices = choose(suite, ["udtl", "dann[network=udtl]"])
    for overrides, expected in ({}, [50, 150, 250, 300]), ({"epochs": 60}, [10, 30, 50, 60]):
        plain, adapting = variants(suite, choices, overrides).values()
        first, second = (phase.settings for phase in adapting.phases())
        ends = first["epochs"] + second["epochs"] * np.array([0, *second["rate_drops"], 1])
        assert ends == pytest.approx(expected, abs=0.02)
        assert (plain.bottleneck, adapting.bottleneck) == (False, True)
