"""What a file holds, and what is wrong with its channels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jaxfault.common.arrays import Bools, Ints
from jaxfault.data.files import blaming, read_columns
from jaxfault.data.readers.columns import Channel, Values
from jaxfault.data.readers.rates import ask_for_rate, settle_rate

FLAT_SAMPLES = 64
"""So many equal samples in a row are a flat stretch."""

_BLOCK_SAMPLES = 1 << 20


@dataclass(frozen=True)
class ChannelSummary:
    """Levels are in the file's unit, offset included, and None if no sample is finite."""

    name: str
    samples: int
    rms: float | None
    peak: float | None
    mean: float | None
    number: int
    sample_rate: float | None
    clipped_samples: int
    flat_stretches: int
    gaps: int
    """Runs of missing samples, and jumps in the time column."""


@dataclass(frozen=True)
class Inspection:
    sample_rate: float | None
    """The rate of all channels. Where it is None, `note` says why and what to do."""
    channels: tuple[ChannelSummary, ...]
    note: str = ""


def inspect_file(path: str | Path, *, sample_rate: float | None = None) -> Inspection:
    """Summarise every channel. An unknown rate is no error: this is how users find the names."""
    with blaming(path := Path(path)):
        channels = {n: c for n, c in enumerate(read_columns(path), 1) if isinstance(c, Channel)}
        summaries = tuple(_summarise(n, channel, sample_rate) for n, channel in channels.items())
    for summary in summaries:
        if summary.sample_rate is None:
            return Inspection(
                None, summaries, f"{path}: {ask_for_rate(channels[summary.number].clues)}"
            )
    if len({summary.sample_rate for summary in summaries}) > 1:
        return Inspection(None, summaries, f"{path}: its channels have different sample rates.")
    return Inspection(summaries[0].sample_rate, summaries)


def _summarise(number: int, channel: Channel, given_rate: float | None) -> ChannelSummary:
    rate = settle_rate(channel.clues, given_rate)
    values = channel.read()
    missing = ~np.isfinite(values)
    gaps = len(_run_lengths(missing)) + max((clue.jumps for clue in channel.clues), default=0)
    finite = values[~missing] if missing.any() else values
    del missing
    rms, peak, mean = _levels(finite) if len(finite) else (None, None, None)
    repeats = _run_lengths(values[1:] == values[:-1])
    return ChannelSummary(
        name=channel.name,
        samples=len(values),
        rms=rms,
        peak=peak,
        mean=mean,
        number=number,
        sample_rate=rate,
        clipped_samples=_clipped(finite) if len(finite) else 0,
        flat_stretches=int(np.count_nonzero(repeats + 1 >= FLAT_SAMPLES)),
        gaps=gaps,
    )


def _levels(values: Values) -> tuple[float, float, float]:
    """RMS, peak and mean, summed in blocks and relative to the peak so that nothing overflows."""
    peak = max(abs(float(values.min())), abs(float(values.max())))
    total = squares = 0.0
    for start in range(0, len(values), _BLOCK_SAMPLES):
        block = values[start : start + _BLOCK_SAMPLES].astype(np.float64) / (peak or 1.0)
        total += float(block.sum())
        squares += float(np.square(block).sum())
    return peak * (squares / len(values)) ** 0.5, peak, peak * (total / len(values))


def _clipped(values: Values) -> int:
    """Samples piled up on the highest or lowest value: many more than on the next one in."""
    lowest, highest = values.min(), values.max()
    below_top = values.max(where=values < highest, initial=lowest)
    above_bottom = values.min(where=values > lowest, initial=highest)
    clipped = 0
    for rail, neighbour in ((highest, below_top), (lowest, above_bottom)):
        on_rail = int(np.count_nonzero(values == rail))
        if on_rail > 3 * np.count_nonzero(values == neighbour):
            clipped += on_rail
    return clipped


def _run_lengths(mask: Bools) -> Ints:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[1::2] - edges[::2]
