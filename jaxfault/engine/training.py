"""Training many fits of one shape: stacks sized to memory, epochs and early stopping."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from jaxfault.common.arrays import Floats, Ints, padded_size
from jaxfault.engine.batches import Examples
from jaxfault.engine.compiling import Compiled
from jaxfault.engine.device import current_compute
from jaxfault.engine.learner import Learner
from jaxfault.engine.loop import Loop
from jaxfault.engine.weights import Blueprint, Weights
from jaxfault.windows.features import Features

_LEAST_FALL = 0.001
_MEMORY_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Fit:
    """One training set and one seed. Fits that train together share one table."""

    seed: int
    features: Features
    labels: Ints
    window_weights: Floats | None = None
    target: Features | None = None
    given: Weights = field(default_factory=dict)
    """Weights to start from instead of random ones."""


@dataclass(frozen=True, eq=False)
class Trained:
    weights: Weights
    losses: list[float]
    windows: int
    """Windows that passed through training steps, without padding."""


def train(learner: Learner, blueprint: Blueprint, fits: Sequence[Fit]) -> list[Trained]:
    """Train every fit: one by one on a CPU, and as many at once as there is room for on GPUs."""
    loop = Loop(learner, blueprint, learner.schedule(blueprint.shape), current_compute().mesh())
    table = _place(loop, fits[0].features.table, shared=True)
    width = 1 if loop.mesh is None else len(fits)
    trained: list[Trained] = []
    while stack := fits[len(trained) :][:width]:
        try:
            trained += _train_stack(loop, stack, table)
        except _TooWideError as error:
            width = math.ceil(len(stack) / math.ceil(error.excess))
        except jax.errors.JaxRuntimeError as error:
            if "RESOURCE_EXHAUSTED" not in str(error) or len(stack) == 1:
                raise
            width = len(stack) // 2
    return trained


@dataclass
class _TooWideError(Exception):
    excess: float
    """What the stack needs, over what the device has free."""


def _train_stack(loop: Loop, fits: Sequence[Fit], table: jax.Array) -> list[Trained]:
    state, fixed, examples = _start(loop, fits)
    curves: list[list[float]] = [[] for _ in fits]
    if loop.schedule.epochs:
        state, curves = _run_epochs(loop, len(fits), state, fixed, examples, table)
    weights = jax.device_get(fixed | state.parameters | state.statistics)
    return [
        Trained(
            {name: stacked[index] for name, stacked in weights.items()},
            curve,
            len(curve) * len(fit.features) * (1 if fit.target is None else 2),
        )
        for index, (fit, curve) in enumerate(zip(fits, curves, strict=True))
    ]


def _run_epochs(
    loop: Loop, count: int, state: Any, fixed: Weights, examples: Examples, table: jax.Array
) -> tuple[Any, list[list[float]]]:
    """The last state, and the losses of the first `count` fits, each until it has stopped."""
    width, patience = len(examples.seed), loop.schedule.patience or np.inf
    active, best, stale = np.arange(width) < count, np.full(width, np.inf), np.zeros(width)
    placed = _place(loop, active)
    epoch = _epoch_program(loop).executable(state, fixed, examples, placed, table, np.int32(0))
    if count > 1 and (free := _free_bytes(loop)) is not None:
        needs: Any = epoch.memory_analysis()
        if (excess := needs.temp_size_in_bytes / (free * _MEMORY_SHARE)) > 1:
            raise _TooWideError(excess)
    curves: list[list[float]] = [[] for _ in range(count)]
    for number in range(loop.schedule.epochs):
        state, losses = epoch(state, fixed, examples, placed, table, np.int32(number))
        losses = np.asarray(losses)  # the host's one wait in an epoch
        for index in np.flatnonzero(active):
            curves[index].append(float(losses[index]))
        fell = losses < best * (1 - _LEAST_FALL)
        best, stale = np.where(fell, losses, best), np.where(fell, 0, stale + 1)
        going = active & np.isfinite(losses) & (stale < patience)
        if not going.any():
            break
        if (going != active).any():
            active, placed = going, _place(loop, going)
    return state, curves


def _start(loop: Loop, fits: Sequence[Fit]) -> tuple[Any, Weights, Examples]:
    longest = max(len(rows) for fit in fits for rows in (fit.features, fit.target or ()))
    if loop.mesh is None:
        longest = padded_size(longest, smallest=2048)
    else:  # each device needs as many fits as the next; the copies are never active
        fits = [*fits, *[fits[0]] * (-len(fits) % loop.mesh.size)]
    each = [(_examples(fit, longest), fit.given) for fit in fits]
    examples, given = _place(loop, jax.tree.map(lambda *arrays: np.stack(arrays), *each))
    state, fixed = Compiled(Loop.start, (loop,))(examples.seed, given)
    return state, fixed, examples


def _examples(fit: Fit, capacity: int) -> Examples:
    def padded(values: Any, dtype: type = np.int32) -> Any:
        return np.resize(values, capacity).astype(dtype)

    def whole(value: int, dtype: type = np.int32) -> Any:
        return np.array(value, dtype)

    return Examples(
        seed=whole(fit.seed, np.uint32),
        rows=padded(fit.features.rows),
        labels=padded(fit.labels),
        weights=padded(1 if fit.window_weights is None else fit.window_weights, np.float32),
        size=whole(len(fit.features)),
        target_rows=None if fit.target is None else padded(fit.target.rows),
        target_size=whole(len(fit.target or ())),
    )


def _epoch_program(loop: Loop) -> Compiled:
    compute = current_compute()
    return Compiled(
        Loop.epoch,
        (loop,),
        precision=compute.matmul_precision,
        deterministic=compute.deterministic,
        donate_first=True,
    )


def _place(loop: Loop, arrays: Any, shared: bool = False) -> Any:
    """Put arrays where the loop runs. On a CPU a mapped table is read in place, not copied."""
    if loop.mesh is None:
        return jax.device_put(arrays)
    axes = () if shared else loop.mesh.axis_names
    return jax.device_put(arrays, NamedSharding(loop.mesh, PartitionSpec(*axes)))


def _free_bytes(loop: Loop) -> int | None:
    memory = loop.mesh.devices.flat[0].memory_stats() if loop.mesh else None
    return memory["bytes_limit"] - memory["bytes_in_use"] if memory else None
