"""The report in a terminal: no cell is cut short, and wide tables are continued below."""

from collections.abc import Sequence

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from jaxfault.report.outline import outline
from jaxfault.report.tables.table import COLUMN_GAP, Table, one_line, sentences
from jaxfault.results.run import Run

_WIDEST_PROSE = 100
# Rich's simple box, with a rule below the heading and above the footer, and no edges.
_BOX = rich.box.Box("    \n    \n ── \n    \n    \n ── \n    \n    \n")


def print_report(runs: Sequence[Run], console: Console) -> None:
    def say(text: str, style: str) -> None:
        for line in Text(one_line(text), style).wrap(console, min(console.width, _WIDEST_PROSE)):
            line.rstrip()
            console.print(line)

    for section, _ in outline(runs):
        say(section.title, "bold underline")
        console.print()
        explained: set[str] = set()
        for index, table in enumerate(section.tables):
            say(table.title, "bold cyan")
            for number, block in enumerate(table.blocks(console.width)):
                console.line(number > 0)
                console.print(_drawn(block, console.width))
            context = table.context.brief if index else table.context.full
            marks = [mark for mark in table.marks if mark not in explained]
            explained.update(marks)
            for text in (*marks, sentences(table.note, context)):
                say(text, "dim")
            console.print()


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
        drawn.add_row(*(Text(one_line(cell)) for cell in row))
    return drawn
