"""A training set for trying a method out, where there is no task to take one from."""

from dataclasses import replace

import numpy as np

from jaxfault.common.arrays import Ints
from jaxfault.engine.fits import Domains, TrainingSet
from jaxfault.methods.base import Method
from jaxfault.windows.features import Features
from jaxfault.windows.tiling import evenly, usable_roles


def rehearsal_set(
    method: Method, features: Features, labels: Ints, classes: tuple[str, ...]
) -> TrainingSet:
    """These windows, which also stand in for any target, domains and validation that it needs."""
    count = len(labels)
    nothing, places = np.zeros(count, bool), np.arange(count) % 2
    training = TrainingSet(
        features,
        labels,
        classes,
        0,
        *usable_roles(labels, nothing, ~nothing),
        target=features if method.sees_target() else None,
        domains=Domains(places, places, places),
    )
    if not method.needs_validation():
        return training
    held_out = replace(training.only(evenly(count, count // 4)), target=None)
    return replace(training, validation=held_out)
