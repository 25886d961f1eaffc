"""A manifest: a user's table of recordings and their facts."""

import io
import os
import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from jaxfault.common.errors import InputError
from jaxfault.data.listing import (
    CONTROL,
    ManifestRow,
    Problem,
    is_file,
    naming_problems,
    repeats,
    report,
)
from jaxfault.data.readers.delimited import TEXT_SUFFIXES, open_text, split_fields, to_number
from jaxfault.data.readers.formats import BINARY_SUFFIXES, blaming, check_size
from jaxfault.data.readers.limits import MEGABYTE
from jaxfault.data.readers.options import NO_OPTIONS, ReadOptions, split_options
from jaxfault.data.readers.packed import is_workbook, unpack_workbook
from jaxfault.data.readers.sheet import (
    ORDERS,
    find_header,
    header_problems,
    read_numbers,
    read_sheet,
)
from jaxfault.data.recording import FaultOrders

MAX_MANIFEST_BYTES = 20 * MEGABYTE
_MAX_WORKBOOK_BYTES = MEGABYTE // 2
_HEAD_BYTES = 65_536
_FILE_NAME = re.compile(
    rf"[^,;\t|]+({'|'.join(map(re.escape, TEXT_SUFFIXES + BINARY_SUFFIXES))})\b"
)


def is_manifest(path: Path, options: ReadOptions = NO_OPTIONS) -> bool:
    """Whether this table lists files. What cannot be read is left to the readers."""
    if path.suffix.lower() in BINARY_SUFFIXES or not is_file(path):
        return False
    lines = []
    with suppress(InputError), blaming(path):
        if not is_workbook(path) or path.stat().st_size <= _MAX_WORKBOOK_BYTES:
            lines = [line for line in _lines(path, options, _HEAD_BYTES) if line.strip()]
    if (header := find_header(lines)) is None:
        # Short rows that each name another file are a manifest that lacks its `path` heading.
        names = [name[0] for line in lines[-3:] if (name := _FILE_NAME.search(line[:200]))]
        return len(set(names)) == len(lines[1:4]) > 0 and len(lines[-1]) < 200
    # A logger's preamble may have a line `Path, C:\data`, but rows of bare numbers follow it.
    rows = [[field for field in split_fields(line, header[1]) if field] for line in lines[-3:]]
    return not any(row and None not in map(to_number, row) for row in rows)


def read_manifest_file(path: Path, defaults: ManifestRow, *, labelled: bool) -> list[ManifestRow]:
    """Check a manifest without opening its recordings, and report all its problems at once."""
    with blaming(path):
        check_size(path, MAX_MANIFEST_BYTES)
        names, table = read_sheet(_lines(path, defaults.options))
        if not table:
            raise InputError("it lists no recordings. Add a row for each below the header.")
    faults = list(header_problems(names))
    if labelled and "label" not in names:
        faults.append("there is no 'label' column. Add one that names each row's class.")
    problems = [Problem(0, "header", fault) for fault in faults]

    rows = []
    inherited = replace(defaults.options, encoding="", part="")  # Those two were the manifest's.
    for number, fields in table:
        cells = dict.fromkeys(names, "") | dict(zip(names, fields, strict=False))
        numbers, faults = read_numbers(cells)
        file, options = _locate(path.parent, cells["path"], faults)
        row = ManifestRow(
            row=number,
            path=cells["path"],
            file=file,
            label=unicodedata.normalize("NFC", cells.get("label", "")),
            condition=unicodedata.normalize("NFC", cells.get("condition", "")),
            bearing=unicodedata.normalize("NFC", cells.get("bearing", "")),
            channel=cells.get("channel") or defaults.channel,
            sample_rate=numbers.get("sample_rate", defaults.sample_rate),
            rpm=numbers.get("rpm"),
            orders=FaultOrders(**{name: numbers.get(name) for name in ORDERS}),
            options=inherited | options,
        )
        if len(fields) > len(names):
            faults.append(
                f"it has {len(fields)} values for {len(names)} columns. Name every column, and "
                "put quotes around a value that holds the separator."
            )
        if not row.path or CONTROL.search(row.path):
            faults.append("the path is empty or holds control characters. Type it again.")
        elif labelled and not is_file(row.file):
            faults.append(_not_found(row))
        problems += map(row.problem, faults)
        rows.append(row)
    problems += repeats(rows)
    if labelled:
        problems += naming_problems(rows, need_labels="label" in names)
    report(path, problems)
    return rows


def _lines(path: Path, options: ReadOptions, most_characters: int = -1) -> list[str]:
    if is_workbook(path):
        with TemporaryDirectory(prefix="jaxfault-") as folder:
            sheet = unpack_workbook(path, Path(folder), options.part)
            return _lines(sheet, ReadOptions(encoding="utf-8"), most_characters)
    with open_text(path, options.encoding) as file:
        return list(io.StringIO(file.read(most_characters)))


def _locate(folder: Path, cell: str, faults: list[str]) -> tuple[Path, ReadOptions]:
    """The file and its options. macOS stores accents apart from their letters, and others not."""
    try:
        relative, options = split_options(cell.replace("\\", "/"))
    except InputError as error:
        faults.append(str(error))
        return folder / cell, NO_OPTIONS
    name = str(relative)
    forms = [name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)]
    return next(
        (folder / each for each in forms if is_file(folder / each)), folder / relative
    ), options


def _not_found(row: ManifestRow) -> str:
    if PureWindowsPath(row.path).drive and os.name != "nt":
        return f"{row.path} is on a Windows drive. Make it relative to the manifest's folder."
    return f"there is no file {row.file}. Paths start at the manifest's folder; mind letter case."
