"""Find the separator, the decimal mark, the header and the first data row of a text recording."""

import re
from collections import Counter
from dataclasses import dataclass
from unicodedata import normalize

from jaxfault.common.errors import InputError
from jaxfault.data.readers.delimited import SPACES, split_fields, to_number

HEAD_LINES = 2_000
"""The layout is judged on this many lines, the last of which are taken to be data."""

_SAMPLE_LINES = 200
_STAMP = re.compile(r"\d+[-:/.]\d+[-:/.\d TZ+]*(,\d+)?( ?[AP]M)?")
_SPOILT = re.compile(r"#?n/?a|#\S+[!?]|null|none|err(or)?|[^=:#]*\d[.,]\d{3,}", re.I)
_UNIT = re.compile(r"[\[(].*[\])]|[mµμun]?s(ec)?|seconds|m?[gv]|m?m/s.{0,2}|pa|n|rpm|-|", re.I)


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    first_row: int
    """How many lines come before the data."""
    names: list[str]
    """One for each column to read; empty where the file gives none."""


def find_layout(lines: list[str]) -> Layout:
    filled = [line for line in lines if re.search(r"[^\s,;|\"]", line)]
    # In a short file the preamble may outnumber the data, so only its end is looked at.
    sample = [line for line in filled if re.search(r"\d|(?i:nan)", line)]
    sample = sample[-min(_SAMPLE_LINES, len(sample) // 3 + 2) :]
    separator = _separator(sample)
    if separator == SPACES and _commas_part_two_columns(filled, sample):
        separator = ","
    rows = [split_fields(line, separator) for line in sample]
    patterns = Counter(kinds[: kinds.rfind("N") + 1] for kinds in map(_kinds, rows) if "N" in kinds)
    if not patterns:
        raise InputError(
            f"its first {HEAD_LINES:,} lines hold no rows of plain numbers. A text recording has "
            "a row for each sample and a column for each channel."
        )
    usual = patterns.most_common(1)[0][0]
    first_row = _first_row(lines, separator, usual)
    names = _names(lines[:first_row], separator, len(usual))
    if _numbers_the_columns(split_fields(lines[first_row], separator)):
        first_row += 1
    if separator == "," and 0 < len(names) < len(usual) and "." not in "".join(sample):
        raise InputError(
            f"the header names {len(names)} columns but the rows have {len(usual)}, so commas may "
            "mark decimals too. Save it with semicolons, or name every column."
        )
    width = max(len(usual), min(len(names), max(map(len, rows))))
    commas = any("," in field and to_number(field) is not None for row in rows for field in row)
    return Layout(separator, "," if commas else ".", first_row, (names + [""] * width)[:width])


def _kinds(fields: list[str]) -> str:
    """A letter a field: Empty, Number, time Stamp or Words."""
    return "".join(
        "E" if not f else "N" if to_number(f) is not None else "S" if _STAMP.fullmatch(f) else "W"
        for f in fields
    )


def _separator(sample: list[str]) -> str:
    def parts(line: str, separator: str) -> bool:
        if separator != SPACES and separator not in line:
            return False
        fields = split_fields(line, separator)
        kinds = _kinds(fields)
        # A comma that is no decimal mark is the real separator, and the tab or space is padding.
        stray = any("," in f and kind == "W" for f, kind in zip(fields, kinds, strict=True))
        padded = any(f.startswith(",") or f.endswith(",") for f in fields)
        return "N" in kinds and not (stray if separator == SPACES else padded)

    for separator in (";", "\t", "|", SPACES, ","):
        if 2 * sum(parts(line, separator) for line in sample) > len(sample):
            return separator
    return ","


def _commas_part_two_columns(lines: list[str], sample: list[str]) -> bool:
    """Whether rows like `1,25` are two whole numbers, not one with a decimal comma."""
    pairs = [m for line in sample if (m := re.fullmatch(r"\s*(-?\d+),(\d+)\s*", line))]
    if not pairs or any(re.search(r"\d\s+[-\d]|\d[eE]", line) for line in sample):
        return False
    if any(re.fullmatch(r"\s*-?\d+,-\d+\s*", line) for line in sample):
        return True
    if any(pair[1] == "-0" or re.match(r"0\d", pair[2]) for pair in pairs):
        return False
    if header := [line for line in lines[: -len(sample)] if re.search(r"[^\W\d]", line)]:
        return len(split_fields(header[-1], ",")) > 1
    counts = [int(pair[1]) for pair in pairs]
    if counts == sorted(set(counts)):
        return True
    raise InputError(
        f"rows like {pairs[0][0].strip()!r} may be two columns, or one with a decimal comma. "
        "Add a header line that names each column."
    )


def _first_row(lines: list[str], separator: str, usual: str) -> int:
    starts = [n for n, line in enumerate(lines) if _is_data(line, separator, usual)]
    first = starts[0]
    has_words = "W" in _kinds(split_fields(lines[first], separator))
    if has_words and len(starts) > 1 and any(map(str.strip, lines[first + 1 : starts[1]])):
        first = starts[1]  # That was a title like `2024 pump test`, with the header below it.
    return first - 1 if first and _is_spoilt_data(lines[first - 1], separator, usual) else first


def _is_data(line: str, separator: str, usual: str) -> bool:
    """Whether a line starts as the usual data row does; `Sample rate, 25600` does not."""
    kinds = _kinds(split_fields(line, separator))
    start = zip(kinds, usual[: usual.index("N") + 1], strict=False)
    return "N" in kinds and all(kind != "W" or wanted == "W" for kind, wanted in start)


def _is_spoilt_data(line: str, separator: str, usual: str) -> bool:
    """Whether the line above the data is a first row with a bad cell, and so no header."""
    fields = _header_fields(line, separator, len(usual))
    kinds = _kinds(fields)
    if len(usual) > 1 and kinds[:1] == usual[0] == "S" and ":" in fields[0]:
        return True
    odd = [f for f, kind, wanted in zip(fields, kinds, usual, strict=False) if kind != wanted]
    if len(kinds) != len(usual) or not odd:
        return False
    in_other_digits = all(to_number(normalize("NFKC", field)) is not None for field in odd)
    return in_other_digits or (len(odd) == 1 and bool(_SPOILT.fullmatch(odd[0])))


def _numbers_the_columns(fields: list[str]) -> bool:
    """Whether this is the header that pandas gives an array: `,0` or `0,1,2`."""
    numbers = fields[1:] if fields[0] == "" else fields
    return numbers == [str(n) for n in range(len(numbers))] and fields not in (["0"], ["0", "1"])


def _names(preamble: list[str], separator: str, width: int) -> list[str]:
    """The last line above the data, joined to the one above it if it holds only units."""
    worded = [line.lstrip("#%") for line in preamble if re.search(r"[^\W_]", line)]
    rows = [_header_fields(line, separator, width) for line in worded[-2:]]
    if not rows or (len(rows[-1]) == 2 and _kinds(rows[-1])[1] == "N"):
        return []  # At most a setting and its value.
    names = rows[-1]
    if len(rows) == 2 and len(rows[0]) >= width > 1 and all(map(_UNIT.fullmatch, names)):
        units = [unit.strip("[]()") for unit in names] + [""] * len(rows[0])
        return [f"{a} ({b})" if b else a for a, b in zip(rows[0], units, strict=False)]
    is_title = len(names) == 1 and width > 1
    return [] if is_title else names


def _header_fields(line: str, separator: str, width: int) -> list[str]:
    if separator != SPACES:
        return split_fields(line, separator)
    if width == 1:
        return [line.strip().strip('",;')]
    # Names may hold spaces themselves, so a split counts only if it gives a name a column.
    splits = (
        split_fields(line, SPACES),
        re.split(r"\s+(?![\s(\[])", line.strip()),
        re.split(r"\s{2,}", line.strip()),
    )
    return next((fields for fields in splits if len(fields) == width), [])
