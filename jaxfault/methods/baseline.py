"""Comparing a machine with its own past, for those who have recordings of no fault."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field
from scipy.fft import ifft, rfft

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.methods.base import Method
from jaxfault.methods.catalog import HEALTHY_ONLY_METHOD
from jaxfault.methods.trained import TrainedMethod
from jaxfault.methods.verdicts.recordings import may_be_healthy
from jaxfault.windows.features import Features
from jaxfault.windows.views import Facts, View, Waveform

_BANDS, _FLOOR_BANDS, _IMPACT_BANDS = 32, 8, 4
_DEPTH = 1e-8  # bins this far below the mean hold rounding, or a filter's stop band


class BandLevels(Waveform):
    """In decibels: the power in widening bands, the floor under the tones, and the kurtosis.

    A bearing's impacts raise the floor and the envelope's kurtosis. The tones tell the speed and
    the load, and so what floor to expect.
    """

    def transform(self, windows: Floats, facts: Facts) -> Floats:
        centred = windows - windows.mean(axis=1, keepdims=True, dtype=np.float64)
        count, bins = len(windows), self.window // 2
        power = np.abs(rfft(centred * np.hanning(self.window)[None])[:, 1:]) ** 2
        least = _DEPTH * power.mean(axis=1, keepdims=True) + 1e-60
        edges = np.unique(np.geomspace(2, bins, _BANDS + 1).astype(int))
        totals = np.log10(np.add.reduceat(power + least, edges[:-1], axis=1))
        floors = np.log10(power + least).reshape(count, _FLOOR_BANDS, -1).mean(axis=2)
        bands = rfft(centred)[:, 1:].reshape(count, _IMPACT_BANDS, -1)
        envelopes = np.abs(ifft(bands)) ** 2 + least[:, None] / bins
        kurtosis = np.mean((envelopes / envelopes.mean(axis=2, keepdims=True)) ** 2, axis=2)
        decibels: Floats = 10 * np.hstack([totals, floors, np.log10(kurtosis)])
        return decibels


class Baseline(Method):
    name = HEALTHY_ONLY_METHOD
    seeded = False
    cpu_only = True
    developed_on = ("CWRU", "HIT-SM", "UESTC", "adi", "gearbox")

    window: int = Field(4096, ge=256, le=2**16, multiple_of=2 * _FLOOR_BANDS)
    decision: str = "knn"
    rejector: str = "recordings"

    def view(self) -> View:
        return BandLevels(self.window, self.hop or self.window // 2)

    def fit(self, training: TrainingSet) -> Fitted:
        return training.fitted({})

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        return np.asarray(features).reshape(len(features), -1)


def suited_to(method: Method, classes: Sequence[str]) -> Method:
    """The method as it is fitted to these classes: to one alone, with alarms set by recording."""
    if len(classes) > 1:
        return method
    if not may_be_healthy(classes)[0]:
        raise InputError(
            f"There is one class alone, and {classes[0]!r} is a fault. Add recordings of another."
        )
    if method.rejector == "recordings":
        return method
    learns_classes = isinstance(method, TrainedMethod) and method.part("objective").classifies
    if method.decision != "knn" or learns_classes:
        raise InputError(
            f"{method.name} learns to tell classes apart, and there is one class alone. Add "
            f"recordings of another, or choose the method {HEALTHY_ONLY_METHOD}."
        )
    settings = method.settings() | {"rejector": "recordings"}
    names = method.setting_names(settings)
    return method.checked({key: settings[key] for key in names & settings.keys()}, method.name)
