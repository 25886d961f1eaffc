"""Keeping users' text from being run as a formula when a CSV file is opened."""

import re

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_text(cell: str) -> str:
    """The cell, behind an apostrophe if a spreadsheet would take it for a formula.

    >>> as_text("=1+1"), as_text("inner"), from_text(as_text("'=1+1"))
    ("'=1+1", 'inner', "'=1+1")
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
