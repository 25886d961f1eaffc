"""Choosing rows of a public set's metadata, and saying what a suite asks for in vain."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.data.conditions import in_ranges
from jaxfault.data.recording import UNKNOWN
from jaxfault.data.spec import DataSpec, Selection, Value

_MOST_LISTED = 24


def select_rows(metadata: pd.DataFrame, spec: DataSpec, mend: str) -> pd.DataFrame:
    """The rows that `spec` chooses, with `label`, `condition`, `bearing` and `trial` as text.

    A recording has a row for each channel, and `channel_order` is its place among those named.
    `mend` ends the message when something that `spec` names is absent.
    """
    named = [column for table in spec.select for column in table]
    for column in [*named, *spec.label_columns, spec.condition, spec.bearing]:
        if column is not None and column not in metadata:
            raise InputError(f"{spec.dataset}: {unknown_name('column', column, metadata.columns)}")

    chosen = pd.Series(not spec.select, index=metadata.index)
    absent: list[str] = []
    places = pd.Series(-1, index=metadata.index)
    for table in spec.select:
        matched = _matches(metadata, table)
        places[matched] = np.array(_channel_places(metadata, matched, table, spec), int)
        chosen |= matched
        absent += _unmatched(metadata, matched, table)
    rows = metadata[chosen]
    labelling = (_column(rows, column) for column in spec.label_columns)
    labels = [" ".join(row) for row in zip(*labelling, strict=True)]
    absent += [
        f"the label {value}, which is class {name} (the selection has {_some(labels)})"
        for value, name in spec.classes.items()
        if labels and value not in labels
    ]
    rows = rows.assign(
        label=[spec.classes.get(value, value) for value in labels],
        condition=_column(rows, spec.condition),
        bearing=_column(rows, spec.bearing or "bearing_id"),
        trial=_column(rows, "repetition"),
        channel_order=places[chosen],
    )
    rows = in_ranges(rows, spec)
    if spec.condition and not rows.empty:
        column = metadata[spec.condition]
        names = {_as_text(value, column): name for value, name in spec.conditions.items()}
        absent += _absent_conditions(rows, spec.condition, names)
        rows = rows.assign(condition=[names.get(value, value) for value in rows.condition])
        if spec.complete:
            absent += _gaps(rows)
    if absent:
        listing = "".join(f"\n  {line}" for line in dict.fromkeys(absent))
        raise InputError(f"{spec.dataset} has no recording with{listing}\n{mend}")
    _check_usable(rows, spec)
    return rows


def _text(value: object) -> str:
    """One spelling for equal values, so that 1, 1.0 and "1" meet."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, int | float) else str(value)


def _as_text(value: Value, column: pd.Series) -> str:
    # The keys of a TOML table are always text, even when they name numbers.
    if isinstance(value, str) and pd.api.types.is_numeric_dtype(column):
        with suppress(ValueError):
            return _text(float(value))
    return _text(value)


def _column(rows: pd.DataFrame, name: str | None) -> list[str]:
    return [_text(value) for value in rows[name]] if name in rows else [""] * len(rows)


def _wanted(metadata: pd.DataFrame, table: Selection) -> dict[str, list[str]]:
    wanted = {
        column: [_as_text(v, metadata[column]) for v in (ask if isinstance(ask, list) else [ask])]
        for column, ask in table.items()
    }
    if isinstance(text := table.get("channel"), str) and not (metadata.channel == text).any():
        wanted["channel"] = [name.strip() for name in text.split(",")]
    return wanted


def _channel_places(
    metadata: pd.DataFrame, matched: pd.Series, table: Selection, spec: DataSpec
) -> list[int]:
    """Each matched row's place among the channels that `table` names; -1 if it names none."""
    rows, names = metadata[matched], _wanted(metadata, table).get("channel")
    if not names:
        return [-1] * len(rows)
    # A list may also offer alternatives, of which each recording has one.
    if isinstance(table["channel"], str) or rows.recording_id.duplicated().any():
        for recording, held in rows.channel.groupby(rows.recording_id):
            if lacking := set(names) - set(held):
                raise InputError(
                    f"{spec.dataset}: recording {recording} has no channel {_some(lacking)}. "
                    "Select only recordings that have all the channels that you name."
                )
    return [names.index(channel) for channel in _column(rows, "channel")]


def _matches(metadata: pd.DataFrame, table: Selection) -> pd.Series:
    matched = pd.Series(True, index=metadata.index)
    for column, values in _wanted(metadata, table).items():
        matched &= metadata[column].map(_text).isin(values)
    return matched


def _unmatched(metadata: pd.DataFrame, matched: pd.Series, table: Selection) -> list[str]:
    """What `table` names that brings in no row."""
    wanted = _wanted(metadata, table)

    def lacking(rows: pd.DataFrame) -> dict[str, list[str]]:
        held = {column: set(_column(rows, column)) for column in wanted}
        return {c: lack for c in wanted if (lack := [v for v in wanted[c] if v not in held[c]])}

    if nowhere := lacking(metadata):
        return [
            f"{column} = {', '.join(values)} (it has {_some(_column(metadata, column))})"
            for column, values in nowhere.items()
        ]
    if not matched.any():
        return [" and ".join(f"{column} = {' or '.join(wanted[column])}" for column in wanted)]
    return [
        f"{column} = {', '.join(values)} that meets the rest of its selection"
        for column, values in lacking(metadata[matched]).items()
    ]


def _absent_conditions(rows: pd.DataFrame, column: str, names: dict[str, str]) -> list[str]:
    held = set(rows.condition)
    return [
        f"{column} = {value}, which is condition {name} (the selection has {_some(held)})"
        for value, name in names.items()
        if value not in held
    ]


def _gaps(rows: pd.DataFrame) -> list[str]:
    """The conditions in which a bearing was not recorded; a class, if bearings are not named."""
    conditions = set(rows.condition)
    units = rows.bearing.where(rows.bearing != "", rows.label)
    return [
        f"{unit} in condition {_some(conditions - set(held))}"
        for unit, held in rows.condition.groupby(units)
        if set(held) != conditions
    ]


def _check_usable(rows: pd.DataFrame, spec: DataSpec) -> None:
    unordered = rows.duplicated(["recording_id", "channel_order"], keep=False)
    unordered |= rows.recording_id.duplicated(keep=False) & (rows.channel_order < 0)
    repeated = rows[rows.recording_id.isin(rows.recording_id[unordered])]
    if not repeated.empty:
        first = repeated.recording_id.iloc[0]
        channels = repeated.channel[repeated.recording_id == first].tolist()
        raise InputError(
            f"{spec.dataset}: the selection has several channels of recording {first}: "
            f"{_some(channels)}. Name those you want in one table of select: channel = "
            f'"{channels[0]}", or "{",".join(channels)}".'
        )
    if (counts := rows.recording_id.value_counts()).nunique() > 1:
        raise InputError(
            f"{spec.dataset}: the selection has {counts.max()} channels of recording "
            f"{counts.idxmax()} and {counts.min()} of {counts.idxmin()}. Name as many for each."
        )
    if UNKNOWN in spec.classes.values():
        raise InputError(f"{spec.dataset}: {UNKNOWN!r} is a verdict, and cannot name a class.")
    if (rows.label == UNKNOWN).any() or (
        "fault_type" in spec.label_columns and (rows.fault_type == UNKNOWN).any()
    ):
        raise InputError(
            f"{spec.dataset}: the selection has recordings whose fault is not known. In select, "
            f"set fault_type to those you want of: {_some(set(rows.fault_type) - {UNKNOWN})}."
        )


def _some(values: Iterable[str]) -> str:
    distinct = sorted(set(values))
    more = len(distinct) - _MOST_LISTED
    return ", ".join(distinct[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")
