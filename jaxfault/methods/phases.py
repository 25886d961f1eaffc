"""Training in phases, each with its own settings and its own frozen layers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.engine.fits import Domains, Fitted, TrainingSet
from jaxfault.engine.training import train
from jaxfault.engine.weights import is_under
from jaxfault.windows.features import Features

_MOST_PREPARED_BYTES = 2**32  # of features that methods make for themselves, in one stack

_Fit = tuple[Any, TrainingSet]


class Phase(NamedTuple):
    """One stretch of training, with a new optimiser."""

    frozen: tuple[str, ...] = ()
    """Layers that do not train, by their paths in the network, such as "body/conv1"."""
    settings: Mapping[str, Any] = {}
    """Those that differ from the method's own, such as `epochs` and `learning_rate`."""


def train_in_phases(fits: Sequence[_Fit]) -> list[Fitted]:
    """Take fits of one shape through their phases together."""
    results = [training.fitted({}) for _, training in fits]
    for phases in zip(*(method.phases() for method, _ in fits), strict=True):
        phased = (
            _in_phase(*fit, phase, so_far)
            for fit, phase, so_far in zip(fits, phases, results, strict=True)
        )
        first, frozen = fits[0][0].changed(**phases[0].settings), phases[0].frozen
        blueprint = first.blueprint(results[0].shape, results[0].classes)
        _check_frozen(first.name, frozen, blueprint.names())
        schedule = replace(first.schedule(blueprint.shape), frozen=frozen)
        stacks = _sharing_a_table(phased, fits[0][1].features.table, len(fits))
        trained = [fitted for stack in stacks for fitted in train(blueprint, schedule, stack)]
        for so_far, fitted in zip(results, trained, strict=True):
            _extend(so_far, fitted)
    return results


def _extend(so_far: Fitted, phase: Fitted) -> None:
    so_far.loss_terms = {
        name: so_far.loss_terms.get(name, [math.nan] * len(so_far.losses))
        + phase.loss_terms.get(name, [math.nan] * len(phase.losses))
        for name in so_far.loss_terms | phase.loss_terms
    }
    so_far.weights = phase.weights
    so_far.losses += phase.losses
    so_far.validation_losses += phase.validation_losses
    so_far.train_windows += phase.train_windows


def _in_phase(method: Any, training: TrainingSet, phase: Phase, so_far: Fitted) -> _Fit:
    if strangers := sorted(phase.settings.keys() - dict(method).keys()):
        raise InputError(f"{method.name}: {unknown_name('setting', strangers[0], dict(method))}")
    method = method.changed(**phase.settings)
    if listener := training.on_epoch:
        before = len(so_far.losses)
        training = replace(training, on_epoch=lambda epoch, own: listener(before + epoch, own))
    method.check_domains(Domains(*(len(set(each)) for each in training.domains or [[0]] * 3)))
    target = training.target if method.trains_on_target() else None
    return method, method.prepared(replace(training, given=so_far.weights, target=target))


def _check_frozen(method: str, frozen: tuple[str, ...], weights: Sequence[str]) -> None:
    for path in frozen:
        if not any(is_under(name, (path,)) for name in weights):
            layers = {name.rpartition("/")[0] for name in weights}
            raise InputError(f"{method} cannot freeze it: {unknown_name('layer', path, layers)}")


def _sharing_a_table(fits: Iterator[_Fit], common: Any, count: int) -> Iterator[list[_Fit]]:
    """Stacks whose prepared features lie in one table of a bounded size, and nowhere else.

    Each fit's own are moved there as soon as they are made, and each stack is prepared only when
    the last has trained.
    """
    stack: list[_Fit] = []
    table, filled = np.zeros(0), 0
    for method, training in fits:
        own = training.features
        if count > 1 and own.table is not common:
            if filled + len(own) > len(table):
                if stack:
                    yield stack
                room = min(count * len(own.table), _MOST_PREPARED_BYTES // own.table[0].nbytes)
                shape = max(room, len(own)), *own.shape[1:]
                stack, table, filled = [], np.zeros(shape, np.float32), 0
            rows = filled + np.arange(len(own))
            table[rows], filled = own, filled + len(own)
            training = replace(training, features=Features(table, rows))
        stack.append((method, training))
    yield stack
