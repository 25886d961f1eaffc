"""What can be checked of the GPU path without a GPU."""

import re

import jax
import numpy as np
import pytest

from jaxfault.engine import training
from jaxfault.engine.device import Compute
from jaxfault.engine.loop import Loop
from jaxfault.engine.weights import Blueprint
from jaxfault.methods.envelope.fault_lines import FEATURE_SHAPE
from jaxfault.methods.lookup import built_in
from jaxfault.windows.features import Features

STEPS = [(name, {}, (256,)) for name in ("mlcae-knn", "cnn", "cnn-mmd", "cmd", "mddan", "mdian")]
STEPS += [
    ("pccnn", {}, (256,)),
    ("pccnn", {"transfer": "head"}, (2, 512)),
    ("pccnn", {"transfer": "dense", "draws": 0}, (256,)),
    ("envelope", {}, FEATURE_SHAPE),
]


@pytest.mark.parametrize(("name", "settings", "shape"), STEPS)
def test_a_stacked_epoch_lowers_for_cuda_as_products_alone(name, settings, shape):
    method = built_in(name)(**settings)
    blueprint = Blueprint(method, FEATURE_SHAPE if name == "envelope" else (256,), 4)
    mesh = Compute(device="cpu", stacked=True).mesh()
    loop = Loop(method, blueprint, method.schedule(blueprint.shape), mesh)
    features = Features.of(np.ones((64, *shape), np.float32))
    fit = training.Fit(0, features, np.arange(64) % 4, target=features if method.adapts else None)
    examples = jax.tree.map(lambda rows: np.stack([rows] * 8), training._examples(fit, 64))
    state, fixed = jax.eval_shape(loop.start, examples.seed, {})
    arguments = state, fixed, examples, np.ones(8, bool), features.table, np.int32(0)
    module = jax.export.export(jax.jit(loop.epoch), platforms=["cuda"])(*arguments).mlir_module()
    operations = set(re.findall(r"stablehlo\.(\w+)", module))
    assert "dot_general" in operations
    assert not operations & {"convolution", "select_and_scatter", "send", "recv", "all_reduce"}
    assert "callback" not in module
