"""One contender on all of the machine: a pinned process a core, or one process with threads."""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from importlib import import_module
from time import perf_counter
from typing import Any

import loky
import numpy as np

from bench.networks import OUR_METHODS
from jaxfault.engine.device import Compute
from jaxfault.engine.workers import Workers
from jaxfault.profiling.workloads import Case, workload

ON_GPU = shutil.which("nvidia-smi") is not None
"""Then a contender that cannot reach the card fails, and is never timed on the CPU instead."""
# Either library would otherwise take most of a GPU's memory from the other.
_SHARING = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TF_FORCE_GPU_ALLOW_GROWTH": "true"}


@dataclass(frozen=True)
class Contender:
    name: str
    function: str = ""
    """Where in bench.peers its work is; empty for jaxfault's own."""
    options: dict[str, Any] = field(default_factory=dict)
    pinned: bool = True


class Team:
    """Every contender gets fresh processes, so that no library's threads disturb another's."""

    def __init__(self, contender: Contender, case: Case, stack: ExitStack) -> None:
        if contender.pinned:
            pool = stack.enter_context(Workers(loky.cpu_count()))
            size, self._each = len(pool), pool.each
        else:
            executor = loky.ProcessPoolExecutor(1, env=_SHARING)
            stack.callback(executor.shutdown, kill_workers=True)
            size, self._each = 1, lambda *call: [executor.submit(*call).result()]
        self.windows = size * case.total
        self._each(_prepare, contender, case)

    def draw(self) -> None:
        self._each(_draw)

    def run(self, repeats: int) -> None:
        self._each(_run, repeats)

    def rate(self, repeats: int) -> float:
        """Windows a second in one round, on fresh inputs."""
        self.draw()
        began = perf_counter()
        self.run(repeats)
        return self.windows * repeats / (perf_counter() - began)


_member: dict[str, Any] = {}


def _prepare(contender: Contender, case: Case) -> None:
    ours = workload(replace(case, method=OUR_METHODS.get(case.method, case.method)))
    run: Callable[[Any], Any] = ours.run
    if contender.function:
        module, name = contender.function.split(".")
        run = getattr(import_module(f"bench.peers.{module}"), name)(case, **contender.options)
    else:
        _member["context"] = Compute(device="gpu" if ON_GPU else "cpu").activated()
        _member["context"].__enter__()
    _member.update(run=run, draw=ours.draw, rng=np.random.default_rng(os.getpid()))
    _draw()
    _run(2)  # compile, and then let caches and allocators settle


def _draw() -> None:
    _member["inputs"] = _member["draw"](_member["rng"])


def _run(repeats: int) -> None:
    for _ in range(repeats):
        _member["run"](_member["inputs"])
