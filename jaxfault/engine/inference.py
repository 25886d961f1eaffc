"""Running a trained network over any number of windows, with one compilation."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxfault.arrays import Floats
from jaxfault.compiling import Compiled
from jaxfault.engine.device import current_compute
from jaxfault.engine.weights import Blueprint, Weights
from jaxfault.features.table import Features

Forward = Callable[[Any, Any, Array, Array], Array]
"""(architect, model, inputs, key) to outputs, one row a window: a plain function or a method
taken from its class, so that it is the same object in every call."""

# Inputs a block: a CPU wants the activations in its cache, a GPU wants few, large launches.
_BLOCK_VALUES = {"cpu": 2**14, "gpu": 2**21}


def infer(
    blueprint: Blueprint, weights: Weights, forward: Forward, features: Features, seed: int = 0
) -> Floats:
    """`forward` of every window. `seed` matters only to a `forward` that draws noise."""
    values = _BLOCK_VALUES.get(current_compute().devices()[0].platform, _BLOCK_VALUES["gpu"])
    size = int(np.clip(values // np.prod(features.shape[1:]), 16, 2048))
    weights = jax.device_put({name: weights[name] for name in blueprint.names() if name in weights})
    executable, outputs = None, []
    for number, block in enumerate(features.blocks(size)):
        arguments = weights, block, np.array([seed, number], np.uint32)
        executable = executable or Compiled(_run, blueprint, forward).executable(*arguments)
        outputs.append(executable(*arguments))
    return np.concatenate(outputs)[: len(features)]


def _run(
    blueprint: Blueprint, forward: Forward, weights: Weights, inputs: Array, key_data: Array
) -> Array:
    key = jax.random.wrap_key_data(key_data, impl="threefry2x32")
    return forward(blueprint.architect, blueprint.assemble(weights), inputs, key)
