"""Running a trained network over any number of windows, with one compilation."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh

from jaxfault.common.arrays import Floats
from jaxfault.engine.compiling import Compiled
from jaxfault.engine.device import current_compute
from jaxfault.engine.lockstep import together
from jaxfault.engine.rewriting.interpreter import rewritten
from jaxfault.engine.stacks import each_fit, placed, placed_table, stacked, within_memory
from jaxfault.engine.weights import Blueprint, Weights
from jaxfault.windows.features import Features

Forward = Callable[[Any, Any, Array, Array], Array]
"""(architect, model, inputs, key) to outputs, one row a window: a plain function or a method
taken from its class, so that it is the same object in every call."""

# A CPU takes a block of windows in batches whose activations fit its cache.
_CPU_BATCH, _CPU_BATCHES = 32, 8
_STACK_VALUES = 2**23  # in the inputs of all a stack's fits, in one call


class _Request(NamedTuple):
    weights: Weights
    features: Features
    seed: int


def infer(
    blueprint: Blueprint,
    weights: Weights,
    forward: Forward,
    features: Features,
    seed: int = 0,
    rows: int = 0,
) -> Floats:
    """`forward` of every window, followed by zeros up to so many `rows`.

    `seed` matters only to a `forward` that draws noise.
    """
    used = {name: weights[name] for name in blueprint.names() if name in weights}
    request, mesh = _Request(used, features, seed), current_compute().mesh()
    if mesh is None:
        blocks: Iterable[Any] = _on_a_core(blueprint, forward, request)
    else:
        static = mesh, blueprint, forward, features.shape[1:], tuple(used)
        blocks = together(_on_stacks, static, request)
    return _joined(iter(blocks), len(features), rows)


def _joined(blocks: Iterator[Any], count: int, rows: int) -> Floats:
    first = next(blocks)
    outputs = np.zeros((max(count, rows), *first.shape[1:]), first.dtype)
    for start, block in zip(range(0, count, len(first)), chain([first], blocks), strict=False):
        outputs[start : min(start + len(first), count)] = np.asarray(block)[: count - start]
    return outputs


def _on_a_core(blueprint: Blueprint, forward: Forward, request: _Request) -> Iterator[Array]:
    weights, size = jax.device_put(request.weights), _CPU_BATCH * _CPU_BATCHES
    executable = None
    for number, block in enumerate(request.features.blocks(size)):
        batches = -(-min(size, len(request.features) - number * size) // _CPU_BATCH)
        arguments = weights, block, np.array([request.seed, number, batches], np.uint32)
        executable = executable or Compiled(_block, (blueprint, forward)).executable(*arguments)
        yield executable(*arguments)


def _block(
    blueprint: Blueprint, forward: Forward, weights: Weights, block: Array, plan: Array
) -> Array:
    """The first `plan[2]` batches of the block; the rest, being padding, is left as zeros."""
    key = jax.random.wrap_key_data(plan[:2])
    inputs = block.reshape(-1, _CPU_BATCH, *block.shape[1:])

    @jax.jit  # so that finding its shape does not trace it a second time
    def one(number: Array) -> Array:
        return _batch(blueprint, forward, weights, inputs[number], jax.random.fold_in(key, number))

    layout = jax.eval_shape(one, plan[2])
    outputs: Array = jnp.zeros((len(inputs), *layout.shape), layout.dtype)
    outputs = jax.lax.fori_loop(0 * plan[2], plan[2], lambda n, out: out.at[n].set(one(n)), outputs)
    return outputs.reshape(len(block), *layout.shape[1:])


def _batch(blueprint: Blueprint, forward: Forward, weights: Weights, *inputs: Array) -> Array:
    outputs: Array = rewritten(
        lambda: forward(blueprint.architect, blueprint.for_inference(weights), *inputs)
    )
    return outputs


def _on_stacks(
    mesh: Mesh,
    blueprint: Blueprint,
    forward: Forward,
    shape: tuple[int, ...],
    _names: tuple[str, ...],
    requests: Sequence[_Request],
) -> list[list[Floats]]:
    """Each fit's blocks of outputs. All are sent off before the first is waited for."""
    batch = int(np.clip(_STACK_VALUES // (len(requests) * math.prod(shape)), 32, 2048))
    deterministic = current_compute().deterministic
    program = Compiled(_stack, (mesh, blueprint, forward), deterministic=deterministic)

    def run(stack: Sequence[_Request]) -> list[list[Floats]]:
        table, rows = placed_table(mesh, [request.features for request in stack])
        weights = placed(mesh, stacked(mesh, [request.weights for request in stack]))
        count = -(-max(map(len, rows)) // batch)
        batches = stacked(mesh, [np.resize(each, (count, batch)).astype(np.int32) for each in rows])
        seeds = stacked(mesh, [np.uint32(request.seed) for request in stack])
        calls = [(table, np.uint32(n), weights, batches[:, n], seeds) for n in range(count)]
        executable = program.executable(*calls[0])
        outputs = jax.device_get([executable(*arguments) for arguments in calls])
        return [[block[fit] for block in outputs] for fit in range(len(stack))]

    return within_memory(mesh, run, requests)


def _stack(
    mesh: Mesh, blueprint: Blueprint, forward: Forward, table: Array, number: Array, *fits: Any
) -> Any:
    def one(table: Array, number: Array, weights: Weights, rows: Array, seed: Array) -> Array:
        key = jax.random.fold_in(jax.random.key(seed), number)
        return _batch(blueprint, forward, weights, table[rows], key)

    return each_fit(mesh, one, (table, number), fits)
