"""`jaxfault run --dry-run`: what a run would fetch, train and cost. It writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from jaxfault.common.choices import Search
from jaxfault.common.errors import InputError
from jaxfault.data.download import pending_download
from jaxfault.engine.device import Compute
from jaxfault.engine.workers import Workers, worker_count
from jaxfault.running.corpus import Sources
from jaxfault.running.observer import Observer
from jaxfault.running.placement import Placement, resolved, unfinished
from jaxfault.running.preparation import prepare
from jaxfault.running.probe import Rates, probe
from jaxfault.suites.loading import load_suite
from jaxfault.suites.variants import Request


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


def forecast(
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
    compute: Compute | None = None,
    placement: Placement | None = None,
) -> Forecast:
    """Takes `run`'s arguments and makes all its checks."""
    sources = Sources(data, sample_rate, channel)
    compute = resolved(compute, placement)
    pending = (pending_download(n, sources.root, files) for n, files in load_suite(suite).datasets)
    if downloads := list(filter(None, pending)):
        return Forecast(downloads)
    prepared = prepare(suite, methods, seeds, epochs, neighbors, sources, compute, Observer())
    plan, folder = prepared.plan, prepared.folder(out, overwrite)
    folder.check(prepared.identity, overwrite)
    waiting = plan.fits if overwrite else unfinished(plan, folder)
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
        tasks=[task.name for part in prepared.parts for task in part.tasks],
        fits=len(plan.fits),
        finished=len(plan.fits) - len(waiting),
        workers=workers,
        seconds=work / max(workers, 1) + sum(rate.compilation for rate in rates.values()),
        memory_bytes=psutil.Process().memory_info().rss
        + tables
        + workers * max((rate.memory_bytes for rate in rates.values()), default=0),
    )
