"""What every reader returns: a file's columns in order, the signals among them readable."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jaxfault.data.readers.clock import clock_clues, is_axis
from jaxfault.data.readers.limits import MAX_COLUMNS, MAX_SAMPLES, refuse_past
from jaxfault.data.readers.rates import RateClue, named_clues

Values = NDArray[Any]


@dataclass(frozen=True)
class Channel:
    """A signal. `read` gives its samples, as precise as the file has them."""

    name: str
    read: Callable[[], Values]
    clues: Sequence[RateClue] = ()


@dataclass(frozen=True)
class OtherColumn:
    """A column that has a number but is no signal. `what` completes "It is ..."."""

    name: str
    what: str


Column = Channel | OtherColumn


def table_columns(
    table: Sequence[tuple[str, Values]],
    clues: Sequence[RateClue] = (),
    numbers: Mapping[str, float] | None = None,
) -> list[Column]:
    """Sort named vectors into signals and the rest, and give each signal its clues to the rate.

    `clues` hold for the whole file. Of the named `numbers` and the time columns of its own
    length, a signal gets those nearest to it in a tree of dotted names.
    """
    refuse_past(MAX_COLUMNS, len(table), "columns")
    found: list[tuple[str, int | None, RateClue]] = [
        (name, None, clue) for name, n in (numbers or {}).items() for clue in named_clues(name, n)
    ]
    names = [name or f"column {number}" for number, (name, _) in enumerate(table, 1)]
    others: dict[int, str] = {}
    for index, (name, values) in enumerate(table):
        refuse_past(MAX_SAMPLES, len(values), "samples a channel")
        if values.dtype.kind not in "iufmM":
            others[index] = "not made of real numbers"
        elif np.isnan(values[:1]).all() and np.isnan(values).all():
            others[index] = "empty"
        elif is_axis(name, values, alone=len(table) == 1):
            others[index] = "a time or index column"
            source = f"the column {names[index]!r}"
            # A matrix's column, like `data[1]`, is as nameless as one with no header.
            heading = "" if re.search(r"\[\d+\]$", name) else name
            found += [(name, len(values), clue) for clue in clock_clues(heading, values, source)]
        elif (stated := named_clues(name, float(values[0]))) and (values == values[0]).all():
            others[index] = "the sample rate"
            found += [(name, None, clue) for clue in stated]

    columns: list[Column] = []
    for index, (name, values) in enumerate(table):
        if index in others:
            columns.append(OtherColumn(names[index], others[index]))
            continue
        fitting = [(_kinship(name, at), clue) for at, n, clue in found if n in (None, len(values))]
        closest = max((kinship for kinship, _ in fitting), default=0)
        own = [clue for kinship, clue in fitting if kinship == closest]
        columns.append(Channel(names[index], partial(np.asarray, values), [*clues, *own]))
    return columns


def _kinship(one: str, other: str) -> int:
    """How many enclosing structs two dotted names share."""
    pairs = zip(one.split(".")[:-1], other.split(".")[:-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
