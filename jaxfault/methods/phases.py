"""Training in phases, each with its own settings and its own frozen layers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.engine.fits import Domains, Fitted, TrainingSet
from jaxfault.engine.training import train
from jaxfault.engine.weights import is_under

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
        stacks = _within_memory(phased, fits[0][1].features.table)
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


def _within_memory(fits: Iterator[_Fit], shared_table: Any) -> Iterator[list[_Fit]]:
    """Stacks whose own tables are small enough. Each is prepared only when the last has trained."""
    stack, tables = [], {}
    for fit in fits:
        stack.append(fit)
        if (table := fit[1].features.table) is not shared_table:
            tables[id(table)] = table.nbytes
        if sum(tables.values()) > _MOST_PREPARED_BYTES:
            yield stack
            stack, tables = [], {}
    if stack:
        yield stack
