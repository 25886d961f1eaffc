"""Cutting a split into one method's windows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from jaxfault.common.arrays import Bools, Ints
from jaxfault.common.errors import InputError
from jaxfault.data.recording import Recording
from jaxfault.protocols.task import Span, Split
from jaxfault.windows.views import Facts, View

_CALIBRATION_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Windows:
    """Where each window lies, and its part in setting a threshold (see `TrainingSet`)."""

    recording: Ints
    start: Ints
    length: Ints
    calibration: Bools
    reference: Bools
    rows: Ints
    """In the table of features; before it has given any out, in the split."""

    @property
    def overlap(self) -> float:
        """How many calibration windows hold one window's worth of samples between them."""
        stretch = self[self.calibration]
        steps = np.diff(stretch.start, prepend=0)
        adjacent = (np.diff(stretch.recording, prepend=-1) == 0) & (steps > 0)
        return float(1 / np.where(adjacent, np.minimum(steps / stretch.length, 1), 1).mean())

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: Ints | Bools) -> "Windows":
        return Windows(*(getattr(self, column.name)[chosen] for column in fields(self)))


def tile(
    split: Split, recordings: Sequence[Recording], view: View, hops: Mapping[str, int]
) -> Windows:
    """Every window lies wholly inside one span, so spans that do not meet share no sample.

    `hops` replaces the step of a view that counts in samples, on the machines that it names.
    """
    pieces = [
        _tile_span(span, split, recordings[span.recording], view, hops) for span in split.spans
    ]
    columns = [np.concatenate(column) for column in zip(*pieces, strict=True)]
    windows = Windows(*columns, rows=np.arange(len(columns[0])))  # type: ignore[misc]
    labels = np.array([recording.label for recording in recordings])[windows.recording]
    rationed = set(split.budget.spans if split.budget else ())
    scarce = np.repeat([span in rationed for span in split.spans], [len(p[0]) for p in pieces])
    plenty, few = _rows_by_label(labels, ~scarce), _rows_by_label(labels, scarce)
    smallest = min(map(len, plenty.values()), default=0)
    kept = [
        _examples(label, rows, split.few[1])
        if split.few and label == split.few[0]
        else rows[evenly(len(rows), smallest if split.balanced else len(rows))]
        for label, rows in plenty.items()
    ]
    if split.budget:
        kept += [_examples(label, rows, split.budget.windows) for label, rows in few.items()]
    chosen = np.sort(np.concatenate(kept))
    windows = windows[chosen]
    calibration, reference = usable_roles(labels[chosen], windows.calibration, windows.reference)
    return replace(windows, calibration=calibration, reference=reference)


def _rows_by_label(labels: Any, among: Bools) -> dict[str, Ints]:
    return {
        str(each): np.flatnonzero(among & (labels == each)) for each in np.unique(labels[among])
    }


def _examples(label: str, rows: Ints, count: int) -> Ints:
    if count > len(rows):
        raise InputError(
            f"{count} examples of {label!r} were asked for, but it has only {len(rows)} training "
            "windows to take them from. Ask for fewer."
        )
    return rows[evenly(len(rows), count)]


def evenly(total: int, count: int) -> Ints:
    """At most `count` of range(total), each in the middle of an equal stretch.

    >>> evenly(10, 2).tolist(), evenly(3, 5).tolist()
    ([2, 7], [0, 1, 2])
    """
    count = min(count, total)
    return (2 * np.arange(count) + 1) * total // (2 * count)


def window_starts(
    recording: Recording, view: View, start: float = 0, stop: float = 1, hop: int | None = None
) -> tuple[Ints, int]:
    """The windows between two shares of a recording, and their length. There must be one."""
    if lack := why_no_window(recording, view, start, stop):
        raise InputError(lack)
    first, last = (int(share * len(recording.signal)) for share in (start, stop))
    facts = replace(Facts.of(recording), samples=last - first)
    length = view.length(facts)
    return np.arange(first, last - length + 1, hop or view.step(facts)), length


def why_no_window(recording: Recording, view: View, start: float, stop: float) -> str:
    """Why no window lies between two shares of a recording; empty if one does."""
    size = len(recording.signal)
    facts = replace(Facts.of(recording), samples=int(stop * size) - int(start * size))
    part = "" if facts.samples == size else f" in the {stop - start:.0%} on one side of the split"
    if lack := view.lacks(Facts.of(recording)):
        return f"{recording.name}: {lack}"
    if lack := view.lacks(facts):
        return f"{recording.name},{part}: {lack}"
    if facts.samples < (length := view.length(facts)):
        return (
            f"{recording.name} is shorter than one window: it has {facts.samples:,} samples{part} "
            f"at {facts.sample_rate:g} Hz, and a window takes {length:,} "
            f"({length / facts.sample_rate:.3g} s). Record for longer, or leave it out."
        )
    return ""


def _tile_span(
    span: Span, split: Split, recording: Recording, view: View, hops: Mapping[str, int]
) -> tuple[Ints, Ints, Ints, Bools, Bools]:
    hop = hops.get(recording.machine) if view.needs_one_rate else None
    starts, length = window_starts(recording, view, span.start, span.stop, hop)
    if split.lottery:
        draws = np.random.default_rng(span.recording).random(len(starts))
        starts = starts[(split.lottery[0] <= draws) & (draws < split.lottery[1])]
    owners, lengths = np.full(len(starts), span.recording), np.full(len(starts), length)
    return owners, starts, lengths, *calibration_stretch(starts, length)


def calibration_stretch(starts: Ints, length: int) -> tuple[Bools, Bools]:
    """The last fifth of the windows, and those that end before it; all the latter if none do."""
    if len(starts):
        cut = starts[int(len(starts) * (1 - _CALIBRATION_SHARE))]
        if starts[0] + length <= cut:
            return starts >= cut, starts + length <= cut
    return np.zeros(len(starts), bool), np.ones(len(starts), bool)


def usable_roles(labels: Any, calibration: Bools, reference: Bools) -> tuple[Bools, Bools]:
    """Roles in which every class has references and something calibrates, however few windows."""
    calibration, reference = calibration.copy(), reference.copy()
    none_calibrates = not calibration.any()
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        if none_calibrates or not reference[rows].any():
            calibration[rows], reference[rows] = calibration_stretch(np.arange(len(rows)), 1)
    return (calibration if calibration.any() else reference), reference
