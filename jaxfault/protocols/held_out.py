"""Holding part of one side of a task out: to validate on, or to take a few labels from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from jaxfault.common.errors import InputError
from jaxfault.data.recording import Recording
from jaxfault.protocols.folds import cross_validate, grouped_by
from jaxfault.protocols.task import Span, Split

_VALIDATION_FOLDS = 5


class Parted(NamedTuple):
    kept: Split
    held: Split
    how: str
    """As in "by bearing: inner, outer; by time: normal"."""


def hold_out(side: Split, recordings: Sequence[Recording], most_folds: int) -> Parted:
    """Each class gives up bearings if it has several, or else conditions, recordings or time."""
    members = side.recordings
    *_, fold = cross_validate([recordings[index] for index in members], most_folds)

    def within(part: Split) -> Split:
        # A recording's stretches on one side of the last fold adjoin, and windows may cross them.
        pieces: dict[int, tuple[float, float]] = {}
        for index, start, stop in part.spans:
            pieces[members[index]] = pieces.get(members[index], (start,))[0], stop
        spans = (
            Span(index, *(start + share * (stop - start) for share in pieces[index]))
            for index, start, stop in side.spans
            if index in pieces
        )
        return replace(side, spans=tuple(spans))

    kept, held = within(fold.train), within(fold.test)
    left = grouped_by("label", recordings, kept.recordings)
    if not held.spans or left.keys() != grouped_by("label", recordings, members).keys():
        raise InputError(
            "The classes share their bearings in such a way that none can be held out with every "
            "class left to train on. Add recordings of other bearings."
        )
    return Parted(kept, held, fold.note.removeprefix("Split ").removesuffix("."))


def for_validation(source: Split, recordings: Sequence[Recording]) -> Parted:
    """The one split of a source by which settings and epochs are chosen."""
    if source.few or source.budget:
        raise InputError(
            "A task with a few labelled windows has none to spare for validation. Leave out "
            "--tune, `validation` and stop_on=validation, and use settings chosen beforehand."
        )
    return hold_out(source, recordings, _VALIDATION_FOLDS)
