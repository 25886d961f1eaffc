"""From a model and one recording to a verdict."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from jaxfault.common.arrays import Floats, Ints
from jaxfault.common.errors import InputError
from jaxfault.data.recording import UNKNOWN, Recording
from jaxfault.diagnosis.model import Model
from jaxfault.methods import pipeline
from jaxfault.results.metrics import recording_verdicts, window_verdicts
from jaxfault.windows.features import Features
from jaxfault.windows.noise_test import is_featureless
from jaxfault.windows.resampling import resample
from jaxfault.windows.tiling import window_starts
from jaxfault.windows.views import Facts

_CHUNK_SAMPLES = 2**22  # of windows at a time, so that memory does not grow with a recording
_ENOUGH_WINDOWS = 500  # with this many side by side, overlapping them adds nothing
_RATE_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class WindowVerdicts:
    seconds: Floats
    """When each begins."""
    predictions: list[str]
    confidences: Floats


@dataclass(frozen=True, eq=False)
class Verdict:
    path: str
    prediction: str
    """A class, or "unknown"."""
    confidence: float
    """The mean of the windows' probabilities for it. A rejected window's is all for "unknown"."""
    share: float
    """Of the windows, those that give this verdict."""
    windows: WindowVerdicts
    channel: str = ""


def diagnose(model: Model, recording: Recording) -> Verdict:
    """The verdict of most of a recording's windows."""
    featureless = is_featureless(recording.signal)
    constant = featureless and recording.signal.min() == recording.signal.max()
    recording = at_model_rate(model, recording)
    view, facts = model.method.view(), Facts.of(recording)
    starts, length = window_starts(recording, view)
    if len(recording.signal) // length >= _ENOUGH_WINDOWS:
        starts, _ = window_starts(recording, view, hop=max(length, view.step(facts)))
    per_chunk = max(1, _CHUNK_SAMPLES // length)
    chunks = np.split(starts, range(per_chunk, len(starts), per_chunk))
    probabilities = np.concatenate([_weigh(model, recording, chunk) for chunk in chunks])
    known, rejected = probabilities[:, :-1], probabilities[:, -1] > 0
    if featureless:
        allowed = np.isin(model.classes, ["normal", *model.facts.featureless_classes])
        rejected |= constant | ~allowed[known.argmax(axis=1)]
    probabilities = np.column_stack([known * ~rejected[:, None], rejected])
    verdicts = window_verdicts(known, rejected)
    (winner,) = recording_verdicts(np.zeros_like(verdicts), verdicts, probabilities[:, :-1])
    names = np.array([*model.classes, UNKNOWN], dtype=object)
    return Verdict(
        path=recording.name,
        prediction=names[winner],
        confidence=float(probabilities[:, winner].mean()),
        share=float(np.mean(verdicts == winner)),
        windows=WindowVerdicts(
            starts / recording.sample_rate, names[verdicts].tolist(), probabilities.max(axis=1)
        ),
    )


def at_model_rate(model: Model, recording: Recording) -> Recording:
    rate = model.facts.sample_rate or recording.sample_rate
    if recording.sample_rate < rate * (1 - _RATE_TOLERANCE):
        raise InputError(
            f"{recording.name}: its sample rate, {recording.sample_rate:g} Hz, is too low for a "
            f"model that listens up to {rate / 2:g} Hz. Record at {rate:g} Hz or more, or fit a "
            "model at the lower rate."
        )
    return resample(recording, rate)


def _weigh(model: Model, recording: Recording, starts: Ints) -> Floats:
    """Each window's probabilities, and then 1 if it is rejected."""
    view, facts = model.method.view(), Facts.of(recording)
    features = Features.of(view.features(recording.signal, starts, facts))
    (answer,) = pipeline.predict([model.method], model.fitted, features)
    windows = sliding_window_view(recording.signal, view.length(facts))[starts]
    flat = windows.min(axis=1) == windows.max(axis=1)  # a dead sensor says nothing of a bearing
    return np.column_stack([answer.probabilities, answer.unknown | flat])
