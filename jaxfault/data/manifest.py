"""A user's table of recordings and their facts."""

import os
import re
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from jaxfault.common.errors import InputError
from jaxfault.data.files import FORMATS, blaming, check_size, read_recording
from jaxfault.data.readers.delimited import (
    TEXT_SUFFIXES,
    open_text,
    split_fields,
    to_number,
)
from jaxfault.data.readers.limits import MEGABYTE
from jaxfault.data.readers.sheet import (
    ORDERS,
    find_header,
    header_problems,
    read_numbers,
    read_sheet,
)
from jaxfault.data.recording import UNKNOWN, FaultOrders, Recording

MAX_MANIFEST_BYTES = 20 * MEGABYTE
_HEAD_BYTES = 65_536
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

Problem = tuple[int, str]
"""A row's number (0 for the header) and what is wrong with it."""


@dataclass(frozen=True)
class ManifestRow:
    """One recording that has not been read yet. `row` counts as a spreadsheet does."""

    row: int
    path: str
    file: Path
    label: str
    condition: str
    bearing: str
    channel: str | None
    sample_rate: float | None
    rpm: float | None
    orders: FaultOrders

    @property
    def name(self) -> str:
        path = self.path.replace("\\", "/")
        return f"{path}#{self.channel}" if self.channel else path

    def load(self) -> Recording:
        return replace(
            read_recording(self.file, channel=self.channel, sample_rate=self.sample_rate),
            name=self.name,
            label=self.label,
            condition=self.condition,
            bearing=self.bearing,
            rpm=self.rpm,
            orders=self.orders,
        )


def is_manifest(path: Path) -> bool:
    """Whether this is text with a `path` column. What cannot be read is left to the readers."""
    if path.suffix.lower() not in TEXT_SUFFIXES or not _is_file(path):
        return False
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = file.read(_HEAD_BYTES).strip().split("\n")
    except OSError:
        return False
    if (header := find_header(lines)) is None:
        return False
    # A logger's preamble may have a line `Path, C:\data`, but rows of bare numbers follow it.
    rows = [[field for field in split_fields(line, header[1]) if field] for line in lines[-3:]]
    return not any(row and None not in map(to_number, row) for row in rows)


def read_manifest(
    path: Path,
    *,
    labelled: bool = True,
    sample_rate: float | None = None,
    channel: str | None = None,
) -> list[ManifestRow]:
    """Check a manifest without opening its recordings, and report all its problems at once.

    `sample_rate` and `channel` fill empty cells. Unless `labelled`, labels are not checked and a
    missing file is left for its row's `load` to report.
    """
    with blaming(path):
        if path.suffix.lower() in FORMATS.keys() - TEXT_SUFFIXES:
            raise InputError("it is a recording. List it in a manifest: a CSV file of path,label.")
        check_size(path, MAX_MANIFEST_BYTES)
        with open_text(path) as file:
            names, table = read_sheet(file.readlines())
        if not table:
            raise InputError("it lists no recordings. Add a row for each below the header.")
    problems = [(0, problem) for problem in header_problems(names)]
    if labelled and "label" not in names:
        problems.append((0, "there is no 'label' column. Add one that names each row's class."))

    rows = []
    for number, fields in table:
        cells = dict.fromkeys(names, "") | dict(zip(names, fields, strict=False))
        numbers, faults = read_numbers(cells)
        row = ManifestRow(
            row=number,
            path=cells["path"],
            file=path.parent / cells["path"].replace("\\", "/"),
            label=cells.get("label", ""),
            condition=cells.get("condition", ""),
            bearing=cells.get("bearing", ""),
            channel=cells.get("channel") or channel,
            sample_rate=numbers.get("sample_rate", sample_rate),
            rpm=numbers.get("rpm"),
            orders=FaultOrders(**{name: numbers.get(name) for name in ORDERS}),
        )
        if len(fields) > len(names):
            faults.append(
                f"it has {len(fields)} values for {len(names)} columns. Name every column, and "
                "put quotes around a value that holds the separator."
            )
        if not row.path or _CONTROL.search(row.path):
            faults.append("the path is empty or holds control characters. Type it again.")
        elif labelled and not _is_file(row.file):
            faults.append(_not_found(row))
        problems += [(number, fault) for fault in faults]
        rows.append(row)
    problems += _repeats(rows)
    if labelled:
        problems += _naming_problems(rows, has_labels="label" in names)
    _report(path, problems)
    return rows


def load_manifest(
    path: Path,
    *,
    sample_rate: float | None = None,
    channel: str | None = None,
) -> Iterator[Recording]:
    """Yield the recordings one at a time, then raise one error for all that could not be read."""
    problems: list[Problem] = []
    first_rows: dict[tuple[str, int], int] = {}
    leading: tuple[int, int] | None = None
    for row in read_manifest(path, sample_rate=sample_rate, channel=channel):
        try:
            recording = row.load()
        except InputError as error:
            problems.append((row.row, str(error)))
            continue
        # Only now does it show that one row's channel name and another's number are the same.
        content = os.path.realpath(row.file), zlib.crc32(recording.signal.data)
        if (first := first_rows.setdefault(content, row.row)) != row.row:
            problems.append((row.row, f"it is the same signal as row {first}. Remove one."))
            continue
        leading = leading or (row.row, recording.channels)
        if recording.channels != leading[1]:
            problem = f"it gives {recording.channels} channels and row {leading[0]} {leading[1]}."
            problems.append((row.row, f"{problem} Name as many for every recording."))
            continue
        yield recording
    _report(path, problems)


def _report(path: Path, problems: list[Problem]) -> None:
    if problems:
        lines = [
            f"  {f'row {row}' if row else 'header'}: {problem}"
            for row, problem in sorted(problems, key=lambda each: each[0])
        ]
        count = f"{len(lines):,} problems" if len(lines) > 1 else "a problem"
        raise InputError("\n".join([f"{path} has {count}:", *lines]))


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on a name that is too long)


def _not_found(row: ManifestRow) -> str:
    if PureWindowsPath(row.path).drive and os.name != "nt":
        return f"{row.path} is on a Windows drive. Make it relative to the manifest's folder."
    return f"there is no file {row.file}. Paths start at the manifest's folder; mind letter case."


def _repeats(rows: list[ManifestRow]) -> Iterator[Problem]:
    first_rows: dict[tuple[str, str], int] = {}
    for row in rows:
        file = os.path.realpath(row.file) if _is_file(row.file) else str(row.file)
        first = first_rows.setdefault((file, (row.channel or "").casefold()), row.row)
        if row.path and first != row.row:
            yield row.row, f"{row.name!r} is already in row {first}. Remove one."


def _naming_problems(rows: list[ManifestRow], *, has_labels: bool) -> Iterator[Problem]:
    """Names that would quietly make a class, a condition or a bearing of their own."""
    for column in ("label", "condition", "bearing"):
        names = {row.row: getattr(row, column) for row in rows}
        required = (
            has_labels if column == "label" else column == "condition" and any(names.values())
        )
        first_rows: dict[str, int] = {}
        for number, name in names.items():
            folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
            first = first_rows.setdefault(folded, number)
            if required and not name:
                yield number, f"the {column} is empty. Fill it in, or remove the row."
            elif _CONTROL.search(name):
                yield number, f"{column} {name!r} holds a control character. Type it again."
            elif column == "label" and folded == UNKNOWN:
                yield number, f"the label {name!r} is reserved for verdicts. Choose another."
            elif name != names[first]:
                yield (
                    number,
                    f"{column} {name!r} is {names[first]!r} in row {first}. Spell both alike.",
                )
