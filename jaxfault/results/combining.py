"""Runs of one suite in different folders, read as if they were one run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.results.coverage import covering
from jaxfault.results.record import PartRecord, family
from jaxfault.results.run import Run

Origins = Mapping[str, tuple[Run, str]]
"""By the name that a report gives a method: the run that holds it, and its name there."""


@dataclass(frozen=True, eq=False, repr=False)
class CombinedRun(Run):
    """Methods from runs with the same data and protocol. Its path and its costs are the first's."""

    runs: Sequence[Run]
    origins: Origins

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self._joined(self._comparable_scores)

    @cached_property
    def counts(self) -> pd.DataFrame:
        return self._joined(lambda run: run.counts)

    @cached_property
    def fits(self) -> pd.DataFrame:
        return self._joined(lambda run: run.fits)

    def origin(self, method: str) -> tuple[Run, str]:
        return self.origins[method]

    def _comparable_scores(self, run: Run) -> pd.DataFrame:
        """Without those of verdicts, if another version reached them by another rule."""
        ours, theirs = ([part.recording_rule for part in r.record.parts] for r in (self, run))
        of_verdicts = run.scores.metric.str.startswith(("recording_", "rejected"))
        return run.scores if ours == theirs else run.scores[~of_verdicts]

    def _joined(self, table_of: Callable[[Run], pd.DataFrame]) -> pd.DataFrame:
        tables = []
        for run in self.runs:
            if not (table := table_of(run)).empty:
                # What is not listed is a fit that others start from, and keeps its name.
                names = {name: name for name in set(table.method) - set(run.methods)}
                names |= {own: name for name, (held, own) in self.origins.items() if held is run}
                kept = table[table.method.isin(list(names))]
                tables.append(kept.assign(method=kept.method.map(names)))
        return pd.concat(tables, ignore_index=True) if tables else table_of(self.runs[0])


def combined(runs: Sequence[Run], methods: Sequence[str] | None = None) -> list[CombinedRun]:
    """One for each set of comparable runs, with all their methods or with these, in this order."""
    already = [run for run in runs if isinstance(run, CombinedRun)]
    if methods is None and len(already) == len(runs):
        return already
    groups: list[list[Run]] = []
    for run in {run.path.resolve(): run for run in runs}.values():
        fitting = (group for group in groups if not any(mismatch(each, run) for each in group))
        if group := next(fitting, None):
            group.append(run)
        else:
            groups.append([run])
    origins = [_origins(group) for group in groups]
    if methods is not None:
        _check_names(methods, [name for each in origins for name in each])
        origins = [_chosen(each, methods) for each in origins]
    return [_combine(*pair) for pair in zip(groups, origins, strict=True) if pair[1] or not methods]


def mismatch(first: Run, second: Run) -> str:
    """What keeps the two runs' scores from being paired; empty if nothing does."""
    ours, theirs = first.record.parts, second.record.parts
    if [part.name for part in ours] != [part.name for part in theirs]:
        return "suites"
    for one, other in zip(ours, theirs, strict=True):
        # A key that only one has was added by a later version, and its default changed nothing.
        rules, others = (part.resolved.get("protocol", {}) for part in (one, other))
        agreements = {
            "data": [data.sha256 for data in one.data] == [data.sha256 for data in other.data]
            and one.resolved.get("data") == other.resolved.get("data"),
            "protocols": all(rules[key] == others[key] for key in rules.keys() & others.keys()),
            "tasks": _splits(one) <= _splits(other) or _splits(other) <= _splits(one),
        }
        if differences := [what for what, agree in agreements.items() if not agree]:
            return differences[0]
    return ""


def _folder_names(runs: Sequence[Run]) -> list[str]:
    """Short names that tell the runs apart."""
    names = [run.path.resolve().name for run in runs]
    return names if len(set(names)) == len(names) else [run.path.as_posix() for run in runs]


def _splits(part: PartRecord) -> set[object]:
    return {(t.name, t.source, t.target, t.hidden, t.new, t.snr_db, t.labels) for t in part.tasks}


def _origins(runs: Sequence[Run]) -> Origins:
    """A name that stands for different results in two folders gets its folder as a setting."""
    origins: dict[str, tuple[Run, str]] = {}
    for run, folder in zip(runs, _folder_names(runs), strict=True):
        for name in run.methods:
            holders = [other for other in runs if name in other.methods]
            fullest = (one for one in holders if all(_holds(one, each, name) for each in holders))
            if whole := next(fullest, None):
                origins[name] = whole, name
            else:
                origins[_with_folder(name, folder)] = run, name
    return origins


def _with_folder(name: str, folder: str) -> str:
    """A word in brackets that is no setting stays last.

    >>> [_with_folder(name, "a") for name in ("cnn", "cnn[k=7]", "cnn[tuned]")]
    ['cnn[run=a]', 'cnn[k=7,run=a]', 'cnn[run=a][tuned]']
    """
    if "=" in name:
        return f"{name[:-1]},run={folder}]"
    return f"{family(name)}[run={folder}]{name.removeprefix(family(name))}"


def _holds(run: Run, other: Run, method: str) -> bool:
    """Whether `other` only repeats some of the method's seeds and tasks in `run`."""

    def facts(one: Run) -> set[object]:
        records = [part.methods[method] for part in one.record.parts if method in part.methods]
        scores = one.scores[one.scores.method == method].itertuples(index=False, name=None)
        return {*scores, *(repr(sorted(record.settings.items())) for record in records)}

    return other is run or facts(other) <= facts(run)


def _chosen(origins: Origins, asked: Sequence[str]) -> Origins:
    """A name that no method has in full stands for all its variants."""
    variants = (
        [name] if name in origins else [n for n in origins if family(n) == name] for name in asked
    )
    return {name: origins[name] for names in variants for name in names}


def _check_names(asked: Sequence[str], held: Sequence[str]) -> None:
    if not asked:
        raise InputError("No method was named.")
    for name in asked:
        if name not in (*held, *map(family, held)):
            raise InputError(unknown_name("method", name, held))


def _combine(runs: Sequence[Run], origins: Origins) -> CombinedRun:
    folders, parts = dict(zip(runs, _folder_names(runs), strict=True)), []
    for index, first in enumerate(runs[0].record.parts):
        sources = {run: run.record.parts[index] for run in runs}
        part = max(sources.values(), key=lambda each: len(each.tasks)).model_copy(deep=True)
        part.methods, part.recording_rule = {}, first.recording_rule
        for name, (run, own) in origins.items():
            if method := sources[run].methods.get(own):
                method = covering(method, sources[run].seeds_of(own), [t.name for t in part.tasks])
                settings = method.settings | ({"run": folders[run]} if name != own else {})
                part.methods[name] = method.model_copy(update={"settings": settings})
            for metric, figures in sources[run].published.items():
                if own in figures:
                    part.published.setdefault(metric, {})[name] = figures[own]
        parts.append(part)
    return CombinedRun(
        runs[0].path, runs[0].record.model_copy(update={"parts": parts}), runs, origins
    )
