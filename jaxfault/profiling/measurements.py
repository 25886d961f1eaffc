"""What `jaxfault profile` reports, from what its workers timed."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from jaxfault.profiling.timing import Timing
from jaxfault.profiling.workloads import Case

SAMPLE_RATE = 12_000
"""Multiples of real time are of one channel at this rate, in windows that do not overlap."""


@dataclass(frozen=True)
class Measurement:
    case: Case
    compilation_seconds: float
    setup_seconds: float
    windows_per_second: float
    """The median round's, over all workers."""
    quartiles: tuple[float, float]
    times_real_time: float
    latency_p50_seconds: float | None
    latency_p99_seconds: float | None
    peak_bytes: int
    """Of one worker, or of the GPU."""
    arithmetic_share: float
    bandwidth_share: float
    recall: float | None


@dataclass(frozen=True)
class Profile:
    hardware: str
    workers: int
    precision: str
    versions: dict[str, str]
    flops_ceiling: float
    bandwidth_ceiling: float
    measurements: list[Measurement]

    def break_even(self) -> dict[int, float | None]:
        """By references: the queries past which the graph is cheaper, its building included."""
        searches = [each for each in self.measurements if each.case.stage == "neighbors"]
        exact = {m.case.references: m for m in searches if m.case.method == "exact"}
        queries: dict[int, float | None] = {}
        for graph in searches:
            if graph.case.method == "approx" and graph.case.width == Case.width:
                own = exact[graph.case.references]
                saved = self.workers * (1 / own.windows_per_second - 1 / graph.windows_per_second)
                queries[graph.case.references] = graph.setup_seconds / saved if saved > 0 else None
        return queries

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"approximate_pays_after_queries": self.break_even()}


def summarise(case: Case, timings: list[Timing], flops: float, bandwidth: float) -> Measurement:
    rates = sum(np.percentile(case.total / np.array(t.rounds), [25, 50, 75]) for t in timings)
    lower, rate, upper = np.asarray(rates).tolist()
    latencies = [latency for timing in timings for latency in timing.latencies]
    p50, p99 = np.percentile(latencies, [50, 99]).tolist() if latencies else (None, None)
    return Measurement(
        case=case,
        compilation_seconds=max(timing.compilation for timing in timings),
        setup_seconds=max(timing.setup for timing in timings),
        windows_per_second=rate,
        quartiles=(lower, upper),
        times_real_time=rate * case.window / SAMPLE_RATE,
        latency_p50_seconds=p50,
        latency_p99_seconds=p99,
        peak_bytes=max(timing.peak_bytes for timing in timings),
        arithmetic_share=timings[0].flops / case.total * rate / flops,
        bandwidth_share=timings[0].moved_bytes / case.total * rate / bandwidth,
        recall=timings[0].recall,
    )
