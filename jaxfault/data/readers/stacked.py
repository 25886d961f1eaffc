"""Tables in which recordings lie one below the other, beside a column that tells them apart."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from jaxfault.common.arrays import Ints
from jaxfault.common.errors import InputError
from jaxfault.data.readers.block import STAMP
from jaxfault.data.readers.clock import is_axis
from jaxfault.data.readers.columns import Part, Table, Values, Vector
from jaxfault.data.readers.facts import fact_named, facts_at, is_categorical, named_label
from jaxfault.data.readers.roles import has_clock, table_columns

_SHORTEST = 64
"""A value that holds for fewer rows is an event or a flag, not the mark of a recording."""
_SHORTEST_UNNAMED = 512
"""For plain numbers, which may also be a slow sensor or a counter that wraps around."""


def stacked_parts(table: Table, label_option: str) -> list[Part]:
    """A recording for each run of rows with one label; the whole table if nothing parts it."""
    label = named_label(table.vectors, label_option)
    if label and changes_quickly(label.values):
        raise InputError(
            f"its column {label.name!r} changes every few rows, so they are no samples in time "
            "order. Add [layout=rows] after the path if each row is a window of a waveform, or "
            "[label=none] if that column is no label."
        )
    if not (label or label_option):
        label = _unnamed_label(table)
    marks = [] if label_option == "none" else _marks(table, label)
    if not (marks := [*marks, label] if label else marks):
        return [Part(table_columns(table))]
    length = len(marks[0].values)
    cuts = {0, length, *(int(row) for each in marks for row in _changes(each.values))}
    cuts |= _restarts(table, length)
    parts = []
    for start, stop in pairwise(sorted(cuts)):
        vectors = [
            replace(each, values=each.values[start:stop], what=_what(each, marks, length))
            for each in table.vectors
        ]
        pairs = zip(table.vectors, vectors, strict=True)
        steady = [whole for whole, cut in pairs if len(whole.values) == length and cut.is_constant]
        facts = facts_at(start, label, steady)
        name = f"rows {start + 1}-{stop}" if len(cuts) > 2 else ""
        parts.append(Part(table_columns(replace(table, vectors=vectors)), name, facts))
    return parts


def _unnamed_label(table: Table) -> Vector | None:
    """A column of words that last or, in a table with no clock, a last one of such small codes."""
    for each in _marks(table, None):
        if each.values.dtype.kind not in "iuf" and fact_named(each.name) in ("", "condition"):
            return each
    if len(table.vectors) < 2 or fact_named(table.vectors[-1].name) not in ("", "condition"):
        return None
    last = table.vectors[-1]
    is_code = last.values.dtype.kind in "iuf" and is_categorical(last.values)
    if not is_code or np.abs(last.values).max() >= 100 or any(map(has_clock, table.vectors[:-1])):
        return None
    return last if any(each is last for each in _marks(table, last)) else None


def changes_quickly(values: Values) -> bool:
    return len(_changes(values)) > len(values) / 16


def _what(vector: Vector, marks: list[Vector], length: int) -> str:
    if any(vector is mark for mark in marks):
        return "a column that tells recordings apart"
    return "" if len(vector.values) == length else "not as long as the labels"


def _marks(table: Table, label: Vector | None) -> list[Vector]:
    """Columns that change seldom: words, names of recordings and, beside a label, any setting."""
    marks = []
    longest = max((len(each.values) for each in table.vectors), default=0)
    for each in table.vectors:
        values = each.values
        if len(values) != (len(label.values) if label else longest) or not len(values):
            continue
        worded = values.dtype.kind in "OUS" and not STAMP.fullmatch(str(values[0]))
        if not (worded or (values.dtype.kind in "iuf" and (label or fact_named(each.name)))):
            continue
        if len(_changes(values[:_SHORTEST])) or not len(changes := _changes(values)):
            continue
        shortest = _SHORTEST if worded or fact_named(each.name) else _SHORTEST_UNNAMED
        if np.diff(changes, prepend=0, append=len(values)).min() >= shortest:
            marks.append(each)
    return marks


def _changes(values: Values) -> Ints:
    changed = values[1:] != values[:-1]
    if values.dtype.kind == "f":
        changed &= ~(np.isnan(values[1:]) & np.isnan(values[:-1]))
    return np.flatnonzero(changed) + 1


def _restarts(table: Table, length: int) -> set[int]:
    """Where a clock starts again, as it does between two recordings of one class."""
    rows: set[int] = set()
    for name, values in ((each.name, each.values) for each in table.vectors):
        if (
            len(values) == length
            and values.dtype.kind in "iuf"
            and is_axis(name, values, alone=False)
        ):
            again = np.flatnonzero((values[1:] < values[:-1]) & (values[1:] == values[0])) + 1
            if np.diff(again, prepend=0).min(initial=length) >= _SHORTEST_UNNAMED:
                rows.update(again.tolist())
    return rows
