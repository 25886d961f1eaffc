"""A study: the tasks of one part that are averaged together, and how their scores are named."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse

import numpy as np

from jaxfault.report.captions import ADAPTS, DEVELOPED, INCOMPLETE, SEEDS_ONLY, context, legend
from jaxfault.report.tables.table import BLANK, Context, Table, percent, sentences
from jaxfault.report.variants import variants_warning
from jaxfault.results.coverage import comparable
from jaxfault.results.record import PartRecord, TaskRecord, family, is_choice
from jaxfault.results.run import Run
from jaxfault.results.score_grids import ScoreGrids
from jaxfault.results.statistics import Estimate, estimate

METRICS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "known_accuracy": "Known accuracy",
    "unknown_accuracy": "Unknown accuracy",
    "old_accuracy": "Old classes",
    "new_accuracy": "New class",
    "recording_accuracy": "Per recording",
    "recording_balanced_accuracy": "Balanced per recording",
    "macro_f1": "Macro F1",
    "macro_auroc": "Macro AUROC",
    "unknown_auroc": "Unknown AUROC",
    "false_unknown_rate": "False unknown",
    "rejected": "Rejected",
}
_MOST_LISTED_VARIANTS = 12

Tasks = Sequence[TaskRecord]


@dataclass(frozen=True)
class Study:
    run: Run
    part: PartRecord
    grids: ScoreGrids
    name: str
    title: str
    all_tasks: Tasks

    @cached_property
    def tasks(self) -> Tasks:
        """Those without added noise or a label budget, which alone count in a mean."""
        return [task for task in self.all_tasks if task.snr_db is None and not task.labels]

    @cached_property
    def sweeps(self) -> dict[str, list[str]]:
        """The methods that have too many variants to list, with those variants."""
        families: dict[str, list[str]] = {}
        for method in filterfalse(is_choice, self.part.methods):
            families.setdefault(family(method), []).append(method)
        return {name: v for name, v in families.items() if len(v) > _MOST_LISTED_VARIANTS}

    @cached_property
    def methods(self) -> list[str]:
        return [m for m in self.part.methods if is_choice(m) or family(m) not in self.sweeps]

    @cached_property
    def illustrated(self) -> list[str]:
        """Those with figures of their own: a sweep is shown by its first variant."""
        chosen = [*self.methods, *(variants[0] for variants in self.sweeps.values())]
        return [method for method in chosen if self.estimate(method, "accuracy")]

    @property
    def heading(self) -> str:
        simulated = any(data.kind == "simulated" for data in self.part.data)
        return self.title + " (SIMULATED data)" * simulated

    @property
    def is_open(self) -> bool:
        return any(task.hidden for task in self.tasks)

    @property
    def is_learning(self) -> bool:
        return any(task.new for task in self.tasks)

    @cached_property
    def leads(self) -> list[str]:
        """The metrics that are given with intervals, and task by task."""
        if self.is_open:
            return ["known_accuracy", "unknown_accuracy"]
        if self.is_learning:
            return ["old_accuracy", "new_accuracy"]
        return [self.part.lead_metric]

    @cached_property
    def companions(self) -> list[str]:
        """The metrics that stand beside the lead, lest it mislead."""
        if self.leads == ["balanced_accuracy"]:
            return ["macro_auroc"]
        balanced = all(map(self.grids.is_balanced, self.methods))
        return ["balanced_accuracy"] if self.leads == ["accuracy"] and not balanced else []

    @cached_property
    def context(self) -> Context:
        return context(self.part, self.tasks)

    def estimate(self, method: str, metric: str, tasks: Tasks = ()) -> Estimate | None:
        return estimate(self.grids.grid(method, metric, tasks or self.tasks))

    def mean(self, method: str, metric: str, tasks: Tasks = ()) -> float | None:
        found = self.estimate(method, metric, tasks)
        return found.mean if found else None

    def score(self, method: str, metric: str, tasks: Tasks = ()) -> str:
        mean = self.mean(method, metric, tasks)
        return f"{mean:.3f}" if mean is not None and "auroc" in metric else percent(mean)

    def published(self, method: str, metric: str) -> dict[str, float]:
        """By task, or by "source->target"."""
        figures = self.part.published.get(metric, {})
        shared = metric in ("known_accuracy", "unknown_accuracy")
        return figures.get(method) or (figures.get(family(method), {}) if shared else {})

    def published_mean(self, method: str, metric: str, tasks: Tasks) -> float | None:
        """None unless the paper has a figure for just these tasks, or for each of them."""
        paper = self.published(method, metric)
        ours = [task for task in self.tasks if direction(task) == direction(tasks[0])]
        if direction(tasks[0]) in paper and list(tasks) == ours:
            return paper[direction(tasks[0])]
        figures = [paper[task.name] for task in tasks if task.name in paper]
        return sum(figures) / len(figures) if len(figures) == len(tasks) else None

    def marks(self, method: str, tasks: Tasks = ()) -> str:
        record, tasks = self.part.methods[method], tasks or self.tasks
        real = {data.machine for data in self.part.data if data.kind != "simulated"}
        tested = {machine for task in tasks for machine in task.machines}
        lacks_fits = np.isnan(self.grids.grid(method, "accuracy", tasks).values).any()
        developed = bool(real & tested & set(record.developed_on))
        return ADAPTS * record.adapts + DEVELOPED * developed + INCOMPLETE * bool(lacks_fits)

    def marks_vary(self, method: str) -> bool:
        return len({self.marks(method, [task]) for task in self.tasks}) > 1

    def label(self, method: str) -> str:
        return f"{method} {self.marks(method)}".rstrip()

    def table(
        self,
        title: str,
        columns: Sequence[str],
        rows: Sequence[Sequence[str]],
        note: str,
        ends_in_mean: bool = False,
    ) -> Table:
        marks = legend([title, *columns, *(cell for row in rows for cell in row)])
        note = sentences(note, variants_warning(self.part, [*columns, *(row[0] for row in rows)]))
        return Table(title, columns, rows, note, self.context, marks, ends_in_mean)


def studies(run: Run) -> Iterator[Study]:
    """One for each part or, where a part transfers between machines, for each direction."""
    for whole in _alike_in_tasks(run):
        if whole.part.protocol != "machine-transfer":
            yield whole
            continue
        for name in dict.fromkeys(map(direction, whole.all_tasks)):
            tasks = [task for task in whole.all_tasks if direction(task) == name]
            title = f"{whole.title}: {name}"
            yield replace(whole, name=f"{whole.name} {name}", title=title, all_tasks=tasks)


def _alike_in_tasks(run: Run) -> Iterator[Study]:
    """Where `only` has given methods different tasks, each set of tasks stands by itself."""
    for whole in run.record.parts:
        for number, (part, tasks) in enumerate(comparable(whole), 1):
            name = f"{part.name} {number}" if number > 1 else part.name
            some = f" ({len(tasks)} of the tasks)" * (tasks != part.tasks)
            yield Study(run, part, ScoreGrids(run, part), name, (part.title or name) + some, tasks)


def direction(task: TaskRecord) -> str:
    return f"{task.source}->{task.target}"


def interval(found: Estimate | None, sign: str = "") -> str:
    if not found or not found.interval:
        return BLANK
    low, high = (f"{100 * end:{sign}z.1f}" for end in found.interval)
    mark = "" if found.covers_recordings else f" {SEEDS_ONLY}"
    return f"{low}{' to ' if sign else '–'}{high}{mark}"
