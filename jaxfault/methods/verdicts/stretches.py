"""Telling a sustained stretch of windows from stray ones."""

import math
from bisect import bisect_left

import numpy as np

from jaxfault.common.arrays import Bools, Floats, Ints

_FEWEST_WINDOWS = 3
_SHORTEST_SECONDS = 1.0
_GAP_COST = 2  # so a stretch may have gaps, but in under a third of its windows


def windows_needed(count: int, step: float = math.inf, length: float = 0) -> int:
    """How many windows in a row are no accident, among `count` that are `step` seconds apart.

    They last a second and two windows' `length`, or else they are over a quarter of them all.

    >>> [windows_needed(count, step=1, length=2) for count in (2, 3, 4, 8, 1000)]
    [1, 1, 2, 3, 9]
    """
    lasting = round(max(_SHORTEST_SECONDS - length, length) / step) + 1
    by_chance = int(math.log2(count))  # chance runs grow so with a recording's length
    return min(max(_FEWEST_WINDOWS, lasting, by_chance), count // 4 + 1)


def best_stretch(gains: Ints) -> tuple[slice, int]:
    """The consecutive windows whose gains have the greatest sum, and that sum."""
    totals = np.concatenate([[0], np.cumsum(gains)])
    rises = totals - np.minimum.accumulate(totals)
    stop = int(rises.argmax())
    return slice(stop - int(totals[stop::-1].argmin()), stop), int(rises[stop])


def is_sustained(marked: Bools, needed: int) -> bool:
    if np.count_nonzero(marked) < needed:
        return False
    return best_stretch(np.where(marked, 1, -_GAP_COST))[1] >= needed


def are_stray(marked: Bools, needed: int) -> bool:
    """Whether the marked windows are under a third of all, and form no sustained stretch."""
    return 3 * int(marked.sum()) < len(marked) and not is_sustained(marked, needed)


def sustained_level(values: Floats, needed: int) -> float:
    """The lowest threshold that only stray windows exceed."""
    ranked = np.sort(values)
    return float(ranked[bisect_left(ranked, True, key=lambda x: are_stray(values > x, needed))])
