"""Protocols that hold whole bearings out, or failing that the largest thing there are two of."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import Field

from jaxfault.common.errors import InputError
from jaxfault.data.recording import Recording
from jaxfault.protocols.base import Protocol
from jaxfault.protocols.folds import cross_validate, several, units_of
from jaxfault.protocols.task import Split, Task


class Grouped(Protocol):
    """Each class is split by bearing if it can be, else by condition, recording or time."""

    kind: Literal["grouped"] = "grouped"
    folds: int = Field(3, ge=2, le=100)
    """At most this many: no fold is left without a class."""

    def description(self) -> str:
        return "Cross-validation, with each class split by the largest unit it has two of."

    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]:
        return cross_validate(recordings, self.folds)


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
        units = units_of(recordings, self.folds)
        lone = [
            i for unit, groups in units.values() if unit != "bearing" for g in groups for i in g
        ]
        if len(lone) == len(recordings):
            raise InputError(
                "Every class has one bearing alone, so none can be held out. Add bearings, or "
                "choose another protocol."
            )
        for fold in cross_validate(recordings, self.folds):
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
