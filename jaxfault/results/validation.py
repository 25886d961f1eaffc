"""Scores on a source's validation split, and how they reach the fits that they judge."""

from collections.abc import Collection, Iterator

from jaxfault.results.record import FitRecord

_PREFIX = "validation_"


def trial_name(task: str) -> str:
    """The task of a trial: a fit to most of this task's source, which is scored on the rest."""
    return f"validation for {task}"


def with_trial_scores(fits: Collection[FitRecord]) -> Iterator[FitRecord]:
    """Each fit with its trial's validation scores, and the trials with no scores of their own."""
    by_task = {(f.part, f.method, f.seed, f.tasks[0]): f for f in fits if f.tasks}
    for fit in fits:
        first = fit.tasks[0] if fit.tasks else ""
        if first.startswith(trial_name("")):
            yield fit.model_copy(update={"scores": {}, "counts": []})
        elif trial := by_task.get((fit.part, fit.method, fit.seed, trial_name(first))):
            (scores,) = trial.scores.values()
            added = {name: value for name, value in scores.items() if name.startswith(_PREFIX)}
            merged = {task: own | added for task, own in fit.scores.items()}
            yield fit.model_copy(update={"scores": merged})
        else:
            yield fit
