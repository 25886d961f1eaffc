"""A recording's verdict, from those of its windows."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxfault.common.arrays import Bools, Ints
from jaxfault.data.recording import LABELS
from jaxfault.methods.verdicts.checks import CheckedWindows
from jaxfault.methods.verdicts.stretches import (
    are_stray,
    best_stretch,
    is_sustained,
    sustained_level,
    windows_needed,
)

RULE = "the verdict that a saved model would give, where unknown is wrong for a known class"
"""For captions."""

_HEALTHY = re.compile(r"(normal|healthy?|good|ok|baseline)(?![a-z])", re.IGNORECASE)


class Decided(NamedTuple):
    verdict: int
    stretch: slice | None = None
    """The windows that decided; None where a healthy verdict rests on them all."""
    reason: str = ""


def may_be_healthy(classes: Sequence[str]) -> Bools:
    """The classes named as healthy or, if none is, all that are not named as faults.

    >>> may_be_healthy(["Healthy", "rub"]).tolist(), may_be_healthy(["gut", "inner"]).tolist()
    ([True, False], [True, False])
    """
    named = [bool(_HEALTHY.match(label)) for label in classes]
    return np.array(named if any(named) else [label not in LABELS for label in classes])


def decide(windows: CheckedWindows, classes: Sequence[str]) -> Decided:
    """A fault that is sustained or in most windows; else healthy, if clear; else unknown."""
    said, unknown = windows.verdicts, len(classes)
    healthy, needed = np.append(may_be_healthy(classes), False), _needed(windows)
    votes = np.bincount(said, minlength=unknown + 1)
    # Of classes with as many windows, the more probable comes first.
    ranked = np.lexsort([-windows.probabilities.sum(axis=0)[:-1], -votes[:-1]]).tolist()
    for fault in (label for label in ranked if votes[label] and not healthy[label]):
        if 2 * votes[fault] > len(said) or is_sustained(said == fault, needed):
            return Decided(fault, _extent(said == fault, healthy[said]))
    usual = said == ranked[0]
    if healthy[ranked[0]] and are_stray(~usual, needed):
        return Decided(ranked[0])
    clear = usual & healthy[ranked[0]]
    stretch = _extent(~clear, clear)
    doubts = Counter(windows.reasons[stretch][~clear[stretch]])
    if reason := doubts.most_common(1)[0][0]:
        return Decided(unknown, stretch, reason)
    rivals = ", ".join(classes[label] for label in ranked if votes[label])
    return Decided(unknown, stretch, f"its windows disagree: {rivals}")


def decide_each(windows: CheckedWindows, recording: Ints, classes: Sequence[str]) -> Ints:
    """The verdict of each recording, in the order of their numbers in `recording`."""
    order = np.argsort(recording, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(recording[order])) + 1)
    return np.array([_verdict(windows, rows, classes) for rows in members])


def recording_novelty(windows: CheckedWindows) -> float:
    """Above 0 if the method rejects more of the windows than stray ones."""
    return sustained_level(windows.novelty, _needed(windows))


def _verdict(windows: CheckedWindows, rows: Ints, classes: Sequence[str]) -> int:
    said = windows.verdicts[rows]
    # A run has many recordings, and most are unanimous.
    return int(said[0]) if said.min() == said.max() else decide(windows[rows], classes).verdict


def _needed(windows: CheckedWindows) -> int:
    count = len(windows.start)
    step = float(np.ptp(windows.start)) / (count - 1) if count > 1 else 0
    return windows_needed(count, step or np.inf, windows.end[0] - windows.start[0])


def _extent(marked: Bools, clear: Bools) -> slice:
    """The stretch in which marked windows most outnumber clear ones."""
    return best_stretch(marked.astype(int) - clear)[0]
