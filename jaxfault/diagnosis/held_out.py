"""A model's held-out estimate: which folds give it, and what it is an estimate of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from jaxfault.common.errors import InputError
from jaxfault.data.recording import Recording
from jaxfault.methods.base import Method
from jaxfault.protocols.folds import BLOCKS_OF_ROWS, cross_validate, units_of
from jaxfault.protocols.leakage import check_leakage, copy_across
from jaxfault.protocols.task import Task
from jaxfault.results.model_facts import HeldOutEstimate
from jaxfault.results.record import FitRecord
from jaxfault.running.planning.corpus import Corpus
from jaxfault.windows.tiling import why_no_window

_FOLDS = 3
# By the unit that a class is split by, the least telling first.
_SUBJECTS = {
    "time": "other stretches of the same recordings",
    BLOCKS_OF_ROWS: "other rows of the same table",
    "recording": "other recordings",
    "condition": "other conditions",
}


@dataclass(frozen=True)
class Folds:
    tasks: Sequence[Task] = ()
    subject: str = ""
    obstacle: str = ""
    """Why there are no tasks."""

    def estimate(self, corpus: Corpus, fits: Iterable[FitRecord]) -> HeldOutEstimate:
        if not self.tasks:
            return HeldOutEstimate(scores={}, split=self.obstacle, shares=[])
        scores = [metrics for each in fits for metrics in each.scores.values()]
        shares = (check_leakage(task, corpus.recordings, corpus.copies) for task in self.tasks)
        return HeldOutEstimate(
            scores={
                metric: fmean(fold[metric] for fold in scores)
                for metric in scores[0]
                if all(metric in fold for fold in scores)
            },
            split=f"{len(self.tasks)} folds. {self.tasks[0].note}",
            shares=list(dict.fromkeys(share for own in shares for share in own)),
            subject=self.subject,
        )


def folds_of(corpus: Corpus, method: Method, balanced: bool) -> Folds:
    """Each class is split by the largest unit that it has two of; a lone class, by recording."""
    recordings = corpus.recordings
    if len({recording.label for recording in recordings}) == 1:
        # A machine is compared with its own past, so its bearings and conditions stay in view.
        recordings = [replace(r, bearing="", condition="") for r in _by_condition(recordings)]
    tasks = [
        replace(
            t, train=replace(t.train, balanced=balanced), test=replace(t.test, balanced=balanced)
        )
        for t in cross_validate(recordings, _FOLDS)
    ]
    if obstacle := next(filter(None, (_obstacle(task, corpus, method) for task in tasks)), ""):
        return Folds(obstacle=obstacle)
    return Folds(tasks, _subject(recordings, all(r.bearing for r in corpus.recordings)))


def _by_condition(recordings: Sequence[Recording]) -> list[Recording]:
    """Renamed so that dealing them out by name spreads each condition over the folds."""
    return [replace(r, name=f"{r.condition}/{r.name}") for r in recordings]


def _obstacle(task: Task, corpus: Corpus, method: Method) -> str:
    if not task.test.spans or corpus.classes(task.train) != corpus.classes(task.test):
        return "The classes share their bearings in a way that leaves some fold without a class."
    try:
        method.check_domains(corpus.domains(task.train))
    except InputError:
        return f"Holding some recordings out would leave {method.name} one domain to learn from."
    seen = corpus.seen_by(view := method.view())
    lacks = (why_no_window(seen[index], view, *ends) for index, *ends in task.test.spans)
    return next(filter(None, lacks), "") or copy_across(task, corpus.recordings, corpus.copies)


def _subject(recordings: Sequence[Recording], bearings_named: bool) -> str:
    units = {label: unit for label, (unit, _) in units_of(recordings, _FOLDS).items()}
    same = [label for label, unit in units.items() if unit != "bearing"]
    if not same:
        return "An estimate for other bearings in the same machine."
    if len(same) < len(units):
        return (
            "An estimate for other bearings in the same machine, except that it is no estimate "
            f"for another bearing of {', '.join(same)}."
        )
    subject = next(words for unit, words in _SUBJECTS.items() if unit in units.values())
    if len(units) == 1:
        cause = "the model knows this machine's own past"
    else:
        cause = "no class has two" if bearings_named else "the bearings are not named"
    return f"An estimate for {subject}. It is no estimate for another bearing, since {cause}."
