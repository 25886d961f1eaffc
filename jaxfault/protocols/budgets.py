"""A task again, with only so many labelled windows of each class."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from jaxfault.common.choices import Side
from jaxfault.common.errors import InputError
from jaxfault.data.recording import Recording
from jaxfault.protocols.held_out import hold_out
from jaxfault.protocols.task import Budget, Task


def budgeted(
    task: Task, recordings: Sequence[Recording], counts: Sequence[int], side: Side
) -> Iterator[Task]:
    if task.train.few:
        raise InputError("Self-learning counts its labels with `examples`. Leave out `labels`.")
    if side == "target":
        yield from _from_target(task, recordings, counts)
        return
    for count in counts:
        train = replace(task.train, budget=Budget(count, task.train.spans))
        yield _named(replace(task, train=train), side, count)


def _from_target(
    task: Task, recordings: Sequence[Recording], counts: Sequence[int]
) -> Iterator[Task]:
    """Every count, and none, is tested on one part of the target. The other gives the labels."""
    if task.hidden:
        raise InputError(
            "Labels from the target would give the hidden class away. Take them from the source, "
            "or use the self-learning protocol."
        )
    labelled, tested, how = hold_out(task.test, recordings, most_folds=2)
    note = (
        f"{task.note} The target is split in two {how}. One part gives the labelled windows, "
        "which join the whole source, and the other is tested."
    )
    halved = replace(task, test=tested, note=note.strip())
    yield _named(halved, "target", 0)
    spans = task.train.spans + labelled.spans
    for count in counts:
        train = replace(task.train, spans=spans, budget=Budget(count, labelled.spans))
        yield _named(replace(halved, train=train), "target", count)


def _named(task: Task, side: Side, count: int) -> Task:
    name = f"{task.name} with {count} {side} label{'s' * (count != 1)}"
    return replace(task, name=name, labels=(side, count))
