"""The names that the lines around a block of numbers give its columns."""

import re
from itertools import pairwise, takewhile, zip_longest

from jaxfault.common.errors import InputError
from jaxfault.data.readers.block import Block, kinds_of, numbers_the_columns
from jaxfault.data.readers.delimited import SPACES
from jaxfault.data.spelling import letters_of

_UNIT = re.compile(
    r"[\[(].*[\])]|[kmµμun]?(s|secs?|seconds?|g|gs|g's|v|volts?|a|amps?|amperes?|n|nm|pa|hz|m)"
    r"|(m?m|in)/s.{0,4}|.?[cf]|deg.*|rpm|bar|psi|db.?|eu|counts?|sequence|[-%]",
    re.I,
)
_LEGEND = re.compile(r"legend|source|(channel|signal|trace)(name|title|label)s?|channels?|names?")


def column_names(above: list[str], beside: list[str], block: Block) -> list[str]:
    """The header, joined to a row of units; failing that, a legend among the settings.

    `above` are the lines before the data, and `beside` the settings that share lines with it.
    """
    width = block.numeric[-1] + 1
    worded = [line.lstrip("#%") for line in above[-100:] if re.search(r"[^\W_]", line)]
    rows = [header_fields(line, block) for line in worded]
    upper, last = ([[], [], *rows])[-2:]
    if len(last) == len(block.usual) + 1 and letters_of(last[0]) in ("header", "headers"):
        return last[1:]
    # Below the names there may be a row of units, and more rows that tell no column from another.
    wide = list(takewhile(lambda row: len(row) >= width, reversed(rows)))
    for below, row in pairwise(wide):
        if _could_name(below, block):
            break
        if _could_name(row, block) and not re.search("[:=]", row[0]):
            units = [unit.strip("[]()") for unit in below] if _are_units(below[:width]) else []
            if units or (block.usual[0] != "E" and _is_header(row, block)):
                pairs = zip_longest(row, units[: len(row)])
                return [f"{name} ({unit})" if unit else name for name, unit in pairs]
    if _is_header(last, block):
        # The numbers that pandas puts over a few columns would be taken for the wrong columns'.
        by_pandas = numbers_the_columns(last) and "W" not in kinds_of(last) and width < 32
        return [] if by_pandas else last
    if legend := _legend([*reversed(rows), *(line.split("\t") for line in beside)], block):
        return legend
    # A word such as `Data` may stand between the header and the numbers.
    return upper if len(last) == 1 and len(upper) >= width and _is_header(upper, block) else []


def _could_name(row: list[str], block: Block) -> bool:
    cells = [row[index] for index in block.numeric]
    repeats = len(filled := [cell for cell in cells if cell]) - len(set(filled))
    return not (_are_units(cells) or repeats or all("=" in cell for cell in cells))


def _legend(rows: list[list[str]], block: Block) -> list[str]:
    for key, *names in filter(None, rows):
        spare = len(block.numeric) - len(names)  # The time column goes unnamed.
        if _LEGEND.fullmatch(letters_of(key)) and spare in (0, 1) and "W" in kinds_of(names):
            named = dict(zip(block.numeric[spare:], names, strict=True))
            return [named.get(index, "") for index in range(block.numeric[-1] + 1)]
    return []


def header_fields(line: str, block: Block) -> list[str]:
    if block.separator != SPACES:
        return block.fields(line)
    if len(block.usual) == 1 or kinds_of(block.fields(line)) == "W":
        return [line.strip().strip('",;')]
    # Names may hold spaces themselves, so a split counts only if it gives a name a column.
    splits = (
        block.fields(line),
        re.split(r"\s+(?![\s(\[])", line.strip()),
        re.split(r"\s{2,}", line.strip()),
    )
    widths = (len(block.usual), block.numeric[-1] + 1)
    return next((fields for fields in splits if len(fields) in widths), [])


def _are_units(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in filled) > len(filled)


def _is_header(row: list[str], block: Block) -> bool:
    if not row or row[0].endswith(":"):
        return False
    if numbers_the_columns(row) or row[1:] == [str(n) for n in range(1, max(len(row), 3))]:
        return True
    if len(row) == 1:
        return block.numeric == [0] and kinds_of(row) == "W" and not re.search(r"[:=]\s*\d", row[0])
    return "W" in kinds_of(row[1:])  # or else it is a setting and its values


def check_commas(names: list[str], lines: list[str], block: Block) -> None:
    width = block.numeric[-1] + 1
    if block.separator == "," and 0 < len(names) < width and "." not in "".join(lines):
        raise InputError(
            f"the header names {len(names)} columns but the rows have {width}, so commas may "
            "mark decimals too. Save it with semicolons, or name every column."
        )
