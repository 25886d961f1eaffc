"""A model: a method, its fit, and all else that a verdict needs, in one file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.data.recording import Recording
from jaxfault.engine.fits import Fitted
from jaxfault.methods.base import Method
from jaxfault.methods.catalog import METHODS, RIVALS
from jaxfault.methods.lookup import built_in
from jaxfault.methods.verdicts.checks import FEATURELESS, RMS_LIMITS, checks_without_levels
from jaxfault.report.tables.table import counted
from jaxfault.results.model_facts import HeldOutEstimate, ModelFacts
from jaxfault.results.model_file import load_fit, save_fit
from jaxfault.windows.features import Features
from jaxfault.windows.resampling import resample
from jaxfault.windows.tiling import window_starts
from jaxfault.windows.views import Facts

_RATE_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Model:
    method: Method
    fitted: Fitted
    facts: ModelFacts

    @property
    def classes(self) -> tuple[str, ...]:
        return self.fitted.classes

    def check_channels(self, recording: Recording) -> None:
        """Refuse a recording with another number of channels than it was fitted to."""
        channels = self.fitted.weights[RMS_LIMITS].shape[1]
        if recording.channels != channels and self.method.view().needs_same_channels:
            raise InputError(
                f"{recording.name}: the model was fitted to {counted(channels, 'channel')}, and "
                f"this has {recording.channels}. Name the same ones, in order, with --channel."
            )

    def features(self, recording: Recording) -> Floats:
        """What the method sees of each of a recording's windows, one to a row."""
        self.check_channels(recording)
        recording, view = at_model_rate(self, recording), self.method.view()
        starts, _ = window_starts(recording, view)
        return view.features(recording.signal, starts, Facts.of(recording))

    def embed(self, features: Floats) -> Floats:
        """Rows of `features` in the space in which the method decides."""
        return self.method.embedded(self.fitted, Features.of(features))

    def network(self) -> Any:
        """Its Flax network, in evaluation mode, which takes rows of `features`."""
        return self.method.trained_network(self.fitted)

    def save(self, path: str | Path) -> None:
        save_fit(Path(path), self.fitted, self.facts.model_dump(mode="json"))


def at_model_rate(model: Model, recording: Recording) -> Recording:
    rate = model.facts.sample_rate or recording.sample_rate
    if recording.sample_rate < rate * (1 - _RATE_TOLERANCE):
        raise InputError(
            f"{recording.name}: its sample rate, {recording.sample_rate:g} Hz, is too low for a "
            f"model that listens up to {rate / 2:g} Hz. Record at {rate:g} Hz or more, or fit a "
            "model at the lower rate."
        )
    return resample(recording, rate)


def load_model(path: str | Path, own_methods: Sequence[type[Method]] = ()) -> Model:
    """Open a model file. It holds no code: a model of your own method needs that class given."""
    fitted, values = load_fit(Path(path), with_objects=bool(own_methods))
    if not values:
        raise InputError(f"{path} is a run's intermediate fit. `jaxfault fit` makes a model.")
    if RMS_LIMITS not in fitted.weights:  # the first models had one channel, and kept no levels
        noisy = [label in values["featureless_classes"] for label in fitted.classes]
        fitted.weights |= checks_without_levels(noisy, channels=1)
    facts = ModelFacts.model_validate(values)
    own = {method.name: method for method in own_methods if not facts.built_in}
    if not (facts.built_in or facts.method in own.keys() | (METHODS.keys() - RIVALS)):
        raise InputError(
            f"{path} was fitted with a {facts.method!r} that is not a built-in method. Name the "
            "Python file that defines it with --method-file."
        )
    method = own.get(facts.method) or built_in(facts.method)
    if facts.method in own and method.version != facts.version:
        raise InputError(
            f"{path} was fitted with version {facts.version} of {facts.method}, and this is "
            f"version {method.version}. Use that version, or fit anew."
        )
    checks = {name: fitted.weights[name] for name in (RMS_LIMITS, FEATURELESS)}
    facts.settings, migrated = method.migrated(facts.version, facts.settings, fitted)
    if migrated is not fitted:
        earlier = f"The saved one was of version {facts.version} of {facts.method}. Fit anew."
        fitted, facts.estimate = migrated, HeldOutEstimate(scores={}, split=earlier, shares=[])
        fitted.weights |= checks
    facts.version = method.version
    return Model(method.checked(facts.settings, str(path)), fitted, facts)
