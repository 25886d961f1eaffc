"""What can be checked of the GPU path without a GPU."""

import re
from dataclasses import replace

import jax
import numpy as np
import pytest

from jaxfault.engine.batches import Examples
from jaxfault.engine.device import Compute
from jaxfault.engine.fits import TrainingSet
from jaxfault.engine.loop import Loop
from jaxfault.engine.platform import for_cpu
from jaxfault.methods.lookup import built_in
from jaxfault.windows.features import Features

STEPS = [(name, {}, (256,)) for name in ("mlcae-knn", "cnn", "cnn-mmd", "cmd", "mddan", "mdian")]
STEPS += [
    ("pccnn", {}, (256,)),
    ("pccnn", {"transfer": "head"}, (2, 512)),
    ("pccnn", {"transfer": "dense", "draws": 0}, (256,)),
]


@pytest.mark.parametrize(("name", "settings", "shape"), STEPS)
def test_a_stacked_epoch_lowers_for_cuda_as_products_alone(name, settings, shape):
    method = built_in(name)(**settings)
    blueprint = method.blueprint((256,), "abcd")
    mesh = Compute(device="cpu", stacked=True).mesh()
    schedule = replace(method.schedule(blueprint.shape), frozen=method.phases()[0].frozen)
    loop = Loop(method.as_compiled(), blueprint, schedule, mesh)
    features, labels = Features.of(np.ones((64, *shape), np.float32)), np.arange(64) % 4
    target = features if method.sees_target() else None
    one = Examples.of(
        TrainingSet(features, labels, "abcd", 0, None, None, target), method.traced_settings(), 64
    )
    examples = jax.tree.map(lambda rows: np.stack([rows] * 8), one)
    state, fixed = jax.eval_shape(loop.start, examples.seed, examples.settings, {})
    arguments = state, fixed, examples, np.ones(8, bool), features.table, np.int32(0)
    with for_cpu(False):
        exported = jax.export.export(jax.jit(loop.epoch), platforms=["cuda"])(*arguments)
    module = exported.mlir_module()
    operations = set(re.findall(r"stablehlo\.(\w+)", module))
    assert "dot_general" in operations
    assert not operations & {"convolution", "select_and_scatter", "send", "recv", "all_reduce"}
    assert "optimization_barrier" not in operations
    assert "callback" not in module
