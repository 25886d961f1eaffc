"""A file that a manifest or a folder lists, and the problems of such a list."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from jaxfault.common.errors import InputError
from jaxfault.data.files import Loader, open_recordings
from jaxfault.data.readers.options import NO_OPTIONS, ReadOptions
from jaxfault.data.recording import UNKNOWN, FaultOrders, Recording

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
NAMING_COLUMNS = ("label", "condition", "bearing")
_MOST_PROBLEMS = 200


class Problem(NamedTuple):
    row: int
    place: str
    """Such as "row 3". Empty where the text names the file."""
    text: str


@dataclass(frozen=True)
class ManifestRow:
    """One file that has not been read yet. `row` counts as a spreadsheet does; a folder has 0."""

    row: int
    path: str
    file: Path
    label: str = ""
    condition: str = ""
    bearing: str = ""
    channel: str | None = None
    sample_rate: float | None = None
    rpm: float | None = None
    orders: FaultOrders = field(default_factory=FaultOrders)
    options: ReadOptions = NO_OPTIONS

    @property
    def name(self) -> str:
        path = self.path.replace("\\", "/")
        return f"{path}#{self.channel}" if self.channel else path

    @property
    def place(self) -> str:
        return f"row {self.row}" if self.row else self.path

    def problem(self, text: str) -> Problem:
        return Problem(self.row, self.place, text)

    def loaders(self, *, labelled: bool) -> Iterator[tuple[str, Loader]]:
        """What follows the file's name in each recording's, and a way to read it."""
        label = self.label if labelled else None
        try:
            opened = open_recordings(self.file, self.options, self.channel, self.sample_rate, label)
            for suffix, load in opened:
                yield suffix, partial(self._with_facts, suffix, load)
        except InputError as error:
            yield "", partial(fail, error)

    def _with_facts(self, suffix: str, load: Loader) -> Recording:
        own = load()
        return replace(
            own,
            name=self.name + suffix,
            label=self.label or own.label,
            condition=self.condition or own.condition,
            bearing=self.bearing or own.bearing,
            rpm=self.rpm or own.rpm,
            orders=self.orders,
        )


def fail(error: InputError) -> Recording:
    raise error


def report(source: Path, problems: Sequence[Problem]) -> None:
    """Raise one error for all the problems, if there are any."""
    if problems:
        ordered = sorted(problems, key=lambda each: each.row)
        lines = [f"  {place}: {text}" if place else f"  {text}" for _, place, text in ordered]
        count = f"{len(lines):,} problems" if len(lines) > 1 else "a problem"
        more = ["  ..."] * (len(lines) > _MOST_PROBLEMS)
        raise InputError("\n".join([f"{source} has {count}:", *lines[:_MOST_PROBLEMS], *more]))


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on a name that is too long)


def repeats(rows: Sequence[ManifestRow]) -> Iterator[Problem]:
    firsts: dict[tuple[str, str, ReadOptions], ManifestRow] = {}
    for row in rows:
        file = os.path.realpath(row.file) if is_file(row.file) else str(row.file)
        first = firsts.setdefault((file, (row.channel or "").casefold(), row.options), row)
        if row.path and first is not row:
            yield row.problem(f"{row.name!r} is already in {first.place}. Remove one.")


def naming_problems(rows: Sequence[ManifestRow], *, need_labels: bool) -> Iterator[Problem]:
    """Names that would quietly make a class, a condition or a bearing of their own."""
    for column in NAMING_COLUMNS:
        names = [getattr(row, column) for row in rows]
        required = need_labels if column == "label" else column == "condition" and any(names)
        firsts: dict[str, ManifestRow] = {}
        for row, name in zip(rows, names, strict=True):
            folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
            first = firsts.setdefault(folded, row)
            if required and not name:
                yield row.problem(f"the {column} is empty. Fill it in, or remove the row.")
            elif CONTROL.search(name):
                yield row.problem(f"{column} {name!r} holds a control character. Type it again.")
            elif column == "label" and folded == UNKNOWN:
                yield row.problem(f"the label {name!r} is reserved for verdicts. Choose another.")
            elif name != (spelt := getattr(first, column)):
                yield row.problem(
                    f"{column} {name!r} is {spelt!r} in {first.place}. Spell both alike."
                )
