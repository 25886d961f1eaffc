"""Each objective, on a user's network, overcomes a shift that defeats it when its weight is 0."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from flax import nnx

from jaxfault import Domains, Features, InputError, NetworkMethod, TrainingSet

COUNT = 256
LABELS, DOMAINS = np.arange(COUNT) % 2, np.arange(COUNT) // 64
SIGNS = 2.0 * LABELS - 1
slow = partial(pytest.param, marks=pytest.mark.slow)  # each case compiles a loop of its own


class Network(nnx.Module):
    def __init__(self, kind, length, rngs):
        uniform = {"kernel_init": nnx.initializers.lecun_uniform(), "rngs": rngs}
        self.layers = nnx.Sequential(
            *{
                "dense": lambda: [nnx.Linear(length, 8, **uniform)],
                "normed": lambda: [
                    *(nnx.Linear(length, 8, **uniform), nnx.BatchNorm(8, momentum=0.8, rngs=rngs)),
                    *(nnx.relu, nnx.Dropout(0.2, rngs=rngs), nnx.BatchNorm(8, rngs=rngs)),
                ],
                "convolving": lambda: [
                    *(lambda x: x[..., None], nnx.Conv(1, 2, 1, **uniform)),
                    *(nnx.Conv(2, 1, 1, **uniform), lambda x: x[..., 0]),
                ],
            }[kind]()
        )
        self.head = nnx.Linear(8, 2, **uniform)

    def embed(self, inputs):
        return self.layers(inputs)


class Own(NetworkMethod):
    name = "own"
    kind: str = "dense"
    epochs: int = 60
    batch_size: int = 64
    learning_rate: float = 0.01

    def network(self, shape, classes, rngs):
        return Network(self.kind, shape[0], rngs)


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=(COUNT, *shape))


def with_shortcut(shortcut, seed, blur=0.4):
    """One feature that tells the class anywhere, and a shortcut that the target takes away."""
    return np.column_stack([SIGNS + blur * noise(seed), shortcut])


def training_set(source, target):
    table, everything = Features.of(np.float32([*source, *target])), np.ones(COUNT, bool)
    return TrainingSet(
        *(table[:COUNT], LABELS, ("a", "b"), 0, everything, everything, table[COUNT:]),
        domains=Domains(DOMAINS, 0 * DOMAINS, 0 * DOMAINS),
    )


NOISY = training_set(with_shortcut(2 * SIGNS, 0), with_shortcut(8 * noise(1), 2))
# A critic teaches nothing where the two sides do not overlap at all, and its game takes time.
MOVED = training_set(with_shortcut(SIGNS + 0.3 * noise(4), 0), with_shortcut(2 + 1.5 * noise(1), 2))
SLOWLY = {"penalty": 5, "critic_width": 8, "epochs": 400, "rate_drops": (0.8,)}
OFFSET = training_set(with_shortcut(SIGNS, 0), 3 * with_shortcut(SIGNS, 1) + 8)
# The shortcut is right in three domains, mostly wrong in the fourth, and wrong in the target.
RIGHT = np.where(np.random.default_rng(3).random(COUNT) < np.array([1, 1, 1, 0.4])[DOMAINS], 1, -1)
REVERSED = training_set(with_shortcut(SIGNS * RIGHT, 0, 1), with_shortcut(-SIGNS, 1, 1))
SLOPE = np.outer(SIGNS, np.linspace(-1, 1, 8))
RESTYLED = training_set(*(SLOPE + 0.3 * noise(0, 8) + by * SIGNS[:, None] for by in (2, -2)))


def accuracy(method, training):
    fitted = method.fit(training if method.sees_target() else replace(training, target=None))
    logits = method.classify(fitted, method.embed(fitted, training.target)).logits
    return np.mean(logits.argmax(axis=1) == LABELS)


@pytest.mark.parametrize(
    ("objective", "training", "weight", "settings"),
    [
        ("mk-mmd", NOISY, "penalty", {}),
        slow("jmmd", NOISY, "penalty", {}),
        slow("coral", NOISY, "penalty", {}),
        ("dann", MOVED, "penalty", SLOWLY),
        slow("cdan", MOVED, "penalty", SLOWLY),
        ("adabn", OFFSET, "target_share", {"kind": "normed"}),
        slow("group-dro", REVERSED, "group_rate", {"group_rate": 0.1}),
        slow("irm", REVERSED, "penalty", {"warm_up": 0}),
        slow("mixstyle", RESTYLED, "mix_probability", {"kind": "convolving"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_it_helps_and_does_not_with_its_weight_at_zero(objective, training, weight, settings):
    method = Own(objective=objective, **settings)
    without = accuracy(method.changed(**{weight: 0}), training)
    assert without < 0.7 < 0.75 < accuracy(method, training)


def test_adabn_gives_each_layer_the_statistics_of_the_target_as_numpy_finds_them():
    method = Own(objective="adabn", kind="normed")
    fitted = method.fit(replace(OFFSET, target=None))
    weights = {k.removeprefix("layers/layers/"): v for k, v in fitted.weights.items()}
    first = np.asarray(OFFSET.target) @ weights["0/kernel"] + weights["0/bias"]
    normed = (first - first.mean(0)) / np.sqrt(first.var(0) + 1e-5)
    second = (normed * weights["1/scale"] + weights["1/bias"]).clip(0)
    # Sorted by class and over several batches, as a real target is.
    adapted = method.adapt(fitted, OFFSET.target[np.argsort(LABELS).repeat(3)]).weights
    for layer, inputs, tolerance in (1, first, 1e-4), (4, second, 0.02):
        for name, expected in ("mean", inputs.mean(0)), ("var", inputs.var(0)):
            np.testing.assert_allclose(
                adapted[f"layers/layers/{layer}/{name}"], expected, tolerance
            )


def test_a_warm_up_reads_no_target_and_the_rate_drops_where_it_would_without_one():
    method = Own(objective="dann", **SLOWLY).changed(epochs=500, warm_up=0.2, rate_drops=(0.84,))
    fitted = method.fit(MOVED)
    assert fitted.train_windows == COUNT * (100 + 2 * 400)
    assert np.isnan(fitted.loss_terms["critic"]).tolist() == [True] * 100 + [False] * 400
    first, second = method.changed(warm_up=0.5, rate_drops=(0.25, 0.75)).phases()
    assert (first.settings["rate_drops"], second.settings["rate_drops"]) == ((0.5,), (0, 0.5))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"objective": "adabn"}, "needs a network with an `nnx.BatchNorm`"),
        ({"objective": "mixstyle"}, "needs a network with two `nnx.Conv`"),
        ({"objective": "irm", "domain": "machine"}, "has one machine alone"),
    ],
)
def test_what_an_objective_cannot_work_with_is_refused(settings, words):
    with pytest.raises(InputError, match=words):
        Own(**settings).fit(NOISY)
