"""Seconds and windows by stage, with each second counted once."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import perf_counter


@dataclass
class Costs:
    """What each stage took. Time in an inner stage is not counted in the outer one."""

    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    windows: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Costs") -> None:
        for name, seconds in other.seconds.items():
            self.seconds[name] += seconds
        self.windows.update(other.windows)

    def share(self, count: int) -> "Costs":
        """One of `count` equal shares."""
        seconds = {name: value / count for name, value in self.seconds.items()}
        windows = {name: round(value / count) for name, value in self.windows.items()}
        return Costs(defaultdict(float, seconds), Counter(windows))


_costs: ContextVar[Costs | None] = ContextVar("costs", default=None)


@contextmanager
def measured() -> Iterator[Costs]:
    """Collect the stages that run inside this block."""
    costs = Costs()
    token = _costs.set(costs)
    try:
        yield costs
    finally:
        _costs.reset(token)


@contextmanager
def stage(name: str, windows: int = 0) -> Iterator[None]:
    """Book this block's time, and the windows it handles, to `name`."""
    costs = _costs.get() or Costs()
    booked_before = sum(costs.seconds.values())
    start = perf_counter()
    yield
    inner = sum(costs.seconds.values()) - booked_before
    costs.seconds[name] += perf_counter() - start - inner
    if windows:
        costs.windows[name] += windows
