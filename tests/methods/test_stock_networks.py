"""Networks as the Flax docs teach them, against a plain Flax loop."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import nnx

from jaxfault import Features, InputError, NetworkMethod, Phase, TrainingSet
from jaxfault.engine.device import Compute
from jaxfault.engine.weights import weights_of

LABELS = np.arange(21) % 3
WINDOWS = np.float32(np.random.default_rng(0).normal(size=(21, 32)) * (1 + LABELS[:, None]))


class Calls(nnx.Variable):
    pass


class Network(nnx.Module):
    """With `__call__` alone, a bare array, and state of a kind that the engine cannot know."""

    def __init__(self, dropout, rngs):
        self.taper, self.calls = jnp.hanning(32), Calls(jnp.zeros(()))
        self.conv = nnx.Conv(1, 4, 5, 2, use_bias=False, rngs=rngs)
        self.norm = nnx.BatchNorm(4, momentum=0.5, rngs=rngs)
        self.dropout, self.head = nnx.Dropout(dropout, rngs=rngs), nnx.Linear(32, 3, rngs=rngs)

    def __call__(self, x):
        self.calls[...] += 1
        x = nnx.relu(self.norm(self.conv((x * self.taper[None])[..., None])))
        return self.head(self.dropout(nnx.max_pool(x, (2,), (2,)).reshape(len(x), -1)))


class Stock(NetworkMethod):
    name = "stock"
    epochs: int = 4
    learning_rate: float = 0.03
    dropout: float = 0

    def network(self, shape, classes, rngs):
        return Network(self.dropout, rngs)


def training(seed=0, **more):
    everything = np.ones(21, bool)
    return TrainingSet(
        Features.of(WINDOWS), LABELS, tuple("abc"), seed, everything, everything, **more
    )


@pytest.mark.parametrize("stacked", [False, True])
def test_a_padded_batch_trains_and_answers_as_a_plain_loop_does_without_padding(stacked):
    model = Network(0, nnx.Rngs(jax.random.key(0)))
    optimizer = nnx.Optimizer(model, optax.adam(0.03), wrt=nnx.Param)

    @nnx.jit
    def step(model, optimizer):
        loss = optax.softmax_cross_entropy_with_integer_labels
        optimizer.update(model, nnx.grad(lambda model: loss(model(WINDOWS), LABELS).mean())(model))

    for _ in range(4):
        step(model, optimizer)
    with Compute(device="cpu", stacked=stacked).activated():
        fitted = Stock().fit(training())
    for name, expected in weights_of(model).items():
        np.testing.assert_allclose(fitted.weights[name], expected, atol=2e-5, err_msg=name)
    model.eval()
    np.testing.assert_allclose(
        Stock().embed(fitted, Features.of(WINDOWS)), model(WINDOWS), atol=1e-4
    )


def test_dropout_follows_the_seed_changes_each_step_and_is_off_in_inference():
    method, start = Stock(dropout=0.5, learning_rate=1e-12), Stock().fit(training()).weights

    class SameStart(Stock):
        def prepared(self, training):
            return type(training)(**vars(training) | {"given": start})

    fits = [SameStart(**dict(method)).fit(training(seed)) for seed in (0, 0, 1)]
    assert fits[0].losses == fits[1].losses
    assert len({round(loss, 3) for fit in fits[1:] for loss in fit.losses}) == 8
    features = Features.of(WINDOWS)
    np.testing.assert_array_equal(method.embed(fits[0], features), Stock().embed(fits[0], features))


def test_a_phase_goes_on_from_the_last_and_a_frozen_batch_norm_keeps_its_statistics():
    class Phased(Stock):
        frozen: str = "norm"

        def phases(self):
            return [Phase(), Phase(("conv", self.frozen), {"epochs": 2})]

    first, both = Stock().fit(training()), Phased().fit(training())
    changed = {name for name, array in first.weights.items() if (array != both.weights[name]).any()}
    assert changed == {"head/kernel", "head/bias", "calls"}
    assert (both.losses[:4], len(both.losses), both.train_windows) == (first.losses, 6, 6 * 21)
    with pytest.raises(InputError, match="Did you mean 'norm'"):
        Phased(frozen="nrom").fit(training())


def test_the_step_after_training_is_given_the_target():
    class Centring(Stock):
        adapts = True

        def adapt(self, fitted, target):
            fitted.weights["head/bias"] = fitted.weights["head/bias"] - self.embed(
                fitted, target
            ).mean(0)
            return fitted

    target = Features.of(WINDOWS + 1)
    logits = Centring().embed(Centring().fit(training(target=target)), target)
    np.testing.assert_allclose(logits.mean(axis=0), 0, atol=1e-5)


def test_a_schedule_that_compares_the_learning_rate_with_a_number_still_trains():
    class Scheduled(Stock):
        def optimizer(self):
            return optax.adam(self.learning_rate if self.learning_rate > 0.02 else 0.0)

    np.testing.assert_allclose(
        Scheduled().fit(training()).losses, Stock().fit(training()).losses, 1e-5
    )
    assert np.ptp(Scheduled(learning_rate=0.01).fit(training()).losses) < 1e-5
