"""`jaxfault run`: a suite in, a run folder out."""

from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from time import perf_counter

from jaxfault.common.stopwatch import measured
from jaxfault.methods.mistakes import located
from jaxfault.results.record import Invocation
from jaxfault.results.run import Run
from jaxfault.running.executing.artifacts import save_examples
from jaxfault.running.executing.placement import carry_out, unfinished
from jaxfault.running.gathering import gather
from jaxfault.running.observer import Observer
from jaxfault.running.planning.preparation import prepare
from jaxfault.running.request import Request, called_like


@called_like(Request)
@located()
def run(request: Request) -> Run:
    """Train and score methods on a suite's tasks, and return the saved run."""
    began = perf_counter()
    prepared, observer = prepare(request), request.observer or Observer()
    plan, folder, compute = prepared.plan, prepared.folder, prepared.compute
    # The page's libraries take a second to import, which can pass while the last fits train.
    meanwhile = partial(import_module, "jaxfault.report.formats.page") if request.page else None
    with folder.claimed(prepared.identity, request.overwrite, observer.say):
        waiting = unfinished(plan, folder)
        due = {variant.key for fit in waiting for variant in fit.waiting(folder)}
        with measured() as features:
            failures = carry_out(plan, folder, compute, observer, request.placement, meanwhile)
        finished, failed = folder.finished_fits(), len(unfinished(plan, folder))
        invocation = Invocation(
            command=request.command,
            date=datetime.now(UTC).isoformat(timespec="seconds"),
            wall_seconds=round(perf_counter() - began, 2),
            fits_trained=len(waiting) - failed,
            fits_failed=failed,
            fits_reused=len(plan.fits) - len(waiting),
            train_windows=sum(
                finished[k].windows.get("training", 0) for k in due & finished.keys()
            ),
        )
        save_examples(folder, prepared.experiments)
        result = gather(
            folder,
            prepared.suite,
            prepared.parts,
            finished.values(),
            compute.precision,
            features,
            failures,
            invocation,
        )
        observer.scored(result)
        if request.page and not (folder.path / "report.html").exists():
            from jaxfault.report.formats.page import write_page

            write_page([result], folder.path / "report.html")
    return result
