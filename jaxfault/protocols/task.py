"""A task: what to train on and what to test on, whatever a method's window may be."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from jaxfault.common.choices import Side


class Span(NamedTuple):
    """A stretch of one recording, in shares of its length, so that it holds at any rate."""

    recording: int
    start: float = 0.0
    stop: float = 1.0


class Budget(NamedTuple):
    """Some of a split's spans, which give only so many windows of each class between them."""

    windows: int
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class Split:
    """One side of a task. Each method tiles the spans with its own window."""

    spans: tuple[Span, ...]
    balanced: bool = False
    """Thin every class evenly, to as many windows as the smallest has."""
    few: tuple[str, int] | None = None
    """Then thin this class to this many windows."""
    lottery: tuple[float, float] | None = None
    """Keep the windows whose fixed random number lies in this range: the leaky split."""
    snr_db: float | None = None
    """Add white noise at this signal-to-noise ratio."""
    budget: Budget | None = None

    def __repr__(self) -> str:
        """The keys of saved fits are made from this, so it shows a budget only if there is one."""
        shown = (f"{key}={value!r}" for key, value in vars(self).items())
        return f"Split({', '.join(shown).removesuffix(', budget=None')})"

    @classmethod
    def whole(cls, recordings: Iterable[int]) -> "Split":
        return cls(tuple(Span(index) for index in recordings))

    @property
    def recordings(self) -> list[int]:
        return sorted({span.recording for span in self.spans})

    def only(self, recordings: Iterable[int]) -> "Split":
        kept = set(recordings)
        return replace(self, spans=tuple(span for span in self.spans if span.recording in kept))


@dataclass(frozen=True)
class Task:
    name: str
    source: str
    target: str
    train: Split
    test: Split
    pretrain: Split | None = None
    """What a method that transfers is fitted on first."""
    hidden: str | None = None
    """The class that is tested but not trained on; its right answer is "unknown"."""
    new: str | None = None
    """The class that has just been learnt from a few windows."""
    note: str = ""
    """What a reader must know about how this task was split."""
    validation: Split | None = field(default=None, repr=False)
    """Taken out of the source side, to judge a method by without any test label."""
    labels: tuple[Side, int] | None = field(default=None, repr=False)
    """Under a label budget, the side that gives the labelled windows, and how many a class."""
    origin: str = field(default="", repr=False)
    """The name of the task that this one is, or repeats with noise or under a budget."""
