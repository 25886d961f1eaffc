"""What the lines around a block of numbers say: the columns' names, and the settings."""

import re
from collections.abc import Iterator
from itertools import pairwise

from jaxfault.common.errors import InputError
from jaxfault.data.readers.block import Block, kinds_of, numbers_the_columns
from jaxfault.data.readers.delimited import SPACES, may_be_thousands, to_number
from jaxfault.data.readers.rates import RateClue, named_clues
from jaxfault.data.spelling import letters_of

_UNIT = re.compile(
    r"[\[(].*[\])]|[kmµμun]?(s|secs?|seconds?|g|gs|g's|v|volts?|a|amps?|amperes?|n|nm|pa|hz|m)"
    r"|(m?m|in)/s.{0,4}|.?[cf]|deg.*|rpm|bar|psi|db.?|eu|counts?|sequence|[-%]",
    re.I,
)
_LEGEND = re.compile(r"legend|source|(channel|signal|trace)(name|title|label)s?|channels?|names?")
_SETTING = re.compile(
    r"(?P<name>[^\W\d_][^\d:=;,\t\"]{0,40})[\s:=;,\"]{1,40}\+?"
    r"(?P<value>\d[\d.,]*(?<!,)(?:e[-+]?\d+)?)"
    r"(?:[\t;,\"]{1,3}(?=[mµu]s\b|khz))?(?P<unit> ?[^\s;,]*)",
    re.I,
)
_OVER_FREQUENCY = re.compile(
    r"\W*(x.?(axis)?.?(dimension|units?)|horizontal units)\W+(frequency|k?hz)\b", re.I
)


def column_names(above: list[str], beside: list[str], block: Block) -> list[str]:
    """The header, joined to a row of units; failing that, a legend among the settings.

    `above` are the lines before the data, and `beside` the settings that share lines with it.
    """
    width = block.numeric[-1] + 1
    worded = [line.lstrip("#%") for line in above[-100:] if re.search(r"[^\W_]", line)]
    rows = [header_fields(line, block) for line in worded]
    upper, last = ([[], [], *rows])[-2:]
    if len(upper) >= width and not re.search("[:=]", upper[0]) and _are_units(last[:width]):
        units = [unit.strip("[]()") for unit in last] + [""] * len(upper)
        return [
            f"{name} ({unit})" if unit else name for name, unit in zip(upper, units, strict=False)
        ]
    if _is_header(last, block):
        # The numbers that pandas puts over a few columns would be taken for the wrong columns'.
        return (
            [] if numbers_the_columns(last) and "W" not in kinds_of(last) and width < 32 else last
        )
    for key, *names in filter(None, [*reversed(rows), *(line.split("\t") for line in beside)]):
        spare = len(block.numeric) - len(names)  # The time column goes unnamed.
        if _LEGEND.fullmatch(letters_of(key)) and spare in (0, 1) and "W" in kinds_of(names):
            named = dict(zip(block.numeric[spare:], names, strict=True))
            return [named.get(index, "") for index in range(width)]
    # A word such as `Data` may stand between the header and the numbers.
    return upper if len(last) == 1 and len(upper) >= width and _is_header(upper, block) else []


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
        return block.numeric == [0] and not re.search(r"[:=]\s*\d", row[0])
    return "W" in kinds_of(row[1:])  # or else it is a setting and its values


def check_commas(names: list[str], lines: list[str], block: Block) -> None:
    width = block.numeric[-1] + 1
    if block.separator == "," and 0 < len(names) < width and "." not in "".join(lines):
        raise InputError(
            f"the header names {len(names)} columns but the rows have {width}, so commas may "
            "mark decimals too. Save it with semicolons, or name every column."
        )


def stated_rates(lines: list[str], block: Block) -> Iterator[RateClue]:
    """Rates in lines like `Sample Rate: 25.6 kHz`, or under a heading like `Increment`."""
    stacked = [
        f"{name}: {value}"
        for upper, lower in pairwise(map(block.fields, lines[-100:]))
        if "N" not in kinds_of(upper)
        for name, value in zip(upper, lower, strict=False)
    ]
    for line in lines + stacked:
        for setting in _SETTING.finditer(line):
            name, text = setting["name"].strip(), setting["value"]
            name = f"{name} {setting['unit']}".strip('" \n')
            if may_be_thousands(text) and not re.search(r"(?i)\b(khz|ks|[mµμu]s)\b", name):
                continue
            if block.separator == "," and not setting["unit"].strip():
                text = text.partition(",")[0]  # one value for each channel
            if to_number(text) is not None:
                yield from named_clues(name, text.replace(",", "."))


def is_over_frequency(lines: list[str]) -> bool:
    return any(map(_OVER_FREQUENCY.match, lines))
