"""Comparing a machine with its own past, for those who have recordings of no fault."""

from collections.abc import Sequence
from itertools import pairwise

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

_BANDS = 32
_IMPACT_BANDS = 4
_DEPTH = 1e-6  # bands this far below the mean hold rounding, or a filter's stop band


class BandLevels(Waveform):
    """In decibels: the power in equal bands, and how impulsive each of a few wider ones is.

    Bands are wide enough that a line stays in its own when the speed drifts.
    """

    def transform(self, windows: Floats, facts: Facts) -> Floats:
        centred = windows - windows.mean(axis=1, keepdims=True, dtype=np.float64)
        # A taper that is flat but for its ends, so that it is not itself an impact.
        ramp = np.minimum(np.hanning(self.window) * 4, 1)
        spectrum = rfft(centred * ramp[None])[:, 1:]
        edges = np.linspace(0, spectrum.shape[1], _BANDS + 1).astype(int)
        power = np.add.reduceat(np.abs(spectrum) ** 2, edges[:-1], axis=1)
        floor = _DEPTH * power.mean(axis=1, keepdims=True) + 1e-60
        kurtosis = []
        for low, high in pairwise(edges[:: _BANDS // _IMPACT_BANDS]):
            envelope = np.abs(ifft(spectrum[:, low:high])) ** 2 + floor / self.window**2
            kurtosis.append(np.mean((envelope / envelope.mean(axis=1, keepdims=True)) ** 2, axis=1))
        decibels: Floats = 10 * np.log10(np.column_stack([power + floor, *kurtosis]))
        return decibels


class Baseline(Method):
    name = HEALTHY_ONLY_METHOD
    seeded = False
    developed_on = ("CWRU", "HIT-SM", "UESTC")

    window: int = Field(4096, ge=256, le=2**16)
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
