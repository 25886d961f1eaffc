"""Training many fits of one shape: stacks sized to memory, epochs and early stopping."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from jaxfault.common.arrays import padded_size
from jaxfault.engine.batches import Examples
from jaxfault.engine.compiling import Compiled
from jaxfault.engine.device import current_compute
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.learner import Learner, Schedule
from jaxfault.engine.loop import Loop
from jaxfault.engine.weights import Blueprint, Weights
from jaxfault.windows.features import Features

_LEAST_FALL = 0.001
_MEMORY_SHARE = 0.8
_NEEDS_NUMBERS = (
    jax.errors.ConcretizationTypeError,
    jax.errors.TracerArrayConversionError,
)

Fit = tuple[Learner, TrainingSet]
_Member = tuple[dict[str, float], TrainingSet]
"""Of a stack: its traced settings, and its training set."""


def train(blueprint: Blueprint, schedule: Schedule, fits: Sequence[Fit]) -> list[Fitted]:
    """Train every fit: one by one on a CPU, and as many at once as there is room for on GPUs.

    Their learners must be alike but for their traced settings.
    """
    learner, mesh = fits[0][0], current_compute().mesh()
    # With those left blank, every point of a sweep finds the same compiled code.
    blank = learner.changed(**dict.fromkeys(learner.traced_settings()))
    members = [(own.traced_settings(), training) for own, training in fits]
    with suppress(*_NEEDS_NUMBERS):
        return _train(Loop(blank, blueprint, schedule, mesh), members)
    # A user's code, such as one of optax's schedules, has compared a setting with a number.
    return [
        fitted
        for own, alike in groupby(fits, key=lambda fit: fit[0])
        for fitted in _train(Loop(own, blueprint, schedule, mesh), [({}, t) for _, t in alike])
    ]


def _train(loop: Loop, fits: Sequence[_Member]) -> list[Fitted]:
    shared = Features.in_one_table([training.features for _, training in fits])
    members = [
        (settings, replace(training, features=features))
        for (settings, training), features in zip(fits, shared, strict=True)
    ]
    table = _place(loop, shared[0].table, shared=True)
    width = 1 if loop.mesh is None else len(fits)
    trained: list[Fitted] = []
    while stack := members[len(trained) :][:width]:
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


def _train_stack(loop: Loop, fits: Sequence[_Member], table: jax.Array) -> list[Fitted]:
    state, fixed, examples = _start(loop, fits)
    curves: list[list[float]] = [[] for _ in fits]
    if loop.schedule.epochs:
        state, curves = _run_epochs(loop, len(fits), state, fixed, examples, table)
    weights = jax.device_get(fixed | state.parameters | state.statistics)
    return [
        Fitted(
            {name: stacked[index] for name, stacked in weights.items()},
            training.classes,
            loop.blueprint.shape,
            curve,
            len(curve) * len(training.features) * (1 if training.target is None else 2),
        )
        for index, ((_, training), curve) in enumerate(zip(fits, curves, strict=True))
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


def _start(loop: Loop, fits: Sequence[_Member]) -> tuple[Any, Weights, Examples]:
    longest = max(len(rows) for _, each in fits for rows in (each.features, each.target or ()))
    if loop.mesh is None:
        longest = padded_size(longest, smallest=2048)
    else:  # each device needs as many fits as the next; the copies are never active
        fits = [*fits, *[fits[0]] * (-len(fits) % loop.mesh.size)]
    each = [(Examples.of(training, own, longest), training.given) for own, training in fits]
    examples, given = _place(loop, jax.tree.map(lambda *arrays: np.stack(arrays), *each))
    state, fixed = Compiled(Loop.start, (loop,))(examples.seed, examples.settings, given)
    return state, fixed, examples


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
