"""Tables as plain text, for each format to escape and lay out in its own way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len

BLANK = "–"
COLUMN_GAP = 2


@dataclass(frozen=True)
class Context:
    """What a reader must know about any table or figure of one study."""

    full: str = ""
    brief: str = ""
    """The data and what train and test share, for where the full text is in sight."""
    uncredited: str = ""
    """The full text but for the data's credit, which a paper gives in its references."""


class Best(str):
    """A cell that is set in bold."""


class Quoted(str):
    """A cell with a figure from a paper, which is set in italics."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The first cell names the row."""
    note: str
    context: Context = Context()
    marks: Sequence[str] = ()
    """Each a symbol that occurs in the table, and its meaning."""
    ends_in_mean: bool = False

    @property
    def caption(self) -> str:
        return sentences(self.note, *self.marks, self.context.full)

    def widths(self) -> list[int]:
        """Of each column, if its heading is broken at spaces."""
        return [
            max(map(cell_len, ["", *heading.split(), *cells]))
            for heading, *cells in zip(self.columns, *self.rows, strict=True)
        ]

    def blocks(self, width: int) -> Iterator["Table"]:
        """Tables of some columns each, with the first repeated, that fit `width` characters."""
        first, *others = self.widths()
        groups: list[list[int]] = []
        room = 0
        for index, size in enumerate(others, 1):
            if size + COLUMN_GAP > room:
                groups.append([0])
                room = width - min(first, width // 2)
            groups[-1].append(index)
            room -= size + COLUMN_GAP
        for group in groups:
            yield self._only(group)

    def without_blank_columns(self) -> "Table":
        filled = [i for i in range(len(self.columns)) if any(r[i] != BLANK for r in self.rows)]
        return self._only(filled)

    def _only(self, kept: Sequence[int]) -> "Table":
        columns, *rows = ([row[index] for index in kept] for row in (self.columns, *self.rows))
        return replace(self, columns=columns, rows=rows)


@dataclass(frozen=True)
class Section:
    title: str
    tables: Sequence[Table]


def sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def percent(rate: float | None, sign: str = "") -> str:
    return BLANK if rate is None else f"{100 * rate:{sign}z.2f}"


def with_arrows(text: str) -> str:
    """For print. Elsewhere a task's name stays as a user would type it."""
    return one_line(text).replace("->", "→")


def one_line(text: str) -> str:
    """Control characters, which would break a row or steer a terminal, become spaces."""
    return "".join(character if character.isprintable() else " " for character in text)
