"""What every reader returns: a file's recordings, each with its columns in order."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jaxfault.data.readers.clock import clock_clues, is_axis, says_frequency, words_of
from jaxfault.data.readers.limits import MAX_CHANNELS, MAX_SAMPLES, refuse_past
from jaxfault.data.readers.rates import RateClue, named_clues

Values = NDArray[Any]

SPECTRUM = "a spectrum"
_AXIS = "a time or index column"
_FREQUENCY_AXIS = "the frequency axis of a spectrum"
_SPECTRA = {"psd", "fft", "spectrum", "spectra", "autospectrum"}
_STATISTICS = {"max", "min", "mean", "sd", "std", "rms", "skewness", "kurtosis", "crest", "form"}


@dataclass(frozen=True)
class Vector:
    """A named run of values, of which it is not yet known what they are."""

    name: str
    values: Values
    flaw: str = ""
    """Where the file has something else than a number, for which `values` has NaN."""
    title: str = ""
    """What the file calls it, where `name` is only its place in a struct."""
    what: str = ""
    """What it is, if that is known not to be a signal."""

    @property
    def is_constant(self) -> bool:
        return bool((self.values == self.values[:1]).all())


@dataclass(frozen=True)
class Table:
    """`clues` to the rate hold for all vectors, and named `numbers` for those nearest to them."""

    vectors: Sequence[Vector]
    clues: Sequence[RateClue] = ()
    numbers: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Channel:
    """A signal. `read` gives its samples, as precise as the file has them."""

    name: str
    read: Callable[[], Values]
    clues: Sequence[RateClue] = ()
    flaw: str = ""
    alias: str = ""


@dataclass(frozen=True)
class OtherColumn:
    """A column that has a number but is no signal. `what` completes "It is ..."."""

    name: str
    what: str
    alias: str = ""


Column = Channel | OtherColumn


@dataclass(frozen=True)
class Part:
    """One recording in a file. `name` is empty if it is the only one."""

    columns: Sequence[Column]
    name: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Recording` that the file states, such as the label."""
    is_window: bool = False


def table_columns(table: Table) -> list[Column]:
    """Sort vectors into signals and the rest, and give each signal its clues to the rate.

    Of the named numbers and the time columns of its own length, a signal gets those nearest to it
    in a tree of dotted names.
    """
    vectors = table.vectors
    refuse_past(MAX_CHANNELS, len(vectors), "channels")
    roles = _roles(vectors)
    found: list[tuple[str, int | None, RateClue]] = [
        (name, None, clue) for name, n in table.numbers.items() for clue in named_clues(name, n)
    ]
    names = [each.title or each.name or f"column {n}" for n, each in enumerate(vectors, 1)]
    for index, vector in enumerate(vectors):
        name, values = vector.name, vector.values
        if roles[index] == _AXIS:
            # A matrix's column, like `data[1]`, is as nameless as one with no header.
            heading = vector.title or ("" if _element(name) else name)
            clues = clock_clues(heading, values, f"the column {names[index]!r}", first=index == 0)
            found += [(name, len(values), clue) for clue in clues]
        elif roles[index] or not (stated := named_clues(name, float(values[0]))):
            continue
        elif vector.is_constant:
            roles[index] = "the sample rate"
            found += [(name, None, clue) for clue in stated]

    columns: list[Column] = []
    for vector, name, role in zip(vectors, names, roles, strict=True):
        if role:
            columns.append(OtherColumn(name, role, vector.name))
            continue
        fitting = [
            (_kinship(vector.name, at), clue)
            for at, length, clue in found
            if length == len(vector.values)
            or (length is None and _element(at) in ("", _element(vector.name)))
        ]
        closest = max((kinship for kinship, _ in fitting), default=0)
        clues = [*table.clues, *(clue for kinship, clue in fitting if kinship == closest)]
        read = partial(np.asarray, vector.values)
        columns.append(Channel(name, read, clues, vector.flaw, vector.name))
    return columns


def _roles(vectors: Sequence[Vector]) -> list[str]:
    """What each vector is; empty for a signal."""
    roles = [_role(each, alone=len(vectors) == 1) for each in vectors]
    axes = {(len(each.values), role) for each, role in zip(vectors, roles, strict=True)}
    words = [set(words_of(each.title or each.name)) for each in vectors]
    statistics = set().union(*words) & _STATISTICS
    for index, length in enumerate(len(each.values) for each in vectors):
        if roles[index]:
            continue
        if ((length, _FREQUENCY_AXIS) in axes or words[index] & _SPECTRA) and not any(
            role == _AXIS and len(each.values) == length and not _counts(each.values)
            for each, role in zip(vectors, roles, strict=True)
        ):
            roles[index] = SPECTRUM
        elif len(statistics) > 3 and words[index] & statistics:
            roles[index] = "a statistic of whole windows"
    return roles


def _role(vector: Vector, *, alone: bool) -> str:
    name, values = vector.title or vector.name, vector.values
    refuse_past(MAX_SAMPLES, len(values), "samples a channel")
    if vector.what or values.dtype.kind not in "iufmM":
        return vector.what or "not made of real numbers"
    if np.isnan(values[:1]).all() and np.isnan(values).all():
        return "empty"
    if not is_axis(name, values, alone=alone):
        return ""
    return _FREQUENCY_AXIS if says_frequency(name) else _AXIS


def _counts(values: Values) -> bool:
    return values.dtype.kind in "iuf" and bool((np.diff(values[:100]) == 1).all())


def _element(name: str) -> str:
    """The `[2]` of `sensors.rate[2]`."""
    return match[0] if (match := re.search(r"\[\d+\]$", name)) else ""


def _kinship(one: str, other: str) -> int:
    """How many of the structs that enclose `other` are `one`, or enclose it too."""
    pairs = zip(one.split("."), other.split(".")[:-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
