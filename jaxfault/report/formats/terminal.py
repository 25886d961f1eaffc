"""The report in a terminal: no cell is cut short, and wide tables are continued below."""

from collections.abc import Sequence

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from jaxfault.report.outline import outline
from jaxfault.report.summary import leading_sections, speed, troubles
from jaxfault.report.tables.table import COLUMN_GAP, Best, Quoted, Table, one_line, sentences
from jaxfault.results.run import Run

_WIDEST_PROSE = 100
# Rich's simple box, with a rule below the heading and above the footer, and no edges.
_BOX = rich.box.Box("    \n    \n ── \n    \n    \n ── \n    \n    \n")


def print_summary(run: Run, console: Console) -> None:
    """The answer, and little else."""
    for section, footnotes in leading_sections(run):
        _say(console, section.title, "bold underline")
        for table in section.tables:
            _print_grid(table, console)
        for text in footnotes:
            _say(console, text, "dim")
        console.print()
    for text in troubles(run):
        _say(console, text, "yellow")
    _say(console, speed(run), "dim")


def print_report(runs: Sequence[Run], console: Console) -> None:
    for section, _ in outline(runs):
        _say(console, section.title, "bold underline")
        console.print()
        explained: set[str] = set()
        for index, table in enumerate(section.tables):
            _print_grid(table, console)
            marks = [mark for mark in table.marks if mark not in explained]
            explained.update(marks)
            context = table.context.full * (index == 0)  # the same for all of a section's tables
            for text in filter(None, (*marks, sentences(table.note, context))):
                _say(console, text, "dim")
            console.print()


def print_table(table: Table, console: Console) -> None:
    _print_grid(table, console)
    _say(console, table.caption, "dim")


def _say(console: Console, text: str, style: str) -> None:
    for line in Text(one_line(text), style).wrap(console, min(console.width, _WIDEST_PROSE)):
        line.rstrip()
        console.print(line)


def _print_grid(table: Table, console: Console) -> None:
    _say(console, table.title, "bold cyan")
    for number, block in enumerate(table.blocks(console.width)):
        console.line(number > 0)
        console.print(_drawn(block, console.width))


def _cell(text: str) -> Text:
    style = "bold" if isinstance(text, Best) else "italic" * isinstance(text, Quoted)
    return Text(one_line(text), style)


def _drawn(table: Table, width: int) -> rich.table.Table:
    widths = table.widths()
    spare = width - sum(widths) - COLUMN_GAP * (len(widths) - 1)
    drawn = rich.table.Table(
        box=_BOX,
        show_edge=False,
        pad_edge=False,
        padding=(0, 0, 0, COLUMN_GAP - 1),
        show_footer=table.ends_in_mean,
    )
    for index, (heading, least) in enumerate(zip(table.columns, widths, strict=True)):
        # A heading keeps its mark beside it while there is room.
        extra = cell_len(heading) - least
        extra = extra if 0 < extra <= min(spare, 4) else 0
        spare -= extra
        drawn.add_column(
            Text(one_line(heading)),
            Text(one_line(table.rows[-1][index])),
            justify="right" if index else "left",
            overflow="fold",
            max_width=least + extra,
        )
    for row in table.rows[: -1 if table.ends_in_mean else None]:
        drawn.add_row(*map(_cell, row))
    return drawn
