"""What every protocol has: thinning, a noise sweep, and a check on its classes."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Literal

from jaxfault.common.errors import InputError
from jaxfault.common.settings import Settings
from jaxfault.data.recording import Recording
from jaxfault.protocols.task import Task

Fact = Literal["label", "condition", "bearing", "machine", "trial", "name"]


class Protocol(Settings):
    one_rate: ClassVar[bool] = True
    """Whether all machines are brought to one sample rate, for the methods that need that."""

    balanced: bool = False
    """Thin every class to the size of the smallest, on both sides."""
    snr_db: tuple[float, ...] = ()
    """Also test each fit with white noise added, at each of these signal-to-noise ratios."""

    @abstractmethod
    def description(self) -> str:
        """One sentence for captions."""

    @abstractmethod
    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]: ...

    def tasks(self, recordings: Sequence[Recording]) -> list[Task]:
        tasks = [self._thinned(task) for task in self.split(recordings)]
        for task in tasks:
            _check_classes(task, recordings)
        noisy = [
            replace(task, name=f"{task.name} at {snr:g} dB", test=replace(task.test, snr_db=snr))
            for snr in dict.fromkeys(self.snr_db)
            for task in tasks
        ]
        return tasks + noisy

    def _thinned(self, task: Task) -> Task:
        return replace(
            task,
            train=replace(task.train, balanced=self.balanced),
            test=replace(task.test, balanced=self.balanced),
            pretrain=task.pretrain and replace(task.pretrain, balanced=self.balanced),
        )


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


def _check_classes(task: Task, recordings: Sequence[Recording]) -> None:
    trained = grouped_by("label", recordings, task.train.recordings)
    tested = grouped_by("label", recordings, task.test.recordings)
    if absent := [label for label in tested if label not in trained and label != task.hidden]:
        raise InputError(
            f"Task {task.name} tests the class {absent[0]!r}, which is absent from its source "
            f"({task.source}) and so cannot be learnt. Add a recording of that class there, or "
            "leave the class out."
        )
    if len(trained) < 2:
        raise InputError(
            f"Task {task.name} would train on one class alone ({', '.join(trained)}). Add "
            "recordings of another class."
        )
