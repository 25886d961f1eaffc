"""One table as a LaTeX float for a paper: it needs no package, and is laid out to fit the page."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from jaxfault.report.formats.latex_text import ems, escaped
from jaxfault.report.tables.table import Quoted, Table

IEEE_WIDTH_MM = 181.0
"""Of the text, across both columns."""

_POINTS_A_MM = 72.27 / 25.4
_SIZES = {"footnotesize": 8, "scriptsize": 7}
_LEAST_GAP = 2.5  # points between columns
_MOST_HEIGHT = 560  # points; with the caption and the notes, that fills a page
_STRETCH = 1.15
_WIDEST_NAMES = 0.35  # of the table; longer ones are broken
_HEADING_CHARACTERS = 12


@dataclass(frozen=True)
class _Layout:
    size: str
    name_points: float | None
    """The first column's width, if its names must be broken."""
    blocks: list[range]
    """The columns that stand side by side after the names. Further blocks go below the first."""
    is_wide: bool


def latex_table(table: Table, label: str, width_mm: float = IEEE_WIDTH_MM) -> str:
    layout = _layout(table, width_mm * _POINTS_A_MM)
    environment = "table*" if layout.is_wide else "table"
    lines = []
    for number, tabulars in enumerate(floats := _floats(table, layout)):
        lines += [rf"\begin{{{environment}}}[!tp]", r"\centering"]
        lines.append(rf"\caption{{{escaped(table.title)}{' (continued)' * (number > 0)}}}")
        lines.append(rf"\label{{{label}{f'-{number + 1}' * (number > 0)}}}")
        lines.append(rf"\{layout.size}\setlength{{\tabcolsep}}{{0pt}}")
        lines.append(rf"\renewcommand{{\arraystretch}}{{{_STRETCH}}}")
        lines += tabulars
        if number == len(floats) - 1:
            lines.append(rf"\parbox{{\linewidth}}{{\scriptsize\raggedright {_notes(table)}}}")
        lines.append(rf"\end{{{environment}}}")
    return "\n".join([*lines, ""])


def label_for(*words: str) -> str:
    return "tab:" + "-".join(re.findall(r"[a-z0-9]+", " ".join(words).lower()))


def _notes(table: Table) -> str:
    return escaped(" ".join([table.note, *table.marks, table.context.uncredited]))


def _layout(table: Table, page: float) -> _Layout:
    """In the fewest blocks, and then in the larger size unless that takes more pages."""
    names, *widths = (
        max(map(ems, [*_heading_lines(heading), *cells]))
        for heading, *cells in zip(table.columns, *table.rows, strict=True)
    )
    for count in range(1, len(widths) + 1):
        ends = [1 + math.ceil(len(widths) * step / count) for step in range(count + 1)]
        blocks = [range(*pair) for pair in pairwise(ends)]
        fitting = []
        for size, points in _SIZES.items():
            first = min(names * points, _WIDEST_NAMES * page)
            needed = first + max(
                sum(widths[i - 1] * points + _LEAST_GAP for i in b) for b in blocks
            )
            broken = first if first < names * points else None
            layout = _Layout(size, broken, blocks, needed > 0.45 * page)
            if needed <= page:
                fitting.append(layout)
        if fitting:
            return min(fitting, key=lambda each: len(_floats(table, each)))
    return layout


def _floats(table: Table, layout: _Layout) -> list[list[str]]:
    """The lines of each float's tabulars. What does not fit on a page goes into another float."""

    def height(row: Sequence[str]) -> int:
        return math.ceil(ems(row[0]) * _SIZES[layout.size] / (layout.name_points or math.inf)) or 1

    most_lines = int(_MOST_HEIGHT / _STRETCH / (_SIZES[layout.size] + 1))
    pages: list[list[Sequence[str]]] = [[]]
    for row in table.rows:
        if sum(map(height, pages[-1])) >= most_lines - 4 and not isinstance(row[0], Quoted):
            pages.append([])
        pages[-1].append(row)
    floats: list[list[str]] = []
    room = 0
    for block in layout.blocks:
        for rows in pages:
            if (lines := sum(map(height, rows)) + 3) > room:
                floats.append([])
                room = most_lines
            floats[-1] += _tabular(table.columns, rows, block, layout.name_points)
            room -= lines
    return floats


def _tabular(
    headings: Sequence[str], rows: Sequence[Sequence[str]], block: range, name_points: float | None
) -> Iterator[str]:
    first = f"p{{{name_points:.0f}pt}}" if name_points else "l"
    yield r"\begin{tabular*}{\linewidth}{@{\extracolsep{\fill}}" + first + "c" * len(block) + "}"
    yield r"\hline"
    yield " & ".join(_heading(headings[index]) for index in (0, *block)) + r" \\"
    yield r"\hline"
    for row in rows:
        name = r"\quad" * isinstance(row[0], Quoted) + escaped(row[0])
        if name_points:
            name = r"\raggedright " + re.sub(r",|\{\[\}", r"\g<0>\\allowbreak{}", name)
        yield " & ".join([name, *(escaped(row[index]) for index in block)]) + r" \\"
    yield from (r"\hline", r"\end{tabular*}", r"\par\medskip")


def _heading(text: str) -> str:
    lines = _heading_lines(text)
    stacked = r"\\".join(map(escaped, lines))
    return rf"\begin{{tabular}}[b]{{c}}{stacked}\end{{tabular}}" if len(lines) > 1 else stacked


def _heading_lines(text: str) -> list[str]:
    """Broken at spaces, and after the arrow of a long transfer."""
    words = [w.replace("->", "-> ") if len(w) > _HEADING_CHARACTERS else w for w in text.split()]
    return textwrap.wrap(
        " ".join(words), _HEADING_CHARACTERS, break_long_words=False, break_on_hyphens=False
    )
