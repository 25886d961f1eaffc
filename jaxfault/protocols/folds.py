"""Grouping recordings by a fact, and dealing the groups into folds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal

from jaxfault.common.errors import InputError
from jaxfault.data.recording import PrecutWindow, Recording
from jaxfault.protocols.task import Span, Split, Task

Fact = Literal["label", "condition", "bearing", "machine", "trial", "name"]

BLOCKS_OF_ROWS = "blocks of rows, perhaps all of one recording"
_UNITS: dict[Fact, str] = {"bearing": "bearing", "condition": "condition", "name": "recording"}


def grouped_by(
    fact: Fact, recordings: Sequence[Recording], among: Sequence[int] | None = None
) -> dict[str, list[int]]:
    """Recordings' indices by the value of one fact, in natural order: "9" before "10"."""
    groups: dict[str, list[int]] = {}
    for index in range(len(recordings)) if among is None else among:
        groups.setdefault(getattr(recordings[index], fact), []).append(index)
    return dict(sorted(groups.items(), key=lambda group: _natural(group[0])))


def several(fact: Fact, recordings: Sequence[Recording]) -> dict[str, list[int]]:
    """`grouped_by`, for a protocol that needs the fact on every recording, with two values."""
    groups = grouped_by(fact, recordings)
    if "" in groups:
        raise InputError(
            f"{recordings[groups[''][0]].name} has no {fact}, and this protocol splits by "
            f"{fact}. Give every recording one, or choose another protocol."
        )
    if len(groups) < 2:
        raise InputError(
            f"This protocol splits by {fact}, but every recording's is {next(iter(groups))!r}. "
            "Add recordings, or choose another protocol."
        )
    return groups


def _natural(text: str) -> list[str]:
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", text)]


def units_of(recordings: Sequence[Recording], folds: int) -> dict[str, tuple[str, list[list[int]]]]:
    """For each class, what it is split by, and its recordings grouped so."""
    units = {}
    for label, members in grouped_by("label", recordings).items():
        units[label] = "time", [members]
        for fact, unit in reversed(_UNITS.items()):
            groups = grouped_by(fact, recordings, members)
            if len(groups) > 1 and "" not in groups:
                units[label] = unit, list(groups.values())
        if units[label][0] == "recording":
            units[label] = _keeping_rows_together(recordings, units[label][1], folds)
    return units


def _keeping_rows_together(
    recordings: Sequence[Recording], singles: list[list[int]], folds: int
) -> tuple[str, list[list[int]]]:
    """Rows of a table of windows are no separate recordings: neighbours are often of one."""
    sources: dict[object, list[int]] = {}
    for group in singles:
        first = recordings[group[0]]
        source = first.cut_from if isinstance(first, PrecutWindow) else first.name
        sources.setdefault(source, []).extend(group)
    if len(sources) > 1:
        return "recording", list(sources.values())
    (rows,) = sources.values()
    count = min(folds, len(rows))
    blocks = [rows[n * len(rows) // count : (n + 1) * len(rows) // count] for n in range(count)]
    return BLOCKS_OF_ROWS, blocks


def cross_validate(recordings: Sequence[Recording], most_folds: int) -> Iterator[Task]:
    units = units_of(recordings, most_folds)
    count = min([most_folds, *(len(groups) for unit, groups in units.values() if unit != "time")])
    held_in: list[tuple[Span, int]] = []
    fold_of_bearing: dict[str, int] = {}  # a bearing that was healthy and then failed stays whole
    # The class with the least choice chooses first.
    for unit, groups in sorted(units.values(), key=lambda each: len(each[1])):
        if unit == "time":
            pieces = product(groups[0], range(count))
            held_in += [(Span(index, n / count, (n + 1) / count), n) for index, n in pieces]
            continue
        bearings = [recordings[group[0]].bearing * (unit == "bearing") for group in groups]
        taken = Counter(fold_of_bearing[name] for name in bearings if name in fold_of_bearing)
        for name, group in zip(bearings, groups, strict=True):
            if (fold := fold_of_bearing.get(name)) is None:
                fold = min(range(count), key=taken.__getitem__)
                taken[fold] += 1
            if name:
                fold_of_bearing[name] = fold
            held_in += [(Span(index), fold) for index in group]
    # In the order of the classes, whichever chose first.
    held_in.sort(key=lambda each: list(units).index(recordings[each[0].recording].label))
    labels_by_unit: dict[str, list[str]] = {}
    for label, (unit, _) in units.items():
        labels_by_unit.setdefault(unit, []).append(label)
    note = "; ".join(f"by {unit}: {', '.join(labels)}" for unit, labels in labels_by_unit.items())
    for fold in range(count):
        train = Split(tuple(span for span, held in held_in if held != fold))
        test = Split(tuple(span for span, held in held_in if held == fold))
        name = f"fold {fold + 1}"
        yield Task(name, f"all but {name}", name, train, test, note=f"Split {note}.")
