"""Protocols that hold whole bearings out, or failing that the largest thing there are two of."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal

from pydantic import Field

from jaxfault.common.errors import InputError
from jaxfault.data.recording import Recording
from jaxfault.protocols.base import Fact, Protocol, grouped_by, several
from jaxfault.protocols.task import Span, Split, Task

_UNITS: dict[Fact, str] = {"bearing": "bearing", "condition": "condition", "name": "recording"}


class Grouped(Protocol):
    """Each class is split by bearing if it can be, else by condition, recording or time."""

    kind: Literal["grouped"] = "grouped"
    folds: int = Field(3, ge=2, le=100)
    """At most this many: no fold is left without a class."""

    def description(self) -> str:
        return "Cross-validation, with each class split by the largest unit it has two of."

    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]:
        return _cross_validate(recordings, self.folds)


class UnseenBearing(Protocol):
    kind: Literal["unseen-bearing"] = "unseen-bearing"
    folds: int = Field(3, ge=2, le=100)
    unseen_condition: bool = False
    """Also hold out each condition in turn."""

    def description(self) -> str:
        also = ", in a condition that was not trained on" if self.unseen_condition else ""
        return f"Tested on bearings that were not trained on{also}."

    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]:
        several("bearing", recordings)
        units = _units(recordings)
        lone = [
            i for unit, groups in units.values() if unit != "bearing" for g in groups for i in g
        ]
        if len(lone) == len(recordings):
            raise InputError(
                "Every class has one bearing alone, so none can be held out. Add bearings, or "
                "choose another protocol."
            )
        for fold in _cross_validate(recordings, self.folds):
            if not self.unseen_condition:
                yield fold
                continue
            for condition, members in several("condition", recordings).items():
                train = sorted({*fold.train.recordings, *lone} - set(members))
                test = sorted({*fold.test.recordings, *lone} & set(members))
                if test:
                    sides = Split.whole(train), Split.whole(test)
                    yield Task(
                        f"{fold.name} {condition}", "rest", condition, *sides, note=fold.note
                    )


def _units(recordings: Sequence[Recording]) -> dict[str, tuple[str, list[list[int]]]]:
    """For each class, what it is split by, and its recordings grouped so."""
    units = {}
    for label, members in grouped_by("label", recordings).items():
        units[label] = "time", [members]
        for fact, unit in reversed(_UNITS.items()):
            groups = grouped_by(fact, recordings, members)
            if len(groups) > 1 and "" not in groups:
                units[label] = unit, list(groups.values())
    return units


def _cross_validate(recordings: Sequence[Recording], most_folds: int) -> Iterator[Task]:
    units = _units(recordings)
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
