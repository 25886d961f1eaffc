"""What every protocol has: thinning, a noise sweep, a label budget, and a check on its classes."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Self

from pydantic import PositiveInt, model_validator

from jaxfault.common.choices import Side
from jaxfault.common.errors import InputError
from jaxfault.common.settings import Settings
from jaxfault.data.recording import Recording
from jaxfault.protocols.budgets import budgeted
from jaxfault.protocols.folds import grouped_by
from jaxfault.protocols.held_out import for_validation
from jaxfault.protocols.task import Task


class Protocol(Settings):
    one_rate: ClassVar[bool] = True
    """Whether all machines are brought to one sample rate, for the methods that need that."""

    balanced: bool = False
    """Thin every class to the size of the smallest, on both sides."""
    snr_db: tuple[float, ...] = ()
    """Also test each fit with white noise added, at each of these signal-to-noise ratios."""
    validation: bool = False
    """Keep one fold of each source out of training, to judge settings by."""
    labels: tuple[PositiveInt, ...] = ()
    """Also run each task with only so many labelled windows of each class."""
    labels_from: Side = "source"
    """The source's are all that a method then has; the target's join the whole source."""

    @abstractmethod
    def description(self) -> str:
        """One sentence for captions."""

    @abstractmethod
    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]: ...

    def tasks(self, recordings: Sequence[Recording]) -> list[Task]:
        tasks = [replace(self._thinned(task), origin=task.name) for task in self.split(recordings)]
        if counts := sorted(set(self.labels)):
            tasks += [
                each for t in tasks for each in budgeted(t, recordings, counts, self.labels_from)
            ]
        if self.validation:
            tasks = [_with_validation(task, recordings) for task in tasks]
        for task in tasks:
            _check_classes(task, recordings)
        noisy = [
            replace(task, name=f"{task.name} at {snr:g} dB", test=replace(task.test, snr_db=snr))
            for snr in dict.fromkeys(self.snr_db)
            for task in tasks
            if not task.labels
        ]
        return tasks + noisy

    def _thinned(self, task: Task) -> Task:
        return replace(
            task,
            train=replace(task.train, balanced=self.balanced),
            test=replace(task.test, balanced=self.balanced),
            pretrain=task.pretrain and replace(task.pretrain, balanced=self.balanced),
        )

    @model_validator(mode="after")
    def _has_labels_to_take(self) -> Self:
        if "labels_from" in self.model_fields_set and not self.labels:
            raise ValueError("labels_from needs labels, as in labels = [1, 5, 20]")
        return self


def _with_validation(task: Task, recordings: Sequence[Recording]) -> Task:
    train, validation, how = for_validation(task.train, recordings)
    note = f"{task.note} The source is split for validation {how}.".strip()
    return replace(task, train=train, validation=validation, note=note)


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
