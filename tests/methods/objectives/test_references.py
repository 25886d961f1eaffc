"""Each objective on a padded batch, against NumPy on the windows that are not padding."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from scipy.spatial.distance import cdist, pdist
from scipy.special import expit, log_softmax, softmax
from scipy.stats import entropy

from jaxfault import Batch, Domains
from jaxfault.engine.rewriting.bfloat16 import PRODUCTS, in_bfloat16
from jaxfault.methods.objectives.mixstyle import mixed_styles
from jaxfault.methods.parts import part_class
from jaxfault.nn.critic import coin_tosses

RNG = np.random.default_rng(0)
ROWS, REAL = 12, 9
SOURCE, TARGET = np.float32(RNG.normal(size=(2, ROWS, 5)) * [[[1]], [[2]]])
HEAD, LABELS = np.float32(RNG.normal(size=(5, 3))), RNG.integers(3, size=ROWS)
DOMAINS = np.array([0, 0, 0, 0, 2, 2, 2, 2, 3, 1, 1, 1])  # 1 is only padding, and 3 is one window
MASK = np.float32(np.arange(ROWS) < REAL)
BATCH = Batch(
    SOURCE, LABELS, MASK, MASK / REAL, TARGET, Domains(*[DOMAINS] * 3), 0.6, jax.random.key(0)
)
SETTINGS, WEIGHT = {"penalty": 0.7, "warm_up": 0.5}, 0.7 * np.tanh(5 * 0.2)
BOTH = np.float64([*SOURCE[:REAL], *TARGET[:REAL]])


class HeadOnly(nnx.Module):
    def embed(self, inputs):
        return inputs

    def head(self, embedding):
        return embedding @ HEAD


def built(name, **settings):
    objective = part_class("objective", name)(**settings)
    return objective, objective.equipped(HeadOnly(), (5,), nnx.Rngs(0))


def loss_of(objective, model, batch=BATCH):
    return nnx.jit(objective.loss)(model, batch)


def losses(scale=1):
    return -log_softmax(scale * BOTH[:REAL] @ HEAD, axis=1)[range(REAL), LABELS[:REAL]]


def mmd(joint):
    squared, typical = cdist(BOTH, BOTH, "sqeuclidean"), pdist(BOTH, "sqeuclidean").mean()
    kernel = sum(np.exp(-squared / (typical * 2.0**power)) for power in range(-2, 3))
    if joint:
        kernel *= np.exp(-cdist(*[softmax(BOTH @ HEAD, axis=1)] * 2, "sqeuclidean") / 1.68)
    within = kernel[:REAL, :REAL].mean() + kernel[REAL:, REAL:].mean()
    return within - 2 * kernel[:REAL, REAL:].mean()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mk-mmd", mmd(joint=False)),
        ("jmmd", mmd(joint=True)),
        ("coral", ((np.cov(BOTH[:REAL].T) - np.cov(BOTH[REAL:].T)) ** 2).sum() / (4 * 5**2)),
    ],
)
def test_a_discrepancy(name, expected):
    terms = {"cross-entropy": losses().mean(), "discrepancy": WEIGHT * expected}
    assert loss_of(*built(name, **SETTINGS)) == pytest.approx(terms, rel=1e-4)


@pytest.mark.parametrize("name", ["dann", "cdan"])
def test_a_critic_lowers_its_loss_and_the_network_raises_it(name):
    objective, model = built(name, critic_width=40, **SETTINGS)
    tosses = jax.jit(lambda: coin_tosses(jax.random.fold_in(BATCH.key, 2), (2, 2 * ROWS, 40)))()
    kept = np.asarray(tosses)[:, np.tile(MASK, 2) > 0]
    assert 0.45 < kept.mean() < 0.55
    critic = jax.tree.map(np.float64, nnx.to_pure_dict(nnx.state(model.objective)))
    probabilities = softmax(BOTH @ HEAD, axis=1)

    def expected(rows, bias=0):
        weights = np.ones(2 * REAL)
        if name == "cdan":
            rows = np.einsum("nc,nw->ncw", probabilities, rows).reshape(len(rows), -1)
            weights += np.exp(-entropy(probabilities, axis=1))
        for layer, keep in zip(("first", "second"), kept, strict=True):
            rows = (rows @ critic[layer]["kernel"] + critic[layer]["bias"]).clip(0) * keep / 0.5
        of_source = expit(rows @ critic["last"]["kernel"] + critic["last"]["bias"] + bias)[:, 0]
        sides = -np.log([of_source[:REAL], 1 - of_source[REAL:]])
        return np.average(sides, axis=1, weights=weights.reshape(2, REAL)).mean()

    def critic_loss(model, source, target):
        return objective.loss(model, BATCH._replace(inputs=source, target=target))["critic"]

    step = nnx.jit(nnx.value_and_grad(critic_loss, argnums=(0, 1, 2)))
    value, (of_model, *of_sides) = step(model, SOURCE, TARGET)
    assert value == pytest.approx(expected(BOTH), rel=1e-5)
    by_bias = (expected(BOTH, 1e-6) - expected(BOTH, -1e-6)) / 2e-6
    assert of_model.objective.last.bias[0] == pytest.approx(by_bias, rel=1e-3)
    nudges = 1e-6 * np.eye(BOTH.size).reshape(-1, *BOTH.shape)
    slopes = np.array([expected(BOTH + each) - expected(BOTH - each) for each in nudges]) / 2e-6
    padded = np.pad(slopes.reshape(2, REAL, 5), [(0, 0), (0, ROWS - REAL), (0, 0)])
    np.testing.assert_allclose(of_sides, -WEIGHT * padded, rtol=1e-3, atol=1e-8)


def test_group_dro_carries_its_weights_from_step_to_step():
    objective, model = built("group-dro", group_rate=0.5)
    by_domain = np.array([losses()[DOMAINS[:REAL] == domain].mean() for domain in (0, 2, 3)])
    weights, step = np.ones(3) / 3, nnx.jit(objective.loss)
    for _ in range(3):
        weights *= np.exp(0.5 * by_domain)
        weights /= weights.sum()
        assert step(model, BATCH) == pytest.approx(weights @ by_domain, rel=1e-5)


def test_irm_squares_each_domains_slope():
    slopes = (losses(1 + 1e-6) - losses(1 - 1e-6)) / 2e-6
    squares = [own.mean() ** 2 for own in np.split(slopes, [4, 8])]
    terms = {"cross-entropy": losses().mean(), "invariance": 0.7 * np.mean(squares)}
    assert loss_of(*built("irm", **SETTINGS)) == pytest.approx(terms, rel=1e-4)


def test_irm_gives_no_reward_for_slopes_that_cancel_in_a_batch():
    """A network with batch norm can arrange that, and would lower its loss without end."""
    objective, model = built("irm", **SETTINGS)
    for seed in range(20):
        inputs = np.float32(np.random.default_rng(seed).normal(size=SOURCE.shape))
        labels = (inputs @ HEAD).argsort(axis=1)[range(ROWS), np.where(np.arange(ROWS) % 4, 2, 1)]
        batch = BATCH._replace(inputs=inputs, labels=labels)
        assert loss_of(objective, model, batch)["invariance"] >= 0


def test_mixstyle_gives_a_window_statistics_between_its_own_and_another_domains():
    objective = part_class("objective", "mixstyle")()
    draws = jax.jit(lambda keys: jax.lax.map(lambda key: objective.draw(BATCH, key), keys))
    partners, shares = map(np.asarray, draws(jax.random.split(BATCH.key, 400)))
    assert set(partners.ravel()) == set(range(REAL))
    assert (DOMAINS[partners] != DOMAINS).all()
    mixing = shares.any(axis=1)
    assert mixing.mean() == pytest.approx(0.5, abs=0.08)
    assert shares[mixing].var() == pytest.approx(1 / 4.8, abs=0.01)  # that of Beta(0.1, 0.1)

    signal = np.float32(RNG.normal(RNG.normal(size=(ROWS, 1, 2)), 2, (ROWS, 16, 2)))
    share, partner = np.linspace(0, 1, ROWS)[:, None, None], partners[0]
    mean, deviation = signal.mean(1, keepdims=True), signal.std(1, keepdims=True)
    expected = (signal - mean) / deviation * ((1 - share) * deviation + share * deviation[partner])
    expected += (1 - share) * mean + share * mean[partner]
    mixed = jax.jit(mixed_styles)(signal, partner, jnp.linspace(0, 1, ROWS))
    np.testing.assert_allclose(mixed, expected, atol=1e-5)


def test_bfloat16_does_not_round_away_the_distances_between_large_embeddings():
    objective, model = built("mk-mmd", **SETTINGS)
    far = jax.tree.map(jnp.asarray, BATCH._replace(inputs=SOURCE + 100, target=TARGET + 100))
    with jax.default_matmul_precision(PRODUCTS.name):
        terms = jax.jit(lambda: in_bfloat16(lambda: objective.loss(model, far)))()
    assert terms["discrepancy"] == pytest.approx(WEIGHT * mmd(joint=False), rel=0.01)
