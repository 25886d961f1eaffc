"""`jaxfault run`: a suite in, a run folder out."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from pathlib import Path
from time import perf_counter

from jaxfault.common.choices import Search
from jaxfault.common.stopwatch import measured
from jaxfault.engine.device import Compute
from jaxfault.results.record import Invocation
from jaxfault.results.run import Run
from jaxfault.running.artifacts import save_examples
from jaxfault.running.corpus import Sources
from jaxfault.running.gathering import gather
from jaxfault.running.observer import Observer
from jaxfault.running.placement import Placement, carry_out, resolved, unfinished
from jaxfault.running.preparation import prepare
from jaxfault.suites.variants import Request


def run(
    suite: str | Path,
    *,
    methods: Request | Sequence[Request] | None = None,
    seeds: int | None = None,
    epochs: int | None = None,
    neighbors: Search | None = None,
    data: str | Path | None = None,
    out: str | Path | None = None,
    sample_rate: float | None = None,
    channel: str | None = None,
    overwrite: bool = False,
    page: bool = True,
    compute: Compute | None = None,
    placement: Placement | None = None,
    observer: Observer | None = None,
    command: str = "jaxfault.run",
) -> Run:
    """Run a built-in suite, a suite's TOML file or a manifest, and return the saved run.

    What is left as None is the suite's own choice. Fits that `out` already holds are not trained
    again. `sample_rate` and `channel` fill a manifest's empty cells. `page` draws report.html.
    """
    began = perf_counter()
    compute, observer = resolved(compute, placement), observer or Observer()
    sources = Sources(data, sample_rate, channel)
    prepared = prepare(suite, methods, seeds, epochs, neighbors, sources, compute, observer)
    plan, folder = prepared.plan, prepared.folder(out, overwrite)
    # The page's libraries take a second to import, which can pass while the last fits train.
    meanwhile = partial(import_module, "jaxfault.report.formats.page") if page else None
    with folder.claimed(prepared.identity, overwrite):
        waiting, earlier = unfinished(plan, folder), folder.finished_keys()
        with measured() as features:
            failures = carry_out(plan, folder, compute, observer, placement, meanwhile)
        finished, failed = folder.finished_fits(), len(unfinished(plan, folder))
        invocation = Invocation(
            command=command,
            date=datetime.now(UTC).isoformat(timespec="seconds"),
            wall_seconds=round(perf_counter() - began, 2),
            fits_trained=len(waiting) - failed,
            fits_failed=failed,
            fits_reused=len(plan.fits) - len(waiting),
            train_windows=sum(
                fit.windows.get("training", 0)
                for key, fit in finished.items()
                if key not in earlier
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
        if page and not (folder.path / "report.html").exists():
            from jaxfault.report.formats.page import write_page

            write_page([result], folder.path / "report.html")
    return result
