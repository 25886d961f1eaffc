"""Tell what a table is: one recording, several stacked, or a window in each row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jaxfault.common.errors import InputError
from jaxfault.data.readers.clock import clock_clues
from jaxfault.data.readers.columns import Part, Table, Vector
from jaxfault.data.readers.delimited import to_number
from jaxfault.data.readers.options import ReadOptions
from jaxfault.data.readers.rates import RateClue
from jaxfault.data.readers.roles import has_clock
from jaxfault.data.readers.stacked import stacked_parts
from jaxfault.data.readers.windows import (
    MORE_THAN_CHANNELS,
    SHORTEST_WINDOW,
    are_windows,
    ask_for_layout,
    names_channels,
    row_label,
    sample_columns,
    window_parts,
)


def table_parts(table: Table, options: ReadOptions) -> list[Part]:
    """The recordings in a table whose columns are all of one length."""
    samples, beside = sample_columns(table.vectors)
    rows = len(table.vectors[0].values) if table.vectors else 0
    if options.layout != "rows" and (
        options.layout or len(samples) < SHORTEST_WINDOW or has_clock(table.vectors[0])
    ):
        return stacked_parts(table, options.label)
    if len(samples) < 2:
        raise InputError("its columns are named as channels are, so its rows are no windows.")
    label = row_label(table.vectors if options.label else beside, options.label)
    samples = [each for each in samples if each is not label]
    if not options.layout:
        if len(samples) < MORE_THAN_CHANNELS and names_channels(samples[0]):
            return stacked_parts(table, options.label)
        if rows < SHORTEST_WINDOW and not (beside or samples[0].name):
            return stacked_parts(replace(table, vectors=_transposed(samples)), options.label)
        if not are_windows(rows, len(samples), label, described=bool(beside)):
            raise ask_for_layout(rows, len(samples))
    flaw = next((each.flaw for each in samples if each.flaw), "")
    matrix = Vector("", np.stack([each.values for each in samples], axis=1), flaw)
    return window_parts([matrix], Table(beside, [*table.clues, *_header_clues(samples)]), label)


def _transposed(samples: Sequence[Vector]) -> list[Vector]:
    """A few long rows of bare numbers are channels, as in a matrix."""
    flaw = next((each.flaw for each in samples if each.flaw), "")
    matrix = np.stack([each.values for each in samples], axis=1)
    return [Vector("", row, flaw, f"row {number}") for number, row in enumerate(matrix, 1)]


def _header_clues(samples: Sequence[Vector]) -> list[RateClue]:
    times = [to_number(each.name) for each in samples]
    return [] if None in times else clock_clues("", np.array(times), "the header")
