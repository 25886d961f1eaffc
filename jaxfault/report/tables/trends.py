"""Scores against a number: a swept setting, the noise, labels, or a new class's examples."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from jaxfault.report.captions import context
from jaxfault.report.study import METRICS, Study, interval
from jaxfault.report.tables.table import Context, Table, percent, sentences
from jaxfault.report.variants import choosing_uses_test_labels
from jaxfault.results.record import TaskRecord, family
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
    order: Sequence[str] = ()
    """Of the steps, where some line may lack some."""

    @property
    def steps(self) -> list[str]:
        found = (step for line in self.lines.values() for step in line)
        return list(dict.fromkeys([*self.order, *found]))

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


def small_sweeps(study: Study) -> Iterator[Trend]:
    """Those over a number whose variants are few enough to be listed as methods too."""
    families: dict[str, list[str]] = {}
    for method in study.methods:
        if _named_settings(method) or method == family(method):
            families.setdefault(family(method), []).append(method)
    for name, variants in families.items():
        if any(map(_are_numbers, _varied(study, variants).values())):
            yield from (_sweep(study, metric, name, variants) for metric in study.leads)


def _named_settings(variant: str) -> list[str]:
    return re.findall(r"[\[,](\w+)=", variant)


def _varied(study: Study, variants: list[str]) -> dict[str, list[object]]:
    """The settings that tell the variants apart, each with its values."""
    settings = [study.part.methods[variant].settings for variant in variants]
    named = {key for variant in variants for key in _named_settings(variant)}
    values = {key: {str(s.get(key)): s.get(key) for s in settings} for key in sorted(named)}
    return {key: list(each.values()) for key, each in values.items() if len(each) > 1}


def _are_numbers(values: list[object]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _sweep(study: Study, metric: str, name: str, variants: list[str]) -> Trend:
    values = _varied(study, variants)
    axis = max(values, key=lambda key: (_are_numbers(values[key]), len(values[key])))
    others = [key for key in values if key != axis]
    settings = {variant: study.part.methods[variant].settings for variant in variants}
    if _are_numbers(values[axis]):
        settings = dict(sorted(settings.items(), key=lambda each: each[1][axis]))
    lines: dict[str, dict[str, Estimate | None]] = {}
    for variant, chosen in settings.items():
        line = ", ".join(str(chosen.get(key)) for key in others) or name
        lines.setdefault(line, {})[str(chosen.get(axis))] = study.estimate(variant, metric)
    marks = max(map(study.marks, variants), key=len)
    note = f"Means over tasks and seeds. {choosing_uses_test_labels(study.part, [name])}"
    title = f"{METRICS[metric]} (%) by {' and '.join([axis, *others])}, of {name} {marks}".rstrip()
    order = [str(chosen.get(axis)) for chosen in settings.values()]
    return Trend(title, axis, metric, lines, note, len(lines) == 1, order=order)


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
