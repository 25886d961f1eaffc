"""Timing one case in this process, and this device's ceilings."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter

import jax
import numpy as np
import psutil

from jaxfault.common.stopwatch import measured
from jaxfault.engine.device import Compute
from jaxfault.profiling.workloads import Case, Workload, latents, workload

_ROUND_SECONDS = 0.4
_FEWEST_ROUNDS = 3
_LATENCY_CALLS = 200


@dataclass(frozen=True)
class Timing:
    """What one process measured."""

    compilation: float
    setup: float
    """Building an index, or drawing weights; without compilation."""
    rounds: list[float]
    latencies: list[float]
    """Of calls with one window."""
    flops: float
    moved_bytes: float
    peak_bytes: int
    recall: float | None


def time_case(case: Case, compute: Compute, meet: Callable[[], None]) -> Timing:
    """`meet` returns once the other workers are ready too, so that all are timed under load."""
    rng = np.random.default_rng(0)  # so that searches are compared on the same queries
    # On a CPU, only a stack of several is worth stepping in lockstep.
    compute = compute.model_copy(update={"stacked": True}) if case.stack > 1 else compute
    with compute.activated(), _peak_memory(compute) as peak:
        with measured() as cold:
            began = perf_counter()
            work = workload(case)
            setup = perf_counter() - began - cold.seconds["compilation"]
            inputs = work.draw(rng)
            first = work.run(inputs)
        flops, moved = work.cost()
        recall = work.recall(inputs, first) if work.recall else None
        meet()
        rounds: list[float] = []
        while len(rounds) < _FEWEST_ROUNDS or sum(rounds) < _ROUND_SECONDS:
            rounds.append(_once(work, rng))
        meet()
        latencies = [] if case.stage == "train" else _latencies(case, work, rng)
    return Timing(
        cold.seconds["compilation"], setup, rounds, latencies, flops, moved, peak[0], recall
    )


def ceilings(compute: Compute, meet: Callable[[], None]) -> tuple[float, float]:
    """Operations a second in a large matrix product, and bytes a second in a large sum."""
    with compute.activated(), jax.default_matmul_precision(compute.matmul_precision):
        side = 1024 if compute.devices()[0].platform == "cpu" else 8192
        square = jax.device_put(np.random.default_rng(0).random((side, side), np.float32))
        long = jax.device_put(np.ones(side * 2**15, np.float32))
        product, add = jax.jit(lambda a: a @ a), jax.jit(lambda a: a + 1, donate_argnums=0)
        meet()
        fastest_product = fastest_sum = np.inf
        for _ in range(8):
            began = perf_counter()
            product(square).block_until_ready()
            middle = perf_counter()
            long = add(long).block_until_ready()
            fastest_product = min(fastest_product, middle - began)
            fastest_sum = min(fastest_sum, perf_counter() - middle)
    return 2 * side**3 / fastest_product, 2 * long.nbytes / fastest_sum


def _latencies(case: Case, work: Workload, rng: np.random.Generator) -> list[float]:
    one = replace(case, windows=1)
    # A search takes any number of queries, and building its index again would be slow.
    searching = case.stage == "neighbors"
    single = work._replace(draw=partial(latents, count=1)) if searching else workload(one)
    return [_once(single, rng) for _ in range(_LATENCY_CALLS + 1)][1:]


def _once(work: Workload, rng: np.random.Generator) -> float:
    inputs = work.draw(rng)
    began = perf_counter()
    work.run(inputs)
    return perf_counter() - began


@contextmanager
def _peak_memory(compute: Compute) -> Iterator[list[int]]:
    """The most that this process holds, or its GPU, while the block runs."""
    device, process = compute.devices()[0], psutil.Process()
    peak, done = [0], threading.Event()

    def sample() -> None:
        while True:
            on_device = device.memory_stats()
            held = on_device["bytes_in_use"] if on_device else process.memory_info().rss
            peak[0] = max(peak[0], held)
            if done.wait(0.02):
                return

    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    try:
        yield peak
    finally:
        done.set()
        sampler.join()
