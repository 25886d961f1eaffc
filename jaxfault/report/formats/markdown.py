"""The report as GitHub's Markdown."""

import re
from collections.abc import Iterable, Iterator

from jaxfault.report.tables.table import Best, Quoted, Section, Table, one_line

_MARKUP = re.compile(r"[\\`*_\[\]<>|&$~#]")
_ADDRESS = re.compile(r"(https?://[\w./%?=+-]*[\w/])")


def markdown(sections: Iterable[Section]) -> str:
    paragraphs = []
    for section in sections:
        paragraphs.append(f"## {_escaped(section.title)}\n")
        paragraphs += map(markdown_table, section.tables)
    return "\n".join(paragraphs)


def markdown_table(table: Table) -> str:
    grid = "\n".join(_lines(table))
    return f"### {_escaped(table.title)}\n\n{grid}\n\n{_escaped(table.caption)}\n"


def _lines(table: Table) -> Iterator[str]:
    heading, *rows = ([_cell(cell) for cell in row] for row in (table.columns, *table.rows))
    if table.ends_in_mean:
        rows[-1] = [f"**{cell}**" for cell in rows[-1]]
    for row in (heading, [":--", *["--:"] * (len(heading) - 1)], *rows):
        yield f"| {' | '.join(row)} |"


def _cell(text: str) -> str:
    stars = "**" if isinstance(text, Best) else "*" * isinstance(text, Quoted)
    return f"{stars}{_escaped(text)}{stars}"


def _escaped(text: str) -> str:
    # A backslash would become part of a bare address, so addresses go in angle brackets.
    pieces = _ADDRESS.split(one_line(text))
    return "".join(
        f"<{piece}>" if index % 2 else _MARKUP.sub(r"\\\g<0>", piece)
        for index, piece in enumerate(pieces)
    )
