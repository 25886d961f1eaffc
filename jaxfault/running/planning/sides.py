"""What a fit for a task may see, and so which tasks can share one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from jaxfault.methods.base import Method
from jaxfault.protocols.task import Split, Task
from jaxfault.results.validation import trial_name
from jaxfault.running.planning.corpus import Corpus


def trial_of(corpus: Corpus, task: Task) -> Task:
    """A fit to most of the task's source, which is scored on the rest and never on its target."""
    train, held, _ = corpus.for_validation(task.train)
    return Task(trial_name(task.name), task.source, task.source, train, held, validation=held)


def unlabelled(task: Task) -> Split:
    """The target as an adapting method sees it: not thinned, since thinning reads its labels."""
    return replace(task.test, balanced=False, snr_db=None)


def by_fit(method: Method, tasks: Sequence[Task]) -> Iterator[list[Task]]:
    groups: dict[object, list[Task]] = {}
    for task in tasks:
        target = unlabelled(task) if method.sees_target() else None
        start = task.pretrain if method.pretraining() else None
        groups.setdefault((task.train, task.validation, target, start), []).append(task)
    return iter(groups.values())
