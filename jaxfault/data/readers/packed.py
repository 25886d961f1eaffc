"""gzip and zip files and Excel workbooks, unpacked into a folder as one plain file."""

import csv
import gzip
import re
import shutil
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from jaxfault.common.errors import InputError
from jaxfault.data.readers.isolated import in_another_process
from jaxfault.data.readers.limits import MEGABYTE, refuse_packed, refuse_past

MAX_WORKBOOK_BYTES = 400 * MEGABYTE
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ABOUT_THE_DATA = re.compile(r"(^|/)(meta(data)?\b|readme|licen[cs]e|info\b|__macosx|\.\w)", re.I)


def is_workbook(path: Path) -> bool:
    """Loggers also give the name .xls to plain text."""
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        return False
    with path.open("rb") as file:
        return path.suffix.lower() != ".xls" or file.read(4) in (_COMPOUND_FILE, b"PK\3\4")


def unpack_gzip(path: Path, folder: Path, limit_for: Callable[[Path], int]) -> Path:
    target = folder / path.stem
    with gzip.open(path) as stream:
        # A gzip file does not state its size truly, so that is counted before any disk is used.
        size, limit = 0, limit_for(target)
        while chunk := stream.read(4 * MEGABYTE):
            if (size := size + len(chunk)) > limit:
                raise InputError(f"it unpacks to more than the limit of {limit:,} bytes. Split it.")
        stream.seek(0)
        with target.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
    return target


def unpack_zip(path: Path, folder: Path, limit_for: Callable[[Path], int], part: str) -> Path:
    with zipfile.ZipFile(path) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
        member = archive.getinfo(_choose(names, names, part, "files"))
        target = folder / f"member{PurePosixPath(member.filename).suffix}"
        refuse_past(limit_for(target), member.file_size, "bytes once unpacked")
        with archive.open(member) as stream, target.open("wb") as copy:
            shutil.copyfileobj(stream, copy)  # zipfile reads no more than the stated size
    return target


def unpack_workbook(path: Path, folder: Path, part: str) -> Path:
    """One sheet as text, a line a row, so that it is read by the same rules as any other table."""
    if zipfile.is_zipfile(path):
        refuse_packed(MAX_WORKBOOK_BYTES, path)
    in_another_process(_write_sheet, path.absolute(), folder / "sheet.tsv", part)
    return folder / "sheet.tsv"


def _write_sheet(path: Path, target: Path, part: str) -> None:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as stream:  # By name, an .xlsx file called .xls would be misjudged.
        book = CalamineWorkbook.from_filelike(stream)
    sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    sizes = {name: max(sheet.height, sheet.width) for name, sheet in sheets.items()}
    # A sheet of a few settings is no rival to one of thousands of rows.
    large = [name for name, size in sizes.items() if size > min(100, max(sizes.values()) / 10)]
    sheet = sheets[_choose(list(sheets), large, part, "sheets")]
    with target.open("w", encoding="utf-8", newline="") as file:
        rows = sheet.to_python(skip_empty_area=False)
        csv.writer(file, delimiter="\t").writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _choose(names: Sequence[str], likely: Sequence[str], part: str, kind: str) -> str:
    if part:
        spellings = {n: (n, PurePosixPath(n).name, PurePosixPath(n).stem) for n in names}
        found = [n for n in names if part.casefold() in map(str.casefold, spellings[n])]
    else:
        found = [name for name in likely if not _ABOUT_THE_DATA.search(name)] or list(likely)
    if not (found or part):
        raise InputError("it is empty. Copy or export it again.")
    if len(found) != 1:
        listing = ", ".join(map(repr, names[:20]))
        problem = f"{part!r} does not name one of its" if part else f"it has {len(found):,}"
        mend = "Add [part=NAME] after the path" + ", or unpack it" * (kind == "files") + "."
        raise InputError(f"{problem} {kind}: {listing}. {mend}")
    return found[0]
