"""`--only`: which of a suite's tasks a command is about."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.running.planning.experiment import Experiment


def chosen_tasks(experiments: Sequence[Experiment], only: str | Sequence[str] | None) -> set[str]:
    """The tasks that these names or patterns match, each with its noise levels and budgets."""
    patterns = ["*"] if only is None else [only] if isinstance(only, str) else only
    if not patterns:
        raise InputError("--only names no task. Name one, as in --only 'C0->C3'.")
    by_name: dict[str, set[str]] = {}
    for experiment in experiments:
        prefixes = ["", f"{experiment.suite.name}/"] if len(experiments) > 1 else [""]
        for prefix in prefixes:
            for task in experiment.tasks:
                by_name.setdefault(prefix + task.origin, set()).add(task.name)
    chosen: set[str] = set()
    for pattern in patterns:
        names = [pattern] if pattern in by_name else [n for n in by_name if fnmatchcase(n, pattern)]
        if not names:
            hint = " Put the name in quotes, or the shell takes its >." * pattern.endswith("-")
            raise InputError(unknown_name("task", pattern, by_name) + hint)
        chosen.update(*(by_name[name] for name in names))
    return chosen
