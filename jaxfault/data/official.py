"""A public set's official files, and recognising them on disk by checksum."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

from jaxfault.common.errors import InputError


@dataclass(frozen=True)
class OfficialFile:
    """One entry of the lock file that bearing-datasets ships for each set."""

    name: str
    size: int
    sha256: str


def official_files(definition: Path, globs: Sequence[str] | None) -> list[OfficialFile]:
    """The files of the set defined in that folder: those that match `globs`, or all."""
    lock = json.loads((definition / "files.lock.json").read_text(encoding="utf-8"))
    files = [OfficialFile(entry["name"], entry["size"], entry["sha256"]) for entry in lock]
    for glob in globs or ():
        if not any(fnmatch(file.name, glob) for file in files):
            raise InputError(
                f"No file of {definition.name} matches {glob!r}. Their names run from "
                f"{files[0].name!r} to {files[-1].name!r}."
            )
    return [file for file in files if not globs or any(fnmatch(file.name, g) for g in globs)]


def adopt_files(folder: Path, files: Sequence[OfficialFile], cache: Path) -> int:
    """Copy those of `files` that lie anywhere under `folder` into `cache`, and count them.

    They are copied, not linked: the library trusts its cache, and the user may edit the originals.
    """
    sizes = {file.size for file in files}
    digests = {file.sha256 for file in files}
    found = set()
    for size, opener in _candidates(folder):
        if size not in sizes:
            continue
        with opener() as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        if digest not in digests:
            continue
        found.add(digest)
        if not (cache / digest).exists():
            partial_copy = cache / "tmp" / f"{digest}.copy"
            with opener() as stream, partial_copy.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            partial_copy.replace(cache / digest)
    return sum(file.sha256 in found for file in files)


def _candidates(folder: Path) -> Iterator[tuple[int, Callable[[], Any]]]:
    """Each file with its size, and each member of a zip, as a host's "download all" makes."""
    for path in sorted(folder.rglob("*")):
        if not path.is_file():
            continue
        yield path.stat().st_size, partial(path.open, "rb")
        if zipfile.is_zipfile(path):
            # Any file may happen to hold a zip's closing signature.
            with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    yield member.file_size, partial(archive.open, member)
