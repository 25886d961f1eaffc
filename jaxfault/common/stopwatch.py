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
_booked_elsewhere: ContextVar[float] = ContextVar("booked_elsewhere", default=0.0)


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
def stage(name: str | None, windows: int = 0) -> Iterator[None]:
    """Book this block's time, and the windows it handles, to `name`; with None, to no stage."""
    start = perf_counter() - _booked_elsewhere.get()
    yield
    seconds = perf_counter() - _booked_elsewhere.get() - start
    _booked_elsewhere.set(_booked_elsewhere.get() + seconds)
    if name and (costs := _costs.get()):
        costs.seconds[name] += seconds
        if windows:
            costs.windows[name] += windows
