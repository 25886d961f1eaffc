"""Results to standard output and messages to standard error, with users' text kept as text."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from jaxfault.common.errors import InputError

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    print(_CONTROL.sub("\N{REPLACEMENT CHARACTER}", message), file=sys.stderr)


def show_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1
) -> None:
    """The first `left` columns are words, and the rest numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for number, name in enumerate(header):
        table.add_column(Text(name), justify="left" if number < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_CONTROL.sub(" ", cell)) for cell in row))
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 200
    if title:
        console.print(Text(_CONTROL.sub(" ", title), "bold"))
    console.print(table)


def check_free(path: Path | None, overwrite: bool) -> None:
    """Refuse, before any work is done, to write over a file unasked."""
    if path is None:
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if file := next(filter(Path.is_file, path.parents), None):
        raise InputError(f"{file} is a file, so {path.name} cannot go inside it. Name a folder.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists already. Choose another name, or pass --overwrite.")
