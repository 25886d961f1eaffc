"""Find the block of numbers in lines of text: its separator, and where it starts and ends."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from unicodedata import normalize

from jaxfault.common.errors import InputError
from jaxfault.data.readers.delimited import SPACES, split_fields, to_number
from jaxfault.data.readers.options import SEPARATORS, ReadOptions

STAMP = re.compile(r"\d+[-:/.]\d+[-:/.\d TZ+]*(,\d+)?( ?[AP]M)?")
_SPOILT = re.compile(
    r"#?n/?a|#\S+[!?]|null|none|err(or)?|[-+]?(∞|infinity|nan|o[lf]|over)|[^=:#]*\d[.,]\d{3,}\S*"
    r"|[\d.]+",
    re.I,
)
_SAMPLED_LINES = 60
_LONGEST_ASIDE = 20
"""Rows like the data's, but behind a heading, are no data if there are at most so many."""


@dataclass(frozen=True)
class Block:
    separator: str
    decimal: str
    usual: str
    """The kinds of a usual row's fields, as `kinds_of` spells them."""

    @cached_property
    def numeric(self) -> list[int]:
        return [index for index, kind in enumerate(self.usual) if kind in "NS"]

    def fields(self, line: str) -> list[str]:
        return split_fields(line, self.separator)

    def first_row(self, lines: Sequence[str]) -> int:
        """How many lines come before the data. Given the last lines reversed, how many follow."""
        longest_aside = _LONGEST_ASIDE if len(self.numeric) > 1 else 1
        runs: list[list[int]] = [[]]
        headings = set()
        for number, line in enumerate(lines):
            if self._is_row(line):
                runs[-1].append(number)
                if len(runs[-1]) > 10 * longest_aside:
                    break
            elif self._is_heading(line) and line not in headings:  # A repeated one parts data.
                headings.add(line)
                runs.append([])
        longest = max(map(len, runs))
        run = next(run for run in runs if len(run) > min(longest_aside, longest / 3) or not longest)
        if len(run) > 2 and self._is_stray(*(lines[number] for number in run[:3])):
            return run[1]
        return run[0] if run else len(lines)

    def _is_row(self, line: str) -> bool:
        """Whether it has numbers where the data has them, or what stands for a failed sample."""
        fields = self.fields(line)
        cells = [fields[index] for index in self.numeric if index < len(fields) and fields[index]]
        if not cells or numbers_the_columns(fields):
            return False
        # In the one empty field before the samples, a word names a setting: `Delta_X <tab> 0.1`.
        if self.usual.startswith("EN") and kinds_of(fields[:1]) == "W":
            return False
        words = [cell for cell, kind in zip(cells, kinds_of(cells), strict=True) if kind == "W"]
        if cells[0] not in words and 2 * len(words) <= len(cells):
            return True
        return all(_SPOILT.fullmatch(normalize("NFKC", word)) for word in words)

    def _is_heading(self, line: str) -> bool:
        fields = self.fields(line)
        kinds = kinds_of(fields)
        numbers = any(kinds[index : index + 1] in ("N", "S") for index in self.numeric)
        return numbers_the_columns(fields) or ("W" in kinds and not numbers)

    def _is_stray(self, *lines: str) -> bool:
        """Whether the first is a count of samples, or a row cut off: not as wide as the others."""
        counts = [len(self.fields(line)) for line in lines]
        marks = [line.count(self.separator) for line in lines]
        ragged = self.separator == SPACES or marks[0] != marks[1]
        return ragged and counts[0] != counts[1] == counts[2]


def find_block(lines: list[str], options: ReadOptions) -> Block:
    """The form that most of the numbers in these lines come in."""
    numbered = [line for line in lines if re.search(r"\d|(?i:nan)", line)]
    # In a short file the preamble may outnumber the data, so its start is left out.
    later = numbered[len(numbered) // 3 :]
    sample = later[:: len(later) // _SAMPLED_LINES + 1]
    separator = SEPARATORS.get(options.separator) or _separator(sample)
    if separator == SPACES and not (options.separator or options.decimal == "comma"):
        separator = "," if _commas_part_two_columns(lines, sample) else SPACES
    rows = [split_fields(line, separator) for line in sample]
    weights: Counter[str] = Counter()
    for kinds in map(kinds_of, rows):
        weights[kinds] += kinds.count("N")
    if not weights.total():
        raise InputError(
            "its start holds no rows of plain numbers. A text recording has a row for each sample. "
            "If they come later, give the first one's line after the path, as in [start=5000]."
        )
    usual = weights.most_common(1)[0][0]
    cells = (cell for row in rows for cell in row if to_number(cell) is not None)
    marks = Counter(mark for cell in cells for mark in ".," if mark in cell)
    commas = options.decimal == "comma" if options.decimal else marks[","] > marks["."]
    return Block(separator, "," if commas else ".", usual)


def kinds_of(fields: list[str]) -> str:
    """A letter a field: Empty, Number, time Stamp or Words."""
    return "".join(
        "E" if not f else "N" if to_number(f) is not None else "S" if STAMP.fullmatch(f) else "W"
        for f in fields
    )


def numbers_the_columns(fields: list[str]) -> bool:
    """Whether this is a header like pandas' `,0` and `0,1,2`, or a long row of rising times."""
    if fields in (["", "0"], ["", "0", "1"]):
        return True
    numbers = [number for number in map(to_number, fields[:100]) if number is not None]
    if len(numbers) >= 32:
        return all(earlier < later for earlier, later in pairwise(numbers))
    counted = [field for field in fields if to_number(field) is not None]
    return len(counted) > 2 and counted == [str(n) for n in range(len(counted))]


def _separator(sample: list[str]) -> str:
    def parts(line: str, separator: str) -> bool:
        if separator != SPACES and separator not in line:
            return False
        fields = split_fields(line, separator)
        kinds = kinds_of(fields)
        # A bar, or a comma that is no decimal mark, is the separator, and a tab is its padding.
        stray = any("," in f and kind == "W" for f, kind in zip(fields, kinds, strict=True))
        padded = any(field != field.strip(",|") for field in fields)
        return "N" in kinds and not (stray if separator == SPACES else padded)

    starts = [line[:1000] for line in sample]
    fitting = (s for s in SEPARATORS.values() if 2 * sum(parts(n, s) for n in starts) > len(starts))
    return next(fitting, ",")


def _commas_part_two_columns(lines: list[str], sample: list[str]) -> bool:
    """Whether rows like `1,25` are two whole numbers, not one with a decimal comma."""
    pairs = [m for line in sample if (m := re.fullmatch(r"\s*(-?\d+),(-?\d+)\s*", line))]
    if not pairs or any(re.search(r"\d\s+[-\d]|\d[eE]", line) for line in sample):
        return False
    if any(pair[2].startswith("-") for pair in pairs):
        return True
    if any(pair[1] == "-0" or re.match(r"0\d", pair[2]) for pair in pairs):
        return False
    if header := [
        line for line in lines[: lines.index(pairs[0][0])] if re.search(r"[^\W\d]", line)
    ]:
        return len(split_fields(header[-1], ",")) > 1
    counts = [int(pair[1]) for pair in pairs]
    if counts == sorted(set(counts)):
        return True
    raise InputError(
        f"rows like {pairs[0][0].strip()!r} may be two columns, or one with a decimal comma. "
        "Add [separator=comma] or [decimal=comma] after the path."
    )
