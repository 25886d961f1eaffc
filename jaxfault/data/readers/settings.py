"""What the settings around a block of numbers say about its rate and its axis."""

import re
from collections.abc import Iterator
from itertools import pairwise

from jaxfault.data.readers.block import Block, kinds_of
from jaxfault.data.readers.delimited import may_be_thousands, to_number
from jaxfault.data.readers.rates import RateClue, named_clues

_SETTING = re.compile(
    r"(?P<name>[^\W\d_][^\d:=;,\t\"]{0,40})[\s:=;,\"]{1,40}\+?"
    r"(?P<value>\d[\d.,]*(?<!,)(?:e[-+]?\d+)?)"
    r"(?:[\t;,\"]{1,3}(?=[mµu]s\b|khz))?(?P<unit> ?[^\s;,]*)",
    re.I,
)
_OVER_FREQUENCY = re.compile(
    r"\W*(x.?(axis)?.?(dimension|units?)|horizontal units)\W+(frequency|k?hz)\b", re.I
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
