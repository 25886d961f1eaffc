"""Sort a table's vectors into signals, axes and the rest, and find each signal's rate."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import numpy as np

from jaxfault.data.readers.clock import clock_clues, is_axis, says_frequency, words_of
from jaxfault.data.readers.columns import (
    SPECTRUM,
    Channel,
    Column,
    OtherColumn,
    Table,
    Values,
    Vector,
)
from jaxfault.data.readers.limits import MAX_CHANNELS, MAX_SAMPLES, refuse_past
from jaxfault.data.readers.rates import RateClue, named_clues

_AXIS = "a time or index column"
_FREQUENCY_AXIS = "the frequency axis of a spectrum"
_SPECTRA = {"psd", "fft", "spectrum", "spectra", "autospectrum"}
_STATISTICS = {"max", "min", "mean", "sd", "std", "rms", "skewness", "kurtosis", "crest", "form"}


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


def has_clock(vector: Vector) -> bool:
    """Whether these are the times of samples. Windows may have times too, but further apart."""
    name, values = vector.name, vector.values[:10_000]
    if values.dtype.kind not in "iufmM" or not is_axis(name, values, alone=False):
        return False
    clues = clock_clues(name, values, "", first=True)
    return any(clue.readings and clue.readings[0] >= 50 for clue in clues)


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
