"""Which tasks and seeds each method of a run folder has, when commands have asked for some only."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from jaxfault.results.record import FitRecord, MethodRecord, PartRecord, TaskRecord, is_choice


def covering(method: MethodRecord, seeds: Mapping[str, int], tasks: Sequence[str]) -> MethodRecord:
    """The record of a method that has so many `seeds` on some of a part's `tasks`."""
    most = max(seeds.values())
    whole = all(seeds.get(task) == most for task in tasks)
    by_task = None if whole else {task: seeds[task] for task in tasks if task in seeds}
    return method.model_copy(update={"seeds": most, "seeds_by_task": by_task})


def joined(earlier: PartRecord | None, new: PartRecord) -> PartRecord:
    """All that either has run. `new` lists every task of the suite, and the result those run."""
    records: dict[str, MethodRecord] = {}
    seeds: dict[str, dict[str, int]] = {}
    for part in filter(None, (earlier, new)):
        for name, record in part.methods.items():
            if not is_choice(name) and (own := part.seeds_of(name)):  # choices are made anew
                split = record.validation_split or records.get(name, record).validation_split
                records[name] = record.model_copy(update={"validation_split": split})
                before = seeds.get(name, {})
                seeds[name] = before | {t: max(n, before.get(t, 0)) for t, n in own.items()}
    tasks = [task for task in new.tasks if any(task.name in own for own in seeds.values())]
    names = [task.name for task in tasks]
    methods = {name: covering(record, seeds[name], names) for name, record in records.items()}
    some = f" Of the suite's {len(new.tasks)} tasks, {len(tasks)} ran." * (tasks != new.tasks)
    changes = {"tasks": tasks, "methods": methods, "description": new.description + some}
    return new.model_copy(update=changes)


def covered(parts: Sequence[PartRecord], fits: Iterable[FitRecord]) -> Iterator[FitRecord]:
    """The fits, with the scores that were asked for. One that is never scored stays whole."""
    seeds = {(part.name, name): part.seeds_of(name) for part in parts for name in part.methods}
    for fit in fits:
        own = seeds.get((fit.part, fit.method), {})
        if not fit.scores:
            yield fit
        elif tasks := [task for task in fit.tasks if fit.seed < own.get(task, 0)]:
            yield fit.on(tasks)


def comparable(part: PartRecord) -> list[tuple[PartRecord, list[TaskRecord]]]:
    """Sets of tasks, the largest first, each with the methods that ran on all of it.

    Means over different tasks must never stand in one table.
    """
    seeds = {name: part.seeds_of(name) for name in part.methods}
    sets = dict.fromkeys(
        frozenset(task for task, count in own.items() if count >= least)
        for own in seeds.values()
        for least in sorted(set(own.values()))
    )
    groups = []
    for names in sorted(sets, key=len, reverse=True):
        methods = {
            name: part.methods[name].model_copy(update={"seeds": min(own[t] for t in names)})
            for name, own in seeds.items()
            if names <= own.keys()
        }
        tasks = [task for task in part.tasks if task.name in names]
        groups.append((part.model_copy(update={"methods": methods}), tasks))
    return groups or [(part, part.tasks)]
