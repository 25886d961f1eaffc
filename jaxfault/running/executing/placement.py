"""Getting a plan's unfinished fits done: on this machine's cores, on its GPUs, or on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from jaxfault.common.atomic import naming
from jaxfault.engine.device import Compute
from jaxfault.engine.workers import Chore, Workers, worker_count
from jaxfault.results.folder import RunFolder
from jaxfault.results.record import Failure
from jaxfault.running.executing.epochs import relaying_epochs
from jaxfault.running.executing.job import Job, run_job
from jaxfault.running.observer import Observer
from jaxfault.running.planning.fits import PlannedFit
from jaxfault.running.planning.plan import Plan

# A stack's results are saved only when it ends, so this also bounds what a kill can lose.
LARGEST_STACK = 256
_ATTEMPTS = 2


class Placement(ABC):
    def check(self, compute: Compute) -> Compute:
        """`compute` with its device named, or an `InputError` if fits cannot run so."""
        return compute.resolved()

    @abstractmethod
    def stack_size(self, fits: int) -> int:
        """The most fits in one job, out of so many."""

    @abstractmethod
    def workers(self, jobs: int) -> int:
        """How many of these jobs run side by side."""

    @abstractmethod
    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, str | None]]:
        """Each job as it ends, with the cause if its process was lost."""


class OnCores(Placement):
    def __init__(self, pool: Workers, meanwhile: Chore | None) -> None:
        self._pool, self._meanwhile = pool, meanwhile

    def stack_size(self, fits: int) -> int:
        return 1

    def workers(self, jobs: int) -> int:
        return min(jobs, len(self._pool))

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, str | None]]:
        for job, error in self._pool.map(run_job, jobs, self._meanwhile):
            yield job, str(error) if error else None


class InThisProcess(Placement):
    def stack_size(self, fits: int) -> int:
        return LARGEST_STACK

    def workers(self, jobs: int) -> int:
        return 1

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, str | None]]:
        for job in jobs:
            run_job(job)
            yield job, None


def unfinished(plan: Plan, folder: RunFolder) -> list[PlannedFit]:
    return [fit for fit in plan.fits if not fit.is_finished(folder)]


def carry_out(
    plan: Plan,
    folder: RunFolder,
    compute: Compute,
    observer: Observer,
    placement: Placement | None = None,
    meanwhile: Chore | None = None,
) -> list[Failure]:
    """Train what the folder lacks. A lost job is tried once more, and then reported."""
    waiting = unfinished(plan, folder)
    observer.planned(len(plan.fits), len(plan.fits) - len(waiting))
    causes: dict[PlannedFit, str] = {}
    here = _this_machine(compute, len(waiting), meanwhile)
    with relaying_epochs(folder, observer), nullcontext(placement) if placement else here as place:
        for name in dict.fromkeys(fit.table for fit in waiting):
            with naming(folder.scratch / name):
                plan.tables[name].write(folder.scratch / name)
        # First whatever others start from.
        for phase in (
            [f for f in waiting if not f.pretrained],
            [f for f in waiting if f.pretrained],
        ):
            for _ in range(_ATTEMPTS):
                ready = [
                    fit for fit in phase if fit.can_start(folder) and not fit.is_finished(folder)
                ]
                for job, cause in place.run(_jobs(ready, folder, compute, place)):
                    if cause:
                        causes |= dict.fromkeys(job.fits, cause)
                        observer.say(f"A fit of {job.fits[0].method.name} was lost: {cause}.")
                    else:
                        observer.advanced(len(job.fits))
    return [
        Failure(
            key=variant.key,
            method=variant.name,
            training_set=fit.training_set,
            seed=variant.seed,
            cause=causes.get(fit, "its pre-training failed"),
        )
        for fit in unfinished(plan, folder)
        for variant in fit.variants
    ]


@contextmanager
def _this_machine(compute: Compute, fits: int, meanwhile: Chore | None) -> Iterator[Placement]:
    if compute.mesh() is not None:
        yield InThisProcess()
        return
    with Workers(min(fits, worker_count()), preload=run_job) as pool:
        yield OnCores(pool, meanwhile)


def _jobs(
    fits: Sequence[PlannedFit], folder: RunFolder, compute: Compute, placement: Placement
) -> list[Job]:
    alike: dict[object, list[PlannedFit]] = {}
    for fit in fits:
        alike.setdefault((fit.method.as_compiled(), fit.table, len(fit.classes)), []).append(fit)
    size = placement.stack_size(len(fits))
    stacks = [
        tuple(group[first : first + size])
        for group in alike.values()
        for first in range(0, len(group), size)
    ]
    return [Job(stack, folder, compute, placement.workers(len(stacks))) for stack in stacks]
