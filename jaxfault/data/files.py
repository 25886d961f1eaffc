"""Read a user's file as a recording, or as the several that a table holds."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.data.readers.choosing import choose_channels
from jaxfault.data.readers.columns import Channel, Part
from jaxfault.data.readers.formats import blaming, read_parts
from jaxfault.data.readers.options import ReadOptions, split_options
from jaxfault.data.readers.rates import ask_for_rate, settle_rate
from jaxfault.data.recording import PrecutWindow, Recording, join_channels

Loader = Callable[[], Recording]
"""Reads a recording, once, or raises `InputError`."""

_OVER_RANGE = 9e37  # Instruments write 9.9e37 for a sample beyond their range.


def read_recording(
    path: str | Path, *, channel: str | None = None, sample_rate: float | None = None
) -> Recording:
    """Read a file's only channel, or the ones that `channel` names.

    `path` may end in options, as in "run.csv[header=3]". `channel` is a name or a column number
    from 1, or several with commas between them, such as "X,Y,Z". `sample_rate` is in Hz, and is
    needed if the file states none.
    """
    file, options = split_options(path)
    with blaming(file):
        parts = read_parts(file, options)
        if len(parts) > 1:
            raise InputError(
                f"{contents(parts)} Give it to run, fit or predict as it is, or to read_recordings."
            )
    return _recording(file, parts, channel, sample_rate)


def read_recordings(
    path: str | Path, *, channel: str | None = None, sample_rate: float | None = None
) -> list[Recording]:
    """Read each recording of a stacked table, or each row of a table of windows, with its label.

    The arguments are those of `read_recording`. Any other file gives a list of one.
    """
    return [load() for _, load in open_recordings(*split_options(path), channel, sample_rate)]


def open_recordings(
    file: Path,
    options: ReadOptions,
    channel: str | None,
    sample_rate: float | None,
    label: str | None = None,
) -> Iterator[tuple[str, Loader]]:
    """What follows the file's name in each recording's, and a way to read it.

    `label` is the class that the file is listed under. If it is empty, the file must hold labels
    itself; None says that none are needed. What is wrong with the whole file is raised at once.
    """
    with blaming(file):
        parts = read_parts(file, options)
        if label is not None:
            _check_labels(parts, label)
        _choose(parts[0], channel, sample_rate)
    parts.reverse()
    while parts:
        waiting = [parts.pop()]
        yield _suffix(waiting[0]), partial(_recording, file, waiting, channel, sample_rate)


def _check_labels(parts: Sequence[Part], listed: str) -> None:
    if listed and len({part.facts.get("label") for part in parts}) > 1:
        raise InputError(
            f"it is listed as {listed!r}, but {contents(parts)} Give it by itself or loose in a "
            "folder, or add [label=none] after its path if those are no classes."
        )
    for part in parts:
        if not (listed or part.facts.get("label")):
            raise InputError(
                f"{part.name or 'it'} has no label. List it in a manifest, a CSV file with the "
                "columns 'path' and 'label', or put it in a subfolder named after its class. A "
                "table may have a label column instead."
            )


def contents(parts: Sequence[Part]) -> str:
    """A sentence on a table of several recordings."""
    kind = "windows, one a row" if parts[0].is_window else "recordings, one below the other"
    labels = Counter(part.facts.get("label") for part in parts)
    listing = ", ".join(f"{count:,} {label!r}" for label, count in labels.most_common(20) if label)
    return f"it holds {len(parts):,} {kind}" + (f", labelled: {listing}." if listing else ".")


def _suffix(part: Part) -> str:
    return part.name and f"#{part.name}"


def _recording(
    file: Path, waiting: list[Part], channel: str | None, sample_rate: float | None
) -> Recording:
    part = waiting.pop()  # so that the other channels are freed, though the loader may live on
    with blaming(name := f"{file}{_suffix(part)}"):
        chosen, rates = _choose(part, channel, sample_rate)
        signal = join_channels([each.name for each in chosen], list(map(_samples, chosen)), rates)
    return (PrecutWindow if part.is_window else Recording)(name, signal, rates[0], **part.facts)


def _choose(
    part: Part, wanted: str | None, given: float | None
) -> tuple[list[Channel], list[float]]:
    """The channels that are wanted, and their rates."""
    chosen, rates = choose_channels(part.columns, wanted), []
    for channel in chosen:
        if (rate := settle_rate(channel.clues, given)) is None:
            raise InputError(ask_for_rate(channel.clues))
        rates.append(rate)
    return chosen, rates


def _samples(channel: Channel) -> Floats:
    values = channel.read()
    if len(values) == 0:
        raise InputError("it holds no samples. Record or export it again.")
    lowest, highest = float(values.min()), float(values.max())
    if channel.flaw and np.isnan(highest):
        raise InputError(channel.flaw)
    if _OVER_RANGE < max(-lowest, highest) < np.inf:
        raise InputError("it holds values beyond 9e37, which mean over range. Remove them.")
    # On an offset this large, float32 would keep fewer than 12 bits of the vibration.
    if values.dtype != np.float32 and 0 < highest - lowest < abs(highest) / 2**12:
        values = values - values.mean(dtype=np.float64)
    # A view of a mapped file is read-only, and so is copied; a WAV's own array is not.
    return np.require(values, np.float32, ["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"])
