"""`jaxfault run --dry-run`: what a run would fetch, train and cost. It writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from jaxfault.common.errors import InputError
from jaxfault.data.download import pending_download
from jaxfault.engine.workers import Workers, worker_count
from jaxfault.methods.mistakes import located
from jaxfault.running.executing.placement import unfinished
from jaxfault.running.planning.corpus import Sources
from jaxfault.running.planning.preparation import prepare
from jaxfault.running.probe import Rates, probe
from jaxfault.running.request import Request, called_like
from jaxfault.suites.loading import load_suite


@dataclass(frozen=True)
class Forecast:
    downloads: list[str]
    """While there are any, the rest cannot be known and is left empty."""
    folder: Path | None = None
    tasks: Sequence[str] = ()
    fits: int = 0
    finished: int = 0
    workers: int = 0
    seconds: float = 0
    """On this machine's cores, if no fit stops early; from a short probe of each method."""
    memory_bytes: int = 0


@called_like(Request)
@located()
def forecast(request: Request) -> Forecast:
    """Make all of `run`'s checks, and say what it would fetch, train and cost."""
    request.resolved_compute()
    root, needed = Sources(request.data).root, load_suite(request.suite).datasets
    if downloads := list(filter(None, (pending_download(n, root, files) for n, files in needed))):
        return Forecast(downloads)
    prepared = prepare(request)
    plan, folder = prepared.plan, prepared.folder
    folder.check(prepared.identity, request.overwrite)
    waiting = plan.fits if request.overwrite else unfinished(plan, folder)
    shapes = {name: plan.tables[name].shape() for name in {fit.table for fit in waiting}}
    probes = list(dict.fromkeys((fit.method, shapes[fit.table], fit.classes) for fit in waiting))
    with Workers(min(len(probes), worker_count())) as pool:
        rates = {job: rate for job, rate in pool.map(probe, probes) if isinstance(rate, Rates)}
    if lost := [job[0].name for job in probes if job not in rates]:
        raise InputError(f"A trial of {lost[0]} lost its worker. Free some memory and retry.")
    workers = min(len(waiting), worker_count())
    work = sum(rates[fit.method, shapes[fit.table], fit.classes].seconds(fit) for fit in waiting)
    tables = sum(4 * len(plan.tables[name]) * int(np.prod(shape)) for name, shape in shapes.items())
    return Forecast(
        downloads=[],
        folder=folder.path,
        tasks=prepared.tasks,
        fits=len(plan.fits),
        finished=len(plan.fits) - len(waiting),
        workers=workers,
        seconds=work / max(workers, 1) + sum(rate.compilation for rate in rates.values()),
        memory_bytes=psutil.Process().memory_info().rss
        + tables
        + workers * max((rate.memory_bytes for rate in rates.values()), default=0),
    )
