"""`jaxfault profile`: which cases are timed, where, and what is made of the timings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import jax
import numpy as np
from loky.backend import get_context

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.engine.device import Compute
from jaxfault.engine.hardware import describe_hardware, package_versions
from jaxfault.engine.workers import Workers, worker_count
from jaxfault.methods.catalog import PROFILED
from jaxfault.profiling.measurements import Profile, summarise
from jaxfault.profiling.timing import ceilings, time_case
from jaxfault.profiling.workloads import Case, Stage, workload


def profile(
    stages: Sequence[str] = (),
    *,
    compute: Compute | None = None,
    trace: str | Path | None = None,
    on_case: Callable[[int, int], None] = lambda done, total: None,
) -> Profile:
    """Time the stages, all by default. Approximate search runs only if "neighbors" is named."""
    for stage in stages:
        if stage not in get_args(Stage):
            raise InputError(unknown_name("stage", stage, get_args(Stage)))
    compute = (compute or Compute()).resolved()
    on_gpu = compute.mesh() is not None
    wanted = stages or get_args(Stage)
    cases = [case for case in _cases(on_gpu, "neighbors" in stages) if case.stage in wanted]
    with ExitStack() as resources:
        pool = None if on_gpu else resources.enter_context(Workers(worker_count(), time_case))
        barrier = pool and resources.enter_context(get_context().Manager()).Barrier(
            len(pool), None, 300
        )

        def everywhere(function: Callable[..., Any], *arguments: Any) -> list[Any]:
            if not (pool and barrier):
                return [function(*arguments, lambda: None)]
            return pool.each(function, *arguments, partial(_wait, barrier))

        flops, bandwidth = np.sum(everywhere(ceilings, compute), axis=0).tolist()
        measurements = []
        for done, case in enumerate(cases):
            on_case(done, len(cases))
            timings = everywhere(time_case, case, compute)
            measurements.append(summarise(case, timings, flops, bandwidth))
        on_case(len(cases), len(cases))
        if trace:
            run = pool.map if pool else lambda function, jobs: map(function, jobs)
            list(run(partial(_trace, cases, compute), [Path(trace).resolve()]))
    hardware, workers = describe_hardware(compute), len(pool) if pool else 1
    return Profile(
        hardware, workers, compute.precision, package_versions(), flops, bandwidth, measurements
    )


def _wait(barrier: Any) -> None:
    barrier.wait()


def _cases(on_gpu: bool, approximate: bool) -> Iterator[Case]:
    """Each size in turn is moved from the papers' own."""
    many = 16 if on_gpu else 1
    for window in (1024, 4096, 16384):
        yield Case("fft", window=window, windows=2**22 // window)
    for method, (usual, other) in PROFILED.items():
        for window in (usual, other):
            yield Case("encoder", method, window, 1024 * many)
        base = Case("train", method, usual, 1152 if usual <= 1024 or on_gpu else 384)
        base = replace(base, epochs=5 if on_gpu else 1)  # so that setting up counts for little
        yield from (base, replace(base, window=other), replace(base, batch=128))
        yield from (replace(base, stack=stack) for stack in ((8, 32, 128) if on_gpu else (2,)))
    for references in (1_100, 18_600, 200_000):
        exact = Case("neighbors", "exact", windows=2048, references=references)
        yield exact
        if approximate:
            yield from (
                replace(exact, method="approx", width=width) for width in (0, 0.1, Case.width)
            )


def _trace(cases: Sequence[Case], compute: Compute, folder: Path) -> None:
    """One warm call of the first case of each stage and method."""
    firsts = {(case.stage, case.method): case for case in reversed(cases)}
    with compute.activated():
        calls = []
        for name, case in reversed(firsts.items()):
            work = workload(case)
            calls.append((" ".join(name), partial(work.run, work.draw(np.random.default_rng()))))
            calls[-1][1]()
        with jax.profiler.trace(folder):
            for name_text, call in calls:
                with jax.profiler.TraceAnnotation(name_text):
                    call()
