"""Training many fits of one shape, epoch by epoch, each until it stops."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import jax
import numpy as np

from jaxfault.common.arrays import padded_size
from jaxfault.engine.batches import Examples
from jaxfault.engine.compiling import Compiled
from jaxfault.engine.device import Compute, current_compute
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.learner import TOTAL, VALIDATION, Learner, Schedule
from jaxfault.engine.loop import Loop, State
from jaxfault.engine.stacks import check_room, placed, placed_table, stacked, within_memory
from jaxfault.engine.weights import Blueprint, Weights
from jaxfault.windows.features import Features

_LEAST_FALL = 0.001
_NEEDS_NUMBERS = (
    jax.errors.ConcretizationTypeError,
    jax.errors.TracerArrayConversionError,
)

Fit = tuple[Learner, TrainingSet]
_Member = tuple[dict[str, float], TrainingSet]
"""Of a stack: its traced settings, and its training set."""
_Curves = dict[str, list[float]]
"""One fit's losses by name, with a value for each epoch."""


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
    return within_memory(loop.mesh, partial(_train_stack, loop), fits)


def _train_stack(loop: Loop, fits: Sequence[_Member]) -> list[Fitted]:
    examples, table = _examples(loop, fits)
    given = placed(loop.mesh, stacked(loop.mesh, [training.given for _, training in fits]))
    state, fixed = Compiled(Loop.start, (loop,))(examples.seed, examples.settings, given)
    curves: list[_Curves] = [{} for _ in fits]
    if loop.schedule.epochs:
        state, curves = _run_epochs(loop, fits, state, fixed, examples, table)
    weights = jax.device_get(fixed | state.parameters | state.statistics)
    results = []
    for index, ((_, training), terms) in enumerate(zip(fits, curves, strict=True)):
        own = {name: arrays[index] for name, arrays in weights.items()}
        fitted = Fitted(own, training.classes, loop.blueprint.shape, terms.pop(TOTAL, []))
        fitted.validation_losses, fitted.loss_terms = terms.pop(VALIDATION, []), terms
        sides = 1 if training.target is None else 2
        fitted.train_windows = len(fitted.losses) * len(training.features) * sides
        results.append(fitted)
    return results


def _run_epochs(
    loop: Loop,
    fits: Sequence[_Member],
    state: State,
    fixed: Weights,
    examples: Examples,
    table: jax.Array,
) -> tuple[State, list[_Curves]]:
    """The state to keep, and each fit's losses until it stopped."""
    width, patience = len(examples.seed), loop.schedule.patience or np.inf
    active, best, stale = np.arange(width) < len(fits), np.full(width, np.inf), np.zeros(width)
    on_device = placed(loop.mesh, active)
    program = epoch_program(loop, current_compute())
    epoch = program.executable(state, fixed, examples, on_device, table, np.int32(0))
    check_room(loop.mesh, epoch, len(fits))
    validation = _Validation(loop, fits, state, fixed) if loop.schedule.validates else None
    curves: list[_Curves] = [{} for _ in fits]
    for number in range(loop.schedule.epochs):
        state, losses = epoch(state, fixed, examples, on_device, table, np.int32(number))
        if validation:
            losses[VALIDATION] = validation.loss(state)
        losses = jax.device_get(losses)  # the host's one wait in an epoch
        for index in np.flatnonzero(active).tolist():
            own = {name: float(values[index]) for name, values in losses.items()}
            for name, value in own.items():
                curves[index].setdefault(name, []).append(value)
            if listener := fits[index][1].on_epoch:
                listener(number, own)
        watched = losses[VALIDATION if validation else TOTAL]
        fell = watched < np.where(best < 0, 1 + _LEAST_FALL, 1 - _LEAST_FALL) * best
        best, stale = np.where(fell, watched, best), np.where(fell, 0, stale + 1)
        going = active & np.isfinite(losses[TOTAL]) & (stale < patience)
        if not going.any():
            break
        if (going != active).any():
            active, on_device = going, placed(loop.mesh, going)
    return validation.best if validation else state, curves


class _Validation:
    """Scores each epoch on the fits' validation windows, and keeps the best one's weights."""

    def __init__(self, loop: Loop, fits: Sequence[_Member], first: State, fixed: Weights) -> None:
        held_out = [(own, each.validation) for own, each in fits if each.validation]
        assert len(held_out) == len(fits)
        self._data = fixed, *_examples(loop, held_out)
        self._program = Compiled(Loop.validate, (loop,), donate_first=True)
        self.best = jax.tree.map(jax.numpy.copy, first._replace(optimizer=()))
        self._least = placed(loop.mesh, np.full(len(self._data[1].seed), np.inf, np.float32))

    def loss(self, state: State) -> Any:
        now = state._replace(optimizer=())
        (self.best, self._least), loss = self._program((self.best, self._least), now, *self._data)
        return loss


def _examples(loop: Loop, fits: Sequence[_Member]) -> tuple[Examples, jax.Array]:
    """The fits' windows on the devices, and the table that they point into."""
    sides = [side for _, each in fits for side in (each.features, each.target) if side is not None]
    table, rows = placed_table(loop.mesh, sides)
    longest, renumbered = max(map(len, rows)), (Features(table, each) for each in rows)
    capacity = longest if loop.mesh else padded_size(longest, smallest=2048)
    examples = []
    for settings, training in fits:
        features, target = next(renumbered), None if training.target is None else next(renumbered)
        moved = replace(training, features=features, target=target)
        examples.append(Examples.of(moved, settings, capacity))
    return placed(loop.mesh, stacked(loop.mesh, examples)), table


def epoch_program(loop: Loop, compute: Compute) -> Compiled:
    return Compiled(
        Loop.epoch,
        (loop,),
        precision=compute.matmul_precision,
        deterministic=compute.deterministic,
        donate_first=True,
    )
