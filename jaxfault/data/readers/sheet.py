"""A manifest's cells by column name, wherever its header is and however it is separated."""

import csv
import math
import re
from collections.abc import Iterator
from difflib import get_close_matches

from jaxfault.common.errors import InputError
from jaxfault.data.readers.delimited import (
    may_be_thousands,
    split_fields,
    tidy_fields,
    to_number,
)
from jaxfault.data.recording import FaultOrders
from jaxfault.data.spelling import letters_of

ORDERS = ("bpfi", "bpfo", "bsf", "ftf")
COLUMNS = ("path", "label", "condition", "bearing", "channel", "sample_rate", "rpm", *ORDERS)
HEADER_LINES = 50

_OTHER_WORDS = {
    "sample_rate": ("fs", "sr", "rate", "hz", "samplingfrequency", "samplingfreq"),
    "rpm": ("speed", "shaftspeed", "speedrpm"),
    "channel": ("ch", "chan"),
}


def find_header(lines: list[str]) -> tuple[int, str] | None:
    """The index and the separator of the first line with a `path` column."""
    for index, line in enumerate(lines[:HEADER_LINES]):
        if "path" not in line.lower():
            continue
        # A header of one column splits alike on all; commas then belong to the file names.
        separator = max(";\t|,", key=lambda each: _known_columns(line, each))
        if "path" in map(_column_name, split_fields(line, separator)):
            return index, separator
    return None


def _known_columns(line: str, separator: str) -> tuple[int, bool]:
    names = map(_column_name, split_fields(line, separator))
    return sum(name in COLUMNS for name in names), separator in line


def _column_name(heading: str) -> str:
    """`Sample Rate (Hz)` is `sample_rate`. A heading that is none of ours stays as typed."""
    letters = letters_of(heading).replace("sampleratehz", "samplerate")
    return next((name for name in COLUMNS if letters_of(name) == letters), heading)


def read_sheet(lines: list[str]) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The column names, and each row that is not blank with its number in a spreadsheet."""
    header = find_header(lines)
    if header is None:
        raise InputError("it has no 'path' column. A manifest starts with the header path,label.")
    index, separator = header
    reader = csv.reader(lines[index:], delimiter=separator, skipinitialspace=True)
    names, *rows = map(tidy_fields, reader)
    numbered = [(number, row) for number, row in enumerate(rows, index + 2) if row]
    for number, row in numbered:
        # A quote left open swallows the rows below it, separators and all.
        if any("\n" in cell and cell.count(separator) >= len(names) - 1 for cell in row):
            raise InputError(f"row {number} opens a quotation mark and does not close it. Add one.")
    return [_column_name(name) for name in names], numbered


def header_problems(names: list[str]) -> Iterator[str]:
    """Columns that come twice, and ones that seem meant for a column that is absent."""
    yield from (f"two columns are {name!r}. Keep one." for name in COLUMNS if names.count(name) > 1)
    for heading in (name for name in names if name not in COLUMNS):
        letters = letters_of(re.sub(r"[(\[].*|(?i:[\s_](id|no|name|k?hz|orders?)$)", "", heading))
        for absent in (name for name in COLUMNS if name not in names):
            if (
                get_close_matches(letters, [letters_of(absent)], cutoff=0.8)
                or sorted(letters) == sorted(absent)
                or letters in _OTHER_WORDS.get(absent, ())
            ):
                yield (
                    f"the column {heading!r} would be ignored. Call it {absent!r} if it is "
                    f"that, or {f'note {heading}'!r} if not."
                )
                break


def read_numbers(cells: dict[str, str]) -> tuple[dict[str, float], list[str]]:
    """A row's sound numbers by column, and what is wrong with the others."""
    numbers, faults = {}, []
    for name in ("sample_rate", "rpm", *ORDERS):
        if not (text := cells.get(name)):
            continue
        value = to_number(re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", text))  # 12 000 is unambiguous
        if value is None or not 0 < value < math.inf:
            faults.append(f"{name} is {text!r}. Give a plain positive number, or leave it empty.")
        elif name not in ORDERS and may_be_thousands(text):
            faults.append(
                f"{name} {text!r} may mean {value * 1000:g} or {value:g}. Write one of those."
            )
        elif name in ORDERS and (mistake := FaultOrders(**{name: value}).mistake()):
            faults.append(mistake)
        else:
            numbers[name] = value
    return numbers, faults
