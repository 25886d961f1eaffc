"""Rows of a table of features that is held once, however many fits read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from jaxfault.common.arrays import Bools, Floats, Ints, padded_size


@dataclass(frozen=True, eq=False)
class Features:
    """Some windows' features, not yet copied. `np.asarray(features)` copies them out."""

    table: Any  # an array, perhaps mapped from a file that all workers share
    rows: Ints

    @classmethod
    def of(cls, array: Floats) -> "Features":
        return cls(array, np.arange(len(array)))

    @classmethod
    def padded(cls, *arrays: Floats) -> "Features":
        """The arrays one after another, in a table of a size that is seldom new to the compiler."""
        count = sum(map(len, arrays))
        table = np.zeros((padded_size(count), *arrays[0].shape[1:]), np.float32)
        np.concatenate(arrays, out=table[:count])
        return cls(table, np.arange(count))

    @classmethod
    def in_one_table(cls, several: Sequence["Features"]) -> Sequence["Features"]:
        """The same windows. They are copied only if they lie in different tables."""
        tables = {id(each.table): each.table for each in several}
        if len(tables) == 1:
            return several
        starts = dict(zip(tables, accumulate(map(len, tables.values()), initial=0), strict=False))
        joined = cls.padded(*tables.values()).table
        return [cls(joined, each.rows + starts[id(each.table)]) for each in several]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.rows), *self.table.shape[1:])

    @cached_property
    def extremes(self) -> tuple[Floats, Floats]:
        """The least and the greatest of each feature. Fits with other seeds reuse them."""
        ends = [(block.min(axis=0), block.max(axis=0)) for block in self.blocks(1024)]
        return np.min(ends, axis=(0, 1)), np.max(ends, axis=(0, 1))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Ints | Bools | slice) -> "Features":
        return Features(self.table, self.rows[chosen])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(self.table[self.rows], dtype)

    def blocks(self, size: int) -> Iterator[Any]:
        """Arrays of exactly `size` rows, so of one shape. The last repeats rows to fill up."""
        for first in range(0, len(self), size):
            rows = self.rows[first : first + size]
            if len(rows) == size and (np.diff(rows) == 1).all():
                yield self.table[rows[0] : rows[-1] + 1]  # which copies nothing
            else:
                yield self.table[np.resize(rows, size)]
