"""From a model and one recording to a verdict."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from jaxfault.common.arrays import Floats, Ints
from jaxfault.data.recording import UNKNOWN, Recording
from jaxfault.diagnosis.model import Model, at_model_rate
from jaxfault.methods import pipeline
from jaxfault.methods.mistakes import located
from jaxfault.methods.verdicts.checks import CheckedWindows, check_windows
from jaxfault.methods.verdicts.recordings import decide, recording_novelty
from jaxfault.windows.features import Features
from jaxfault.windows.noise_test import is_featureless
from jaxfault.windows.signal_stats import SignalStats, joined
from jaxfault.windows.tiling import window_starts
from jaxfault.windows.views import Facts

_CHUNK_SAMPLES = 2**22  # of windows at a time, so that memory does not grow with a recording
_ENOUGH_WINDOWS = 500  # with this many side by side, overlapping them adds nothing


@dataclass(frozen=True, eq=False)
class WindowVerdicts:
    seconds: Floats
    """When each begins."""
    predictions: list[str]
    confidences: Floats
    reasons: list[str]
    novelties: Floats


class Stretch(NamedTuple):
    """In seconds from the start of a recording."""

    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Verdict:
    path: str
    prediction: str
    """A class, or "unknown"."""
    confidence: float
    """Its mean probability over the windows that decided. An unknown window's is all "unknown"."""
    share: float
    """Of all the windows, those that give this verdict."""
    windows: WindowVerdicts
    reason: str
    """Why it is unknown; or ""."""
    novelty: float
    """How unlike the training data it is: above 0 where the method's threshold is passed."""
    stretch: Stretch | None
    """Where the fault or the doubt lies. A healthy verdict has none."""
    channel: str = ""


@located()
def diagnose(model: Model, recording: Recording) -> Verdict:
    """The verdict on a recording in memory.

    Args:
        model: From `fit` or `load_model`.
        recording: With as many channels as the model was fitted to, at its rate or a higher one.
    """
    model.check_channels(recording)
    featureless = is_featureless(recording.signal)
    constant = featureless and not np.ptp(recording.signal, axis=0).any()
    recording = at_model_rate(model, recording)
    if constant:  # resampling leaves a ripple on it
        recording = replace(recording, signal=np.zeros_like(recording.signal))
    view, facts = model.method.view(), Facts.of(recording)
    starts, length = window_starts(recording, view)
    if len(recording.signal) // length >= _ENOUGH_WINDOWS:
        starts, _ = window_starts(recording, view, hop=max(length, view.step(facts)))
    per_chunk = max(1, _CHUNK_SAMPLES // (length * recording.channels))
    chunks = np.split(starts, range(per_chunk, len(starts), per_chunk))
    windows = joined([_checked(model, recording, chunk, featureless) for chunk in chunks])
    return _verdict(recording.name, windows, model.classes)


def _checked(model: Model, recording: Recording, starts: Ints, featureless: bool) -> CheckedWindows:
    view, facts, signal = model.method.view(), Facts.of(recording), recording.signal
    features = Features.of(view.features(signal, starts, facts))
    (answer,) = pipeline.predict([model.method], model.fitted, features)
    stats = SignalStats.of(signal, facts.sample_rate, starts, view.length(facts), featureless)
    return check_windows(model.method, model.fitted, answer, stats)


def _verdict(path: str, windows: CheckedWindows, classes: tuple[str, ...]) -> Verdict:
    winner, rows, reason = decide(windows, classes)
    names = np.array([*classes, UNKNOWN], dtype=object)
    deciding = windows[rows] if rows else windows
    return Verdict(
        path=path,
        prediction=names[winner],
        confidence=float(deciding.probabilities[:, winner].mean()),
        share=float(np.mean(windows.verdicts == winner)),
        windows=WindowVerdicts(
            windows.start,
            names[windows.verdicts].tolist(),
            windows.probabilities.max(axis=1),
            windows.reasons.tolist(),
            windows.novelty,
        ),
        reason=reason,
        novelty=recording_novelty(windows),
        stretch=Stretch(float(deciding.start[0]), float(deciding.end[-1])) if rows else None,
    )
