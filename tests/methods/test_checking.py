from pathlib import Path

import pytest
from flax import nnx

from jaxfault import InputError, Method, NetworkMethod, check_method
from jaxfault.methods.catalog import METHODS, RIVALS
from jaxfault.running.probe import probe

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
SMALL = {"pccnn": "[window=512]", "pccnn-conformal": "[window=512]"}
MIXED = [
    "pccnn[window=512,transfer=finetune]",
    "cnn[network=mlcae,objective=coral,decision=svm,rejector=majority,window=256]",
]
# Each takes long to compile, and is made of parts that the usual tests meet in other methods.
SLOW = {*RIVALS, "cmd", "mddan", "cnn-mmd", "two_heads.py[window=1024]"} - {"forest"}
EVERY = [
    *(name + SMALL.get(name, "") for name in METHODS),
    *MIXED,
    *(f"{EXAMPLES}/{name}" for name in ("band_mlp.py", "forest.py", "two_heads.py[window=1024]")),
]


@pytest.mark.parametrize(
    "method",
    [pytest.param(each, marks=[pytest.mark.slow] * (Path(each).name in SLOW)) for each in EVERY],
    ids=lambda method: Path(method).name,
)
def test_every_built_in_method_and_example_passes(method):
    assert check_method(method) is None


class Scaled(nnx.Module):
    def __init__(self, axis, rngs):
        self.axis, self.out = axis, nnx.Linear(512, 4, rngs=rngs)

    def __call__(self, x):
        return self.out(x / x.max(axis=self.axis, keepdims=True))


class ScaledByBatch(NetworkMethod):
    name = "by-batch"

    def network(self, shape, classes, rngs):
        return Scaled(0, rngs)


class PlainMean(NetworkMethod):
    name = "plain-mean"

    def network(self, shape, classes, rngs):
        return Scaled(1, rngs)

    def loss(self, model, batch):
        return -(nnx.log_softmax(model(batch.inputs)) * nnx.one_hot(batch.labels, 4)).mean()


KEPT = {}


class KeepsItsScale(Method):
    name = "keeps"
    decision: str = "knn"

    def fit(self, training):
        KEPT["scale"] = training.features.extremes[1]
        return training.fitted({})

    def embed(self, fitted, features):
        return features / KEPT["scale"]


@pytest.mark.parametrize(
    ("method", "problems"),
    [
        (ScaledByBatch, ["other windows in its batch", "padding changes"]),
        (PlainMean, ["padding changes"]),
        (KeepsItsScale, ["saved and opened"]),
    ],
)
def test_each_mistake_is_found_and_no_other(method, problems):
    with pytest.raises(InputError) as caught:
        check_method(method)
    for line, words in zip(str(caught.value).splitlines(), problems, strict=True):
        assert words in line


class Linear(NetworkMethod):
    name = "linear"

    def network(self, shape, classes, rngs):
        return Scaled(1, rngs)


def test_a_check_and_a_dry_run_supply_the_domains_and_the_validation_that_a_method_needs():
    method = Linear(objective="irm", warm_up=0, stop_on="validation")
    assert check_method(method) is None
    assert probe((method, (512,), ("a", "b", "c", "d"))).testing > 0


def test_a_head_that_its_own_loss_never_trains_does_not_choose_the_epoch():
    class SelfSupervised(Linear):
        def loss(self, model, batch):
            return 7.0

    assert SelfSupervised(decision="knn").validation_loss(None, None) == 7
