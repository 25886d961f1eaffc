"""`jaxfault run --dry-run`: what a run would fetch, train and cost. It writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

from jaxfault.choices import Search
from jaxfault.data.download import pending_download
from jaxfault.engine.device import Compute
from jaxfault.engine.workers import Workers, worker_count
from jaxfault.features.table import Features
from jaxfault.methods.base import Method, TrainingSet
from jaxfault.methods.deciding import fit_with_rejector, predict
from jaxfault.protocols.tiling import settled_roles
from jaxfault.running.corpus import Sources
from jaxfault.running.jobs import PlannedFit
from jaxfault.running.observer import Observer
from jaxfault.running.placement import unfinished
from jaxfault.running.preparation import prepare
from jaxfault.stopwatch import measured
from jaxfault.suites.loading import load_suite
from jaxfault.suites.variants import Request

_PROBE_WINDOWS = 256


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
    methods: Sequence[Request] | None = None,
    seeds: int | None = None,
    epochs: int | None = None,
    neighbors: Search | None = None,
    data: str | Path | None = None,
    out: str | Path | None = None,
    sample_rate: float | None = None,
    channel: str | None = None,
    compute: Compute | None = None,
) -> Forecast:
    """Takes `run`'s arguments and makes all its checks."""
    sources = Sources(data, sample_rate, channel)
    compute = (compute or Compute()).resolved()
    pending = (pending_download(n, sources.root, files) for n, files in load_suite(suite).datasets)
    if downloads := list(filter(None, pending)):
        return Forecast(downloads)
    prepared = prepare(suite, methods, seeds, epochs, neighbors, sources, compute, Observer())
    plan, folder = prepared.plan, prepared.folder(out, overwrite=False)
    waiting = plan.fits if folder.conflict(prepared.identity) else unfinished(plan, folder)
    shapes = {name: plan.tables[name].shape() for name in {fit.table for fit in waiting}}
    probes = list(dict.fromkeys((fit.method, shapes[fit.table], fit.classes) for fit in waiting))
    with Workers(min(len(probes), worker_count())) as pool:
        rates = {job: rate for job, rate in pool.map(_probe, probes) if isinstance(rate, _Rates)}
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


@dataclass(frozen=True)
class _Rates:
    """Seconds for a window in each part of a fit."""

    each_epoch: float
    once: float
    testing: float
    compilation: float
    memory_bytes: int

    def seconds(self, fit: PlannedFit) -> float:
        training = self.once + self.each_epoch * getattr(fit.method, "epochs", 1)
        tests = sum(len(sample.rows) for _, sample in fit.tests)
        variants = len({result.name for result in fit.results})
        return training * len(fit.train.rows) + self.testing * tests * variants


def _probe(job: tuple[Method, tuple[int, ...], tuple[str, ...]]) -> _Rates:
    """Time fits of one epoch and of three, on random windows, once they are compiled."""
    method, shape, classes = job
    features = Features.of(np.random.default_rng(0).random((_PROBE_WINDOWS, *shape), np.float32))
    labels, nothing = np.arange(_PROBE_WINDOWS) % len(classes), np.zeros(_PROBE_WINDOWS, bool)
    roles = settled_roles(labels, nothing, ~nothing)
    training = TrainingSet(
        features, labels, classes, 0, *roles, features if method.adapts else None
    )

    def lasting(method: Method, epochs: int) -> Method:
        return method.model_copy(update={"epochs": epochs} if hasattr(method, "epochs") else {})

    with Compute(device="cpu").activated():
        if earlier := method.pretraining():
            training = replace(training, pretrained=lasting(earlier, 1).fit(training))
        costs = []
        for epochs in (1, 1, 3):
            with measured() as cost:
                (fitted,) = fit_with_rejector(lasting(method, epochs), [training])
                next(predict([method], fitted, features))
            costs.append(cost.seconds)
    short, long = (
        {k: v / _PROBE_WINDOWS for k, v in c.items() if k != "compilation"} for c in costs[1:]
    )
    each_epoch = max(0, long["training"] - short["training"]) / 2
    testing = short["encoding"] + short["classification"]
    once = max(0, sum(short.values()) - testing - each_epoch)
    return _Rates(
        each_epoch, once, testing, costs[0]["compilation"], psutil.Process().memory_info().rss
    )
