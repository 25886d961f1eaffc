"""Delimited text as loggers and spreadsheets write it. pandas parses the block of numbers."""

import io
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from jaxfault.common.errors import InputError
from jaxfault.data.readers.block import Block, find_block, kinds_of
from jaxfault.data.readers.cells import to_vector
from jaxfault.data.readers.clock import is_axis
from jaxfault.data.readers.columns import SPECTRUM, Part, Table
from jaxfault.data.readers.delimited import SPACES, open_text
from jaxfault.data.readers.headings import check_commas, column_names, header_fields
from jaxfault.data.readers.limits import MAX_COLUMNS, refuse_past
from jaxfault.data.readers.options import ReadOptions
from jaxfault.data.readers.settings import is_over_frequency, stated_rates
from jaxfault.data.readers.tables import table_parts

_STRETCH = 100_000
"""The block's start is sought in so many characters, and its end in as many."""
_LONGEST_LINE = 4_000_000
_SIDE_ROWS = 40


def read_text(path: Path, options: ReadOptions) -> list[Part]:
    with open_text(path, options.encoding) as file:
        skipped = list(islice(file, max(int(options.start or 1) - 1, int(options.header or 0))))
        head = _lines(file, fewest=12)
        block = find_block(head, options)
        refuse_past(MAX_COLUMNS, len(block.usual), "columns")
        first = 0 if options.start else block.first_row(head)
        above, rows = skipped + head[:first], head[first:]
        side = _side_columns(rows, block)
        beside = [line for row in rows[:_SIDE_ROWS] if (line := _cells(block.fields(row), side))]
        if options.header:
            names = header_fields(above[int(options.header) - 1], block)
        else:
            names = column_names(above, beside, block)
        check_commas(names, rows, block)
        filled = max((len(block.fields(row)) for row in rows[:_SIDE_ROWS]), default=0)
        width = max(len(block.usual), min(len(names), filled))
        body = _Body(rows, file, block)
        frame = _parse(body, block, width, side)
    frame.index += len(above) + 1
    names += [""] * width
    frame = _without_blank_rows(frame, names, path, options)
    if is_over_frequency(above + beside):
        raise InputError(f"it is {SPECTRUM}, not a recording. Export the waveform itself.")
    vectors = [to_vector(names[n], cells, block.decimal) for n, cells in frame.items()]
    while any(names) and vectors and not vectors[-1].name and vectors[-1].is_constant:
        vectors.pop()  # A surplus field that never changes is a logger's flag, not a channel.
    clues = list(stated_rates(above + beside + body.footer, block))
    return table_parts(Table(vectors, clues), options)


def _lines(file: TextIO, fewest: int = 0) -> list[str]:
    lines: list[str] = []
    size = 0
    while (size < _STRETCH or len(lines) < fewest) and (line := file.readline(_LONGEST_LINE)):
        if len(line) == _LONGEST_LINE or "\0" in line:
            raise InputError("it is not text in rows. Save it as CSV, with a row for each sample.")
        lines.append(line)
        size += len(line)
    return lines


def _side_columns(rows: list[str], block: Block) -> list[int]:
    """Where settings stand beside the first rows: words in a column that is usually empty."""
    kinds = (kinds_of(block.fields(row)) for row in rows[:_SIDE_ROWS])
    worded = {
        n + step for row in kinds for n, k in enumerate(row) if k == "W" for step in (0, 1, 2)
    }
    empty = {n for n in worded if block.usual[n : n + 1] in ("E", "")}
    return sorted(empty)


def _cells(fields: list[str], columns: list[int]) -> str:
    return "\t".join(fields[n] for n in columns if n < len(fields) and fields[n])


class _Body(io.TextIOBase):
    """The text from the first row to the last. It reads ahead, to hold the footer back."""

    def __init__(self, rows: list[str], file: TextIO, block: Block) -> None:
        self._held, self._file, self._block = "".join(rows), file, block
        self.footer: list[str] = []

    def read(self, size: int | None = -1, /) -> str:
        text, self._held = self._held, self._file.read(2 * _STRETCH) + self._file.readline()
        if len(self._held) >= 2 * _STRETCH:
            return text
        lines, self._held = (text + self._held).splitlines(keepends=True), ""
        end = len(lines) - self._block.first_row(lines[::-1])
        self.footer += lines[end:]
        return "".join(lines[:end])


def _parse(body: _Body, block: Block, width: int, side: list[int]) -> Any:
    import pandas as pd

    frame = pd.read_csv(
        body,
        sep=r"\s+" if block.separator == SPACES else block.separator,
        decimal=block.decimal,
        header=None,
        names=range(width),
        usecols=range(width),
        index_col=False,
        skipinitialspace=True,
        skip_blank_lines=False,  # so that the index counts lines
        keep_default_na=False,  # so that a row of NaN is not taken for a blank one
        na_values=[""],
    )
    frame[[n for n in side if n < width]] = np.nan
    return frame


def _without_blank_rows(frame: Any, names: list[str], path: Path, options: ReadOptions) -> Any:
    """Empty cells among the data are missing samples. Blank lines that only space it are not."""
    empty = frame.isna().all(axis=1)
    if not empty.any():
        return frame
    filled = frame[~empty]
    timed = any(
        cells.dtype.kind in "iuf" and is_axis(names[n], np.asarray(cells), alone=False)
        for n, cells in filled.items()
    )
    if timed or (len(filled) > 2 and np.ptp(np.diff(filled.index)) == 0):
        return filled  # A clock shows any gap itself; or every row has as many blanks after it.
    if frame.shape[1] == 1:
        return frame
    with open_text(path, options.encoding) as file:
        blank = [number for number, line in enumerate(file, 1) if not line.strip(" \n")]
    return frame.drop(index=blank, errors="ignore")
