"""The recordings of a user's source: a manifest, a folder, or one file or table."""

import os
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from jaxfault.common.errors import InputError
from jaxfault.data.files import Loader
from jaxfault.data.folders import check_classes, class_of, files_in
from jaxfault.data.listing import (
    NAMING_COLUMNS,
    ManifestRow,
    Problem,
    fail,
    naming_problems,
    report,
)
from jaxfault.data.manifest_file import is_manifest, read_manifest_file
from jaxfault.data.readers.formats import blaming
from jaxfault.data.readers.options import split_options
from jaxfault.data.recording import Recording


def read_manifest(
    source: str | Path,
    *,
    labelled: bool = True,
    sample_rate: float | None = None,
    channel: str | None = None,
) -> list[ManifestRow]:
    """The files of a manifest or a folder, or a file by itself, none of them opened yet.

    `sample_rate` and `channel` serve where a manifest gives none. Unless `labelled`, labels are
    not checked and a missing file is left for its row's loader to report.
    """
    path, options = split_options(source)
    whole = ManifestRow(0, str(source), path, channel=channel, sample_rate=sample_rate)
    whole = replace(whole, options=options)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        return _folder_rows(whole, labelled=labelled)
    if is_manifest(path, options):
        return read_manifest_file(path, whole, labelled=labelled)
    return [replace(whole, path=path.name) if labelled else whole]


def load_manifest(
    source: str | Path, *, sample_rate: float | None = None, channel: str | None = None
) -> Iterator[Recording]:
    """Yield labelled recordings one at a time, then raise one error for all that had problems."""
    problems: list[Problem] = []
    firsts: dict[tuple[str, str, int], ManifestRow] = {}
    loaded: dict[tuple[str, ...], ManifestRow] = {}
    leading: tuple[str, int] | None = None
    for row in read_manifest(source, sample_rate=sample_rate, channel=channel):
        real_path = os.path.realpath(row.file)
        for suffix, load in row.loaders(labelled=True):
            try:
                recording = load()
            except InputError as error:
                problems.append(Problem(row.row, row.place if row.row else "", str(error)))
                continue
            place = row if row.row else replace(row, path=row.path + suffix)
            leading = leading or (place.place, recording.channels)
            # Only now does it show that one row's channel name and another's number are the same.
            first = firsts.setdefault((real_path, suffix, zlib.crc32(recording.signal.data)), row)
            if first is not row:
                problems.append(
                    place.problem(f"it is the same signal as {first.place}. Remove one.")
                )
            elif recording.channels != leading[1]:
                problem = f"it gives {recording.channels} channels and {leading[0]} {leading[1]}."
                problems.append(place.problem(f"{problem} Name as many for every recording."))
            else:
                facts = {column: getattr(recording, column) for column in NAMING_COLUMNS}
                loaded.setdefault(tuple(facts.values()), replace(place, **facts))
                yield recording
    problems += naming_problems(list(loaded.values()), need_labels=False)
    report(Path(source), problems)


def find_inputs(
    source: str | Path, sample_rate: float | None, channel: str | None
) -> Iterator[tuple[str, str, Loader]]:
    """Each recording's path as it was typed, its channel, and a way to read it or learn why not."""
    try:
        rows = read_manifest(source, labelled=False, sample_rate=sample_rate, channel=channel)
    except InputError as error:
        yield str(source), "", partial(fail, error)
        return
    for row in rows:
        for suffix, load in row.loaders(labelled=False):
            yield row.path + suffix, row.channel or "", load


def _folder_rows(whole: ManifestRow, *, labelled: bool) -> list[ManifestRow]:
    """A row for each file. Those that a manifest.csv there lists have the facts it gives."""
    folder = whole.file
    rows = []
    if is_manifest(manifest := folder / "manifest.csv"):
        rows = read_manifest_file(manifest, whole, labelled=labelled)
    listed = {os.path.realpath(row.file) for row in rows}
    with blaming(folder):
        files = [
            file.relative_to(folder)
            for file in files_in(folder)
            if os.path.realpath(file) not in listed and not is_manifest(file)
        ]
        if not (rows or files):
            raise InputError("it holds no recordings. Name another folder.")
        if labelled:
            check_classes(files)
    rows += [replace(whole, path=f.as_posix(), file=folder / f, label=class_of(f)) for f in files]
    return rows if labelled else [replace(row, path=str(folder / row.path)) for row in rows]
