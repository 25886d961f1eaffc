"""From the fits in a run folder to its summary files."""

from collections.abc import Collection, Sequence

from jaxfault.common.stopwatch import Costs
from jaxfault.engine.hardware import package_versions
from jaxfault.results.coverage import covered, joined
from jaxfault.results.folder import RunFolder
from jaxfault.results.record import Failure, FitRecord, Invocation, PartRecord, RunRecord
from jaxfault.results.run import Run, load_run, save_run
from jaxfault.results.tuning import with_choices
from jaxfault.results.validation import with_trial_scores
from jaxfault.suites.loading import Suite


def gather(
    folder: RunFolder,
    suite: Suite,
    parts: list[PartRecord],
    finished: Collection[FitRecord],
    precision: str,
    features: Costs,
    failures: Sequence[Failure],
    invocation: Invocation,
) -> Run:
    """Summarise this call's methods, tasks and seeds, with those that earlier calls finished."""
    earlier = load_run(folder.path).record if (folder.path / "run.json").exists() else None
    before = {part.name: part for part in earlier.parts} if earlier else {}
    parts = [whole for part in parts if (whole := joined(before.get(part.name), part)).tasks]
    fits = list(covered(parts, with_trial_scores(finished)))
    tuned = [with_choices(part, fits) for part in parts]
    failed = {each.key: each for each in [*(earlier.failures if earlier else []), *failures]}
    costs = Costs()
    costs.add(features)
    if earlier:
        costs.seconds["fft"] += earlier.seconds.get("fft", 0)
        costs.windows["fft"] += earlier.windows.get("fft", 0)
    for fit in fits:
        costs.windows.update(fit.windows)
        for stage, seconds in fit.seconds.items():
            costs.seconds[stage] += seconds / fit.workers
    record = RunRecord(
        name=suite.name,
        title=suite.file.title or suite.name,
        parts=[part for part, _ in tuned],
        versions=package_versions(),
        hardware=_hardware(fits),
        precision=precision,
        seconds={stage: round(seconds, 4) for stage, seconds in costs.seconds.items()},
        windows=costs.windows,
        train_windows=costs.windows["training"],
        failures=[each for key, each in failed.items() if not folder.record(key).exists()],
        invocations=[*(earlier.invocations if earlier else []), invocation],
    )
    return save_run(folder.path, record, fits, [fit for _, own in tuned for fit in own])


def _hardware(fits: Sequence[FitRecord]) -> list[str]:
    widest: dict[str, int] = {}
    for fit in fits:
        widest[fit.hardware] = max(fit.workers, widest.get(fit.hardware, 1))
    return [f"{name}, {count} worker{'s' * (count > 1)}" for name, count in sorted(widest.items())]
