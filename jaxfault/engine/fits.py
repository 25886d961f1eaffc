"""What one fit is given, and what it leaves."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jax

from jaxfault.common.arrays import Bools, Floats, Ints
from jaxfault.engine.weights import Weights
from jaxfault.windows.features import Features


class Domains(NamedTuple):
    """Where each window comes from, as whole numbers from 0. Unnamed ones share a number."""

    condition: Any
    machine: Any
    bearing: Any


@dataclass(eq=False)
class Fitted:
    """What fitting leaves: arrays by name, and the story of the training."""

    weights: Weights
    classes: tuple[str, ...]
    shape: tuple[int, ...]
    """Of one window's features."""
    losses: list[float] = field(default_factory=list)
    train_windows: int = 0
    """Windows that passed through training steps, without padding."""
    notes: dict[str, float] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    """What went wrong, such as "collapsed". A flagged fit stays in the statistics."""
    loss_terms: dict[str, list[float]] = field(default_factory=dict)
    """Each named term of `losses`, by epoch; NaN in a phase that lacks it."""
    validation_losses: list[float] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All that one fit may see. Test labels are never in it."""

    features: Features
    labels: Ints
    """Indices into `classes`."""
    classes: tuple[str, ...]
    seed: int
    calibration: Bools
    """The last stretch of each recording, for setting a threshold."""
    reference: Bools
    """The windows that share no sample with that stretch."""
    target: Features | None = None
    """The target's windows without labels, for a method that adapts and for no other."""
    pretrained: Fitted | None = None
    overlap: float = 1
    """How many calibration windows hold one window's worth of samples between them."""
    domains: Domains | None = None
    """None where the windows came as a bare array."""
    recordings: Ints | None = None
    """A number for each window's recording, whose windows are in order of time."""
    validation: "TrainingSet | None" = None
    """Source windows that are kept out of training, if the protocol asks for them."""
    window_weights: Floats | None = None
    """How much each window counts in a network's loss; by default, all alike."""
    given: Weights = field(default_factory=dict)
    """Weights that a network starts from, in place of those that the seed would draw."""
    on_epoch: Callable[[int, dict[str, float]], None] | None = None
    """Told each epoch's number, from 0, and its losses by name."""

    def fitted(self, weights: Weights) -> Fitted:
        """The fit to this training set that consists of `weights`, a dictionary by name."""
        return Fitted(weights, self.classes, self.features.shape[1:])

    def only(self, chosen: Ints | Bools) -> "TrainingSet":
        """Some of its windows, each with all that is known of it."""
        names = "features", "labels", "calibration", "reference", "domains", "window_weights"
        columns = {name: getattr(self, name) for name in (*names, "recordings")}
        return replace(self, **jax.tree.map(lambda column: column[chosen], columns))
