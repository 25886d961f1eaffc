"""Scores against a number: a swept setting, the noise, labels, or a new class's examples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from jaxfault.report.captions import context
from jaxfault.report.study import METRICS, Study, interval
from jaxfault.report.tables.table import Context, Table, percent, sentences
from jaxfault.report.variants import choosing_uses_test_labels
from jaxfault.results.record import TaskRecord
from jaxfault.results.statistics import Estimate


@dataclass(frozen=True)
class Trend:
    """Shown both as a table and as curves."""

    title: str
    axis: str
    metric: str
    lines: dict[str, dict[str, Estimate | None]]
    """By line, and by step along the axis."""
    note: str
    with_intervals: bool = True
    context: Context | None = None
    """Where its tasks are split otherwise than the study's."""

    @property
    def steps(self) -> list[str]:
        return list(dict.fromkeys(step for line in self.lines.values() for step in line))

    def table(self, study: Study) -> Table:
        rows = [
            [step, *(self._cell(line.get(step)) for line in self.lines.values())]
            for step in self.steps
        ]
        bracketed = any("(" in cell for row in rows for cell in row[1:])
        note = sentences(self.note, "In brackets: the 95% interval." * bracketed)
        table = study.table(self.title, [self.axis, *self.lines], rows, note)
        return replace(table, context=self.context or table.context)

    def _cell(self, found: Estimate | None) -> str:
        if not (found and found.interval and self.with_intervals):
            return percent(found.mean if found else None)
        ends, _, mark = interval(found).partition(" ")
        return f"{percent(found.mean)} ({ends}) {mark}".rstrip()


def trends(study: Study) -> Iterator[Trend]:
    for metric in study.leads:
        for name, variants in study.sweeps.items():
            yield _sweep(study, metric, name, variants)
        if study.methods and any(task.snr_db is not None for task in study.all_tasks):
            yield _noise(study, metric)
        if study.methods and any(task.labels for task in study.all_tasks):
            yield _labels(study, metric)
        if study.methods and study.is_learning:
            yield _learning(study, metric)


def _sweep(study: Study, metric: str, name: str, variants: list[str]) -> Trend:
    settings = {variant: study.part.methods[variant].settings for variant in variants}
    values = {key: {str(s.get(key)) for s in settings.values()} for key in settings[variants[0]]}
    axis = max(values, key=lambda key: len(values[key]))
    others = [key for key in values if key != axis and len(values[key]) > 1]
    lines: dict[str, dict[str, Estimate | None]] = {}
    for variant, chosen in settings.items():
        line = ", ".join(str(chosen.get(key)) for key in others) or name
        lines.setdefault(line, {})[str(chosen.get(axis))] = study.estimate(variant, metric)
    marks = max(map(study.marks, variants), key=len)
    note = f"Means over tasks and seeds. {choosing_uses_test_labels(study.part, [name])}"
    title = f"{METRICS[metric]} (%) by {' and '.join([axis, *others])}, of {name} {marks}".rstrip()
    return Trend(title, axis, metric, lines, note, with_intervals=len(lines) == 1)


def _noise(study: Study, metric: str) -> Trend:
    levels = sorted({t.snr_db for t in study.all_tasks if t.snr_db is not None}, reverse=True)
    steps = {"clean": study.tasks} | {
        f"{level:g}": [task for task in study.all_tasks if task.snr_db == level] for level in levels
    }
    lines = {
        study.label(method): {step: study.estimate(method, metric, t) for step, t in steps.items()}
        for method in study.methods
    }
    note = "White noise is added at test time, without retraining. No other table counts it."
    return Trend(f"{METRICS[metric]} (%) against noise", "SNR (dB)", metric, lines, note)


def _labels(study: Study, metric: str) -> Trend:
    steps: dict[str, list[TaskRecord]] = {}
    budgets = [(task, *task.labels) for task in study.all_tasks if task.labels]
    for task, _, count in budgets:
        steps.setdefault(str(count), []).append(task)
    if (side := budgets[0][1]) == "source":
        steps["all"] = list(study.tasks)
    lines = {
        study.label(method): {step: study.estimate(method, metric, t) for step, t in steps.items()}
        for method in study.methods
    }
    note = (
        "Means over tasks and seeds. The labelled windows are spread evenly, and are the same for "
        "every seed. Every row is tested on the same windows. No other table counts these fits."
    )
    title = f"{METRICS[metric]} (%) against labelled windows a class, from the {side}"
    shown = context(study.part, [task for task, _, count in budgets if count])
    return Trend(title, "Labels", metric, lines, note, context=shown)


def _learning(study: Study, metric: str) -> Trend:
    sizes = sorted({task.new[1] for task in study.tasks if task.new})
    steps = {str(n): [t for t in study.tasks if t.new and t.new[1] == n] for n in sizes}
    lines = {
        study.label(method): {step: study.estimate(method, metric, t) for step, t in steps.items()}
        for method in study.methods
    }
    title = f"{METRICS[metric]}: accuracy (%) against examples of the new class"
    return Trend(title, "Examples", metric, lines, "Means over seeds and the classes learnt.")
