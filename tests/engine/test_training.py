from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import nnx
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxfault.common.errors import InputError
from jaxfault.engine import stacks, training
from jaxfault.engine.batches import Examples, epoch_batches
from jaxfault.engine.device import Compute
from jaxfault.engine.fits import Domains, TrainingSet
from jaxfault.engine.learner import Schedule
from jaxfault.engine.training import train
from jaxfault.engine.weights import Blueprint
from jaxfault.methods.objectives.base import cross_entropy
from jaxfault.windows.features import Features

TABLE = np.random.default_rng(0).normal(size=(300, 5)).astype(np.float32)
LABELS = (TABLE[:, 0] > 0).astype(int)


class Tiny(nnx.Module):
    def __init__(self, rngs):
        self.norm, self.out = nnx.BatchNorm(5, rngs=rngs), nnx.Linear(5, 2, rngs=rngs)


@dataclass(frozen=True)
class Learner:
    plan: Schedule = Schedule(3)  # noqa: RUF009
    rate: float = 0.1
    normed: bool = True
    terms: bool = False

    def build(self, shape, classes, rngs):
        return Tiny(rngs)

    def step_loss(self, model, batch):
        inputs = model.norm(batch.inputs) if self.normed else batch.inputs
        fit = cross_entropy(model.out(inputs), batch)
        return {"fit": fit, "size": (model.out.bias[...] ** 2).sum()} if self.terms else fit

    validation_loss = step_loss

    def optimizer(self):
        return optax.sgd(self.rate)

    def changed(self, **settings):
        return replace(self, **settings)

    def traced_settings(self):
        return {"rate": self.rate}


def training_set(seed, features, labels):
    return TrainingSet(features, labels, ("a", "b"), seed, None, None)


def fit_of(seed, count, table=TABLE):
    return training_set(seed, Features(table, np.arange(count)), LABELS[:count])


def trained(learner, fits, stacked=False):
    with Compute(device="cpu", stacked=stacked).activated():
        return train(Blueprint(Learner(), (5,), 2), learner.plan, [(learner, fit) for fit in fits])


@jax.jit
def all_batches(count, seed):
    rows = jnp.arange(256)
    examples = Examples(
        seed, rows, rows, jnp.ones(256), count, None, count, Domains(rows, 2 * rows, rows), {}
    )
    steps, batch_at = epoch_batches(examples, rows, jnp.int32(0), Schedule(1))
    return steps, jax.vmap(batch_at)(jnp.arange(8))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 256), st.integers(0, 99))
def test_an_epoch_shows_each_window_once_in_batches_of_nearly_one_size(count, seed):
    steps, batches = jax.device_get(all_batches(np.int32(count), np.uint32(seed)))
    real = batches.mask[:steps] > 0
    assert sorted(batches.inputs[:steps][real]) == list(range(count))
    np.testing.assert_array_equal(batches.domains.machine, 2 * batches.inputs)
    assert np.ptp(real.sum(axis=1)) <= 1
    assert steps == -(-count // 32)
    assert not batches.weights[:steps][~real].any()


@pytest.mark.parametrize(("drops", "rates"), [((), [0.1] * 3), ((0.3, 0.6), [0.1, 0.01, 0.001])])
def test_full_batch_training_is_numpys_gradient_descent(drops, rates):
    kernel, bias = np.full((5, 2), 0.1, np.float32), np.array([0.5, 0], np.float32)
    heard, given = [], {"out/kernel": kernel, "out/bias": bias}
    fit = replace(fit_of(0, 20), given=given, on_epoch=lambda *epoch: heard.append(epoch))
    (result,) = trained(Learner(Schedule(3, rate_drops=drops), normed=False, terms=True), [fit])
    for epoch, rate in enumerate(rates):
        odds = np.exp(TABLE[:20] @ kernel + bias)
        shares, truth = odds / odds.sum(axis=1, keepdims=True), np.eye(2)[LABELS[:20]]
        terms = {"fit": -np.log(shares[truth > 0]).mean(), "size": (bias**2).sum()}
        assert {name: own[epoch] for name, own in result.loss_terms.items()} == pytest.approx(terms)
        assert heard[epoch] == (epoch, pytest.approx(terms | {"loss": sum(terms.values())}))
        slope = (shares - truth) / 20
        kernel = kernel - rate * TABLE[:20].T @ slope
        bias = bias - rate * (slope.sum(axis=0) + 2 * bias)
    np.testing.assert_allclose(result.weights["out/kernel"], kernel, atol=1e-6)
    assert result.train_windows == 60


@pytest.mark.parametrize("stacked", [False, True])
def test_validation_stops_a_fit_and_keeps_its_best_epoch(stacked):
    def validated(labels):
        held_out = training_set(0, Features(TABLE, np.arange(200, 270)), labels)
        return replace(fit_of(0, 100), validation=held_out)

    truths = LABELS[200:270], 1 - LABELS[200:270]
    learner = Learner(Schedule(6, patience=2, validates=True), normed=False)
    results = trained(learner, [*map(validated, truths)], stacked)
    assert [len(each.losses) for each in results] == [6, 3]
    for result, truth in zip(results, truths, strict=True):
        odds = np.exp(TABLE[200:270] @ result.weights["out/kernel"] + result.weights["out/bias"])
        loss = -np.log(odds[np.arange(70), truth] / odds.sum(axis=1)).mean()
        assert loss == pytest.approx(min(result.validation_losses), rel=1e-5)
    assert results[1].validation_losses[0] < results[1].validation_losses[-1]


def test_a_fit_is_bit_identical_whatever_runs_beside_it_and_whatever_else_is_in_the_table():
    poisoned = TABLE.copy()
    poisoned[70:] = np.nan
    (alone,) = trained(Learner(), [fit_of(1, 70, poisoned)])
    _, beside = trained(Learner(), [fit_of(0, 300), fit_of(1, 70)])
    for name, array in alone.weights.items():
        np.testing.assert_array_equal(array, beside.weights[name])
    assert np.isfinite(alone.losses).all()


@pytest.mark.parametrize("count", [4, 5])
def test_four_devices_in_lockstep_give_the_results_of_one(count):
    assert Compute(device="cpu", stacked=True).mesh().size == 4
    fits = [fit_of(seed, 33 + 60 * seed) for seed in range(count)]
    for one, stacked in zip(trained(Learner(), fits), trained(Learner(), fits, True), strict=True):
        assert one.train_windows == stacked.train_windows
        np.testing.assert_allclose(one.losses, stacked.losses, rtol=1e-5)
        for name, array in one.weights.items():
            np.testing.assert_allclose(array, stacked.weights[name], atol=1e-5)


def test_a_sweep_of_learning_rates_is_one_stack_and_each_fit_has_its_own(monkeypatch):
    real, widths = training._train_stack, []
    fits = [(Learner(rate=rate), fit_of(0, 100)) for rate in (0.01, 0.1, 0.3)]
    alone = [trained(learner, [fit])[0] for learner, fit in fits]
    spy = lambda loop, fits: widths.append(len(fits)) or real(loop, fits)  # noqa: E731
    monkeypatch.setattr(training, "_train_stack", spy)
    with Compute(device="cpu", stacked=True).activated():
        together = train(Blueprint(Learner(), (5,), 2), Schedule(3), fits)
    assert widths == [3]
    np.testing.assert_allclose(*([fit.losses for fit in way] for way in (alone, together)), 1e-5)
    assert alone[0].losses[-1] > alone[1].losses[-1] > alone[2].losses[-1]


def test_slices_add_up_to_the_whole_batchs_gradient():
    whole, sliced = (
        trained(Learner(Schedule(2, slice_size=size), normed=False), [fit_of(0, 100)])[0]
        for size in (None, 8)
    )
    np.testing.assert_allclose(whole.weights["out/kernel"], sliced.weights["out/kernel"], atol=1e-6)


@pytest.mark.parametrize("stacked", [False, True])
def test_each_fit_stops_by_itself(stacked):
    table = np.concatenate([TABLE[:64], np.zeros((64, 5)), np.full((64, 5), np.inf)]).astype("f")
    rows, labels = np.arange(192).reshape(3, 64), (LABELS[:64], np.arange(64) % 2, LABELS[:64])
    fits = [training_set(0, Features(table, r), each) for r, each in zip(rows, labels, strict=True)]
    learner = Learner(Schedule(8, batch_size=64, patience=2), normed=False)
    learning, flat, diverged = trained(learner, fits, stacked)
    assert [len(each.losses) for each in (learning, flat, diverged)] == [8, 3, 1]
    assert flat.train_windows == 3 * 64
    assert np.isfinite(learning.weights["out/kernel"]).all()


@pytest.mark.parametrize("error", [jax.errors.JaxRuntimeError, ValueError])
def test_a_stack_that_does_not_fit_in_memory_is_halved(monkeypatch, error):
    real, widths = training._train_stack, []

    def cramped(loop, fits):
        widths.append(len(fits))
        if len(fits) > 2:
            raise error("RESOURCE_EXHAUSTED: out of memory")
        return real(loop, fits)

    monkeypatch.setattr(training, "_train_stack", cramped)
    assert len(trained(Learner(), [fit_of(seed, 213) for seed in range(5)], stacked=True)) == 5
    assert widths == [5, 2, 2, 1]


def test_a_stack_is_sized_to_the_devices_free_memory(monkeypatch):
    real, widths = training._train_stack, []
    spy = lambda loop, fits: widths.append(len(fits)) or real(loop, fits)  # noqa: E731
    monkeypatch.setattr(training, "_train_stack", spy)
    for free in (1, 2**40):
        monkeypatch.setattr(stacks, "_free_bytes", lambda mesh, free=free: free)
        assert len(trained(Learner(), [fit_of(seed, 213) for seed in range(3)], stacked=True)) == 3
    assert widths == [3, 1, 1, 1, 3]


@pytest.mark.skipif(jax.default_backend() == "gpu", reason="there is a GPU")
def test_asking_for_an_absent_gpu_is_an_error():
    with pytest.raises(InputError, match="finds none"):
        Compute(device="gpu").mesh()
