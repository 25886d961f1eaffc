"""Lines, fields and numbers of delimited text, for manifests and recordings alike."""

import csv
import re
from pathlib import Path
from typing import TextIO

from jaxfault.common.errors import InputError

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".lvm", ".dat", ".asc", ".tab")
SPACES = " "

# A heading or two is too little text to choose among more encodings than these.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
_NUMBER = re.compile(r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.I | re.A)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def open_text(path: Path, encoding: str = "") -> TextIO:
    import chardet

    with path.open("rb") as file:
        head = file.read(65_536)
    if not (found := encoding or chardet.detect(head, include_encodings=_ENCODINGS)["encoding"]):
        raise InputError("it is not text, nor in a format that is known. Save it as CSV or WAV.")
    return path.open(encoding=found, errors="replace")


def split_fields(line: str, separator: str) -> list[str]:
    """A line's fields, without quotes, surrounding spaces and empty fields at its end."""
    if separator == SPACES:
        line = " ".join(line.split())
    if '"' not in line:
        return tidy_fields(line.split(separator))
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
