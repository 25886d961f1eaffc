"""What is measured of each window's raw samples, whatever a method makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from jaxfault.common.arrays import Bools, Floats, Ints

PROBE_WINDOWS, PROBE_GAINS = 3, (1, 8)
"""So many windows, at these gains, show whether a method heeds a signal's level."""

_BLOCK_SAMPLES = 2**16

_Columns = TypeVar("_Columns")


@dataclass(frozen=True, eq=False)
class SignalStats:
    """A row for each window."""

    start: Floats
    end: Floats
    """Both in seconds from the start of its recording."""
    rms: Floats
    """About the mean, by window and channel. It is exactly 0 where the signal is constant."""
    featureless: Bools
    """Whether its recording is mere noise."""

    @classmethod
    def of(cls, signal: Floats, rate: float, starts: Ints, length: int, featureless: bool) -> Self:
        rms = np.column_stack([_rms(each, starts, length) for each in np.atleast_2d(signal.T)])
        return cls(starts / rate, (starts + length) / rate, rms, np.full(len(starts), featureless))

    def __getitem__(self, chosen: Ints | slice) -> "SignalStats":
        return SignalStats(*(column[chosen] for column in vars(self).values()))


def joined(parts: Sequence[_Columns]) -> _Columns:
    """The rows of dataclasses whose fields are columns, one part after another."""
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return type(parts[0])(*map(np.concatenate, columns))


def _rms(signal: Floats, starts: Ints, length: int) -> Floats:
    windows, variances = sliding_window_view(signal, length), np.empty(len(starts))
    per_block = max(1, _BLOCK_SAMPLES // length)
    with np.errstate(over="ignore", invalid="ignore"):
        for first in range(0, len(starts), per_block):
            block = windows[starts[first : first + per_block]].astype(np.float32, copy=False)
            block -= block[:, :1].copy()  # so that a sensor's offset costs no precision
            mean = np.einsum("ij->i", block) / length
            variances[first : first + per_block] = np.vecdot(block, block) / length - mean**2
    rms: Floats = np.sqrt(np.nan_to_num(variances, nan=np.inf).clip(0))
    return rms
