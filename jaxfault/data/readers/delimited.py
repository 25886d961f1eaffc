"""Lines, fields and numbers of delimited text, for manifests and recordings alike."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from jaxfault.common.errors import InputError

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".lvm", ".dat", ".asc", ".tab")
SEPARATORS = (";", "\t", "|", ",")
SPACES = " "

_NUMBER = re.compile(r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.I | re.A)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it again as 'CSV UTF-8'.") from None


def split_fields(line: str, separator: str) -> list[str]:
    """A line's fields, without quotes, surrounding spaces and empty fields at its end."""
    if separator == SPACES:
        line = " ".join(line.split())
    return tidy_fields(next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))


def tidy_fields(fields: list[str]) -> list[str]:
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def to_number(text: str) -> float | None:
    """The value of a number with a decimal point or a decimal comma, or None."""
    return float(text.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(text) else None


def may_be_thousands(text: str) -> bool:
    """Whether `text`, like 12,000 or 1.797, is a thousand times more in another country."""
    return bool(_GROUPED.fullmatch(text))
