"""What every reader returns: a file's recordings, each with its columns in order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from jaxfault.data.readers.rates import RateClue

Values = NDArray[Any]

SPECTRUM = "a spectrum"


@dataclass(frozen=True)
class Vector:
    """A named run of values, of which it is not yet known what they are."""

    name: str
    values: Values
    flaw: str = ""
    """Where the file has something else than a number, for which `values` has NaN."""
    title: str = ""
    """What the file calls it, where `name` is only its place in a struct."""
    what: str = ""
    """What it is, if that is known not to be a signal."""

    @property
    def is_constant(self) -> bool:
        return bool((self.values == self.values[:1]).all())


@dataclass(frozen=True)
class Table:
    """`clues` to the rate hold for all vectors, and named `numbers` for those nearest to them."""

    vectors: Sequence[Vector]
    clues: Sequence[RateClue] = ()
    numbers: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Channel:
    """A signal. `read` gives its samples, as precise as the file has them."""

    name: str
    read: Callable[[], Values]
    clues: Sequence[RateClue] = ()
    flaw: str = ""
    alias: str = ""


@dataclass(frozen=True)
class OtherColumn:
    """A column that has a number but is no signal. `what` completes "It is ..."."""

    name: str
    what: str
    alias: str = ""


Column = Channel | OtherColumn


@dataclass(frozen=True)
class Part:
    """One recording in a file. `name` is empty if it is the only one."""

    columns: Sequence[Column]
    name: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Recording` that the file states, such as the label."""
    is_window: bool = False
