"""What every protocol has: thinning, a noise sweep, and a check on its classes."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from jaxfault.common.errors import InputError
from jaxfault.common.settings import Settings
from jaxfault.data.recording import Recording
from jaxfault.protocols.folds import cross_validate, grouped_by
from jaxfault.protocols.task import Span, Split, Task

_VALIDATION_FOLDS = 5


class Protocol(Settings):
    one_rate: ClassVar[bool] = True
    """Whether all machines are brought to one sample rate, for the methods that need that."""

    balanced: bool = False
    """Thin every class to the size of the smallest, on both sides."""
    snr_db: tuple[float, ...] = ()
    """Also test each fit with white noise added, at each of these signal-to-noise ratios."""
    validation: bool = False
    """Keep one fold of each source out of training, to judge settings by."""

    @abstractmethod
    def description(self) -> str:
        """One sentence for captions."""

    @abstractmethod
    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]: ...

    def tasks(self, recordings: Sequence[Recording]) -> list[Task]:
        tasks = [self._thinned(task) for task in self.split(recordings)]
        if self.validation:
            tasks = [_with_validation(task, recordings) for task in tasks]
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


def _with_validation(task: Task, recordings: Sequence[Recording]) -> Task:
    """Each class gives up bearings if it has several, or else conditions, recordings or time."""
    if task.train.few:
        raise InputError("Self-learning has too few examples to spare. Leave out `validation`.")
    sources = task.train.recordings
    *_, fold = cross_validate([recordings[index] for index in sources], _VALIDATION_FOLDS)

    def within(side: Split) -> Split:
        spans = (
            Span(
                whole.recording, *(whole.start + x * (whole.stop - whole.start) for x in piece[1:])
            )
            for whole in task.train.spans
            for piece in side.spans
            if sources[piece.recording] == whole.recording
        )
        return replace(task.train, spans=tuple(spans))

    note = (
        f"{task.note} The source is split for validation{fold.note.removeprefix('Split')}".strip()
    )
    return replace(task, train=within(fold.train), validation=within(fold.test), note=note)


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
