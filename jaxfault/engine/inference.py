"""Running a trained network over any number of windows, with one compilation."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxfault.common.arrays import Floats
from jaxfault.engine.compiling import Compiled
from jaxfault.engine.device import current_compute
from jaxfault.engine.rewriting.interpreter import rewritten
from jaxfault.engine.weights import Blueprint, Weights
from jaxfault.windows.features import Features

Forward = Callable[[Any, Any, Array, Array], Array]
"""(architect, model, inputs, key) to outputs, one row a window: a plain function or a method
taken from its class, so that it is the same object in every call."""

# A CPU takes a block in batches whose activations fit its cache. A GPU takes it whole.
_CPU_BATCH, _CPU_BATCHES = 32, 8
_GPU_BLOCK_VALUES = 2**21


def infer(
    blueprint: Blueprint, weights: Weights, forward: Forward, features: Features, seed: int = 0
) -> Floats:
    """`forward` of every window. `seed` matters only to a `forward` that draws noise."""
    compute = current_compute()
    if compute.devices()[0].platform == "cpu":
        batch, size = _CPU_BATCH, _CPU_BATCH * _CPU_BATCHES
    else:
        batch = size = int(np.clip(_GPU_BLOCK_VALUES // np.prod(features.shape[1:]), 32, 4096))
    weights = jax.device_put({name: weights[name] for name in blueprint.names() if name in weights})
    program = Compiled(_run, (blueprint, forward, batch), deterministic=compute.deterministic)
    executable, outputs = None, []
    for number, block in enumerate(features.blocks(size)):
        batches = -(-min(size, len(features) - number * size) // batch)
        arguments = weights, block, np.array([seed, number, batches], np.uint32)
        executable = executable or program.executable(*arguments)
        outputs.append(executable(*arguments))
    return np.concatenate(outputs)[: len(features)]


def _run(
    blueprint: Blueprint, forward: Forward, batch: int, weights: Weights, block: Array, plan: Array
) -> Array:
    """The first `plan[2]` batches of the block; the rest, being padding, is left as zeros."""
    key, inputs = jax.random.wrap_key_data(plan[:2]), block.reshape(-1, batch, *block.shape[1:])

    @jax.jit  # so that finding its shape does not trace it a second time
    def one(number: Array) -> Any:
        own = inputs[number], jax.random.fold_in(key, number)
        return rewritten(
            lambda: forward(blueprint.architect, blueprint.for_inference(weights), *own)
        )

    outputs: Array
    if len(inputs) == 1:
        outputs = one(0)
        return outputs
    layout = jax.eval_shape(one, plan[2])
    outputs = jnp.zeros((len(inputs), *layout.shape), layout.dtype)
    outputs = jax.lax.fori_loop(0 * plan[2], plan[2], lambda n, out: out.at[n].set(one(n)), outputs)
    return outputs.reshape(len(block), *layout.shape[1:])
