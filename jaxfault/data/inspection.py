"""What a file holds, and what is wrong with its channels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jaxfault.common.arrays import Bools, Ints
from jaxfault.data.files import contents
from jaxfault.data.readers.choosing import choose_channels
from jaxfault.data.readers.columns import Channel, Part, Values
from jaxfault.data.readers.formats import blaming, read_parts
from jaxfault.data.readers.options import split_options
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
    recordings: int = 1
    """Where a table holds several, each channel's figures are of them all."""


def inspect_file(
    path: str | Path, *, sample_rate: float | None = None, channel: str | None = None
) -> Inspection:
    """Summarise every channel, or those that `channel` names.

    The arguments are those of `read_recording`, but an unknown rate is no error.
    """
    file, options = split_options(path)
    with blaming(file):
        parts = read_parts(file, options)
        columns = parts[0].columns
        chosen = choose_channels(columns, channel) if channel else columns
        channels = {
            number: column
            for number, column in enumerate(columns, 1)
            if isinstance(column, Channel) and any(column is each for each in chosen)
        }
        summaries = tuple(_summarise(n, each, parts, sample_rate) for n, each in channels.items())
    notes = [contents(parts)] if len(parts) > 1 else []
    notes += [each.flaw for each in channels.values() if each.flaw][:1]
    rates = {summary.sample_rate for summary in summaries}
    if unknown := [summary.number for summary in summaries if summary.sample_rate is None]:
        notes.append(ask_for_rate(channels[unknown[0]].clues))
    elif len(rates) > 1:
        notes.append("its channels have different sample rates.")
    note = "\n".join(f"{file}: {each}" for each in notes)
    return Inspection(rates.pop() if len(rates) == 1 else None, summaries, note, len(parts))


def _summarise(
    number: int, channel: Channel, parts: list[Part], given_rate: float | None
) -> ChannelSummary:
    rate = settle_rate(channel.clues, given_rate)
    pieces = [
        each.read() for part in parts if isinstance(each := part.columns[number - 1], Channel)
    ]
    values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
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
