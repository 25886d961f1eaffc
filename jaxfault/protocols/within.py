"""Protocols that split one machine's recordings in two: closed, open, transferred and learning."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import ClassVar, Literal

from pydantic import Field, PositiveInt

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.data.recording import Recording
from jaxfault.protocols.base import Protocol
from jaxfault.protocols.folds import grouped_by, several
from jaxfault.protocols.task import Span, Split, Task


class _TwoSides(Protocol):
    train_share: float = Field(0.7, gt=0, lt=1)
    by_trial: tuple[str, ...] = ()
    """Machines split by whole trials, not in time: those whose speed ramps in a recording."""

    def sides(self, recordings: Sequence[Recording], members: Sequence[int]) -> tuple[Split, Split]:
        machines = grouped_by("machine", recordings)
        if misspelt := set(self.by_trial) - set(machines):
            raise InputError(unknown_name("machine", misspelt.pop(), machines))
        if recordings[members[0]].machine not in self.by_trial:
            early = Split(tuple(Span(index, 0, self.train_share) for index in members))
            return early, Split(tuple(Span(index, self.train_share, 1) for index in members))
        several("trial", [recordings[index] for index in members])
        trials = list(grouped_by("trial", recordings, members).values())
        cut = min(max(round(len(trials) * self.train_share), 1), len(trials) - 1)
        train, test = (
            Split.whole(i for t in side for i in t) for side in (trials[:cut], trials[cut:])
        )
        return train, test

    def how_split(self) -> str:
        trials = f" ({', '.join(self.by_trial)}: by trial)" if self.by_trial else ""
        return (
            f"The first {self.train_share:.0%} of each recording trains and the rest tests{trials}."
        )


class TimeSplit(_TwoSides):
    kind: Literal["time-split"] = "time-split"

    def description(self) -> str:
        return f"Within each condition. {self.how_split()}"

    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]:
        for condition, members in grouped_by("condition", recordings).items():
            name = condition or "all"
            yield Task(name, name, name, *self.sides(recordings, members))


class _Hiding(_TwoSides):
    healthy: str = "normal"
    """The class that is never hidden."""

    def hiding_each(
        self, recordings: Sequence[Recording], members: Sequence[int]
    ) -> Iterator[Task]:
        train, test = self.sides(recordings, members)
        machine = recordings[members[0]].machine
        for label, hidden in grouped_by("label", recordings, members).items():
            if label != self.healthy:
                known = train.only(set(members) - set(hidden))
                yield Task(f"hide {label}", machine, machine, known, test, hidden=label)


class OpenSet(_Hiding):
    kind: Literal["open-set"] = "open-set"

    def description(self) -> str:
        return f"Each fault class is hidden from training in turn. {self.how_split()}"

    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]:
        return self.hiding_each(recordings, range(len(recordings)))


class LeakyOpenSet(OpenSet):
    kind: Literal["leaky-open-set"] = "leaky-open-set"  # type: ignore[assignment]

    def sides(self, recordings: Sequence[Recording], members: Sequence[int]) -> tuple[Split, Split]:
        whole, cut = Split.whole(members), self.train_share
        return replace(whole, lottery=(0, cut)), replace(whole, lottery=(cut, 1))

    def how_split(self) -> str:
        return (
            f"LEAKY: {self.train_share:.0%} of the overlapping windows train, drawn at random, "
            "so the test windows are mostly training samples."
        )


class MachineTransfer(_Hiding):
    kind: Literal["machine-transfer"] = "machine-transfer"
    one_rate: ClassVar[bool] = False

    def description(self) -> str:
        return (
            "Pre-trained on one machine, then trained on another with each fault class hidden in "
            f"turn. {self.how_split()}"
        )

    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]:
        machines = several("machine", recordings)
        for source, target in permutations(machines, 2):
            pretrain, _ = self.sides(recordings, machines[source])
            for task in self.hiding_each(recordings, machines[target]):
                name = f"{source}->{target} {task.name}"
                yield replace(task, name=name, source=source, pretrain=pretrain)


class SelfLearning(_Hiding):
    kind: Literal["self-learning"] = "self-learning"
    examples: tuple[PositiveInt, ...] = Field((5, 20, 80), min_length=1)
    """How many windows of the new class are given their name."""

    def description(self) -> str:
        return (
            "Trained without one fault class, then grown by a few named windows of it. "
            f"{self.how_split()}"
        )

    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]:
        everything = range(len(recordings))
        train, _ = self.sides(recordings, everything)
        for old in self.hiding_each(recordings, everything):
            label = str(old.hidden)
            for count in dict.fromkeys(self.examples):
                grown = replace(train, few=(label, count))
                name = f"learn {label} from {count}"
                yield Task(name, old.source, old.target, grown, old.test, old.train, new=label)
