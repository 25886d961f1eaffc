"""Getting a public set: bearing-datasets downloads and builds, after the checks made here."""

import shlex
import subprocess
import sys
import urllib.error
import urllib.request
import zipfile
from collections.abc import Callable, Sequence
from http.client import HTTPException
from pathlib import Path
from typing import Any

from bearing_datasets.build import build, list_datasets, load_spec
from bearing_datasets.sources import KAGGLE_API, Cache, DownloadError
from filelock import FileLock
from rich.filesize import decimal

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.data.archives import check_can_unpack
from jaxfault.data.official import OfficialFile, adopt_files, official_files
from jaxfault.data.store import build_name, check_is_store, data_root, find_build

_HOSTS = {
    "kaggle": KAGGLE_API,
    "mendeley": "https://data.mendeley.com",
    "zenodo": "https://zenodo.org",
}
_PATIENCE_SECONDS = 10
_MOST_LISTED = 20


def get_dataset(
    name: str,
    root: str | Path | None = None,
    source_folder: str | Path | None = None,
    announce: Callable[[str], None] = lambda message: print(message, file=sys.stderr),
    files: Sequence[str] | None = None,
) -> Path:
    """Build a set under `root`, unless it is there, and return its folder.

    Official files under `source_folder` are recognised by checksum, whatever their names, and only
    the rest are downloaded. `files` are globs that limit the set to some of its official files.
    """
    definition = _definition(name)
    if source_folder is not None and not Path(source_folder).is_dir():
        raise InputError(f"{source_folder} is not a folder. Give the folder that holds the files.")
    store = data_root(root)
    if built := find_build(name, store, files):
        return built
    wanted = official_files(definition["dir"], files)
    try:
        cache: Path = Cache(store).dir
        # Two runs that start together would otherwise append to the same partial download.
        with FileLock(cache / "tmp" / f"{name}.lock"):
            if source_folder is not None:
                _adopt(name, Path(source_folder), wanted, cache, announce)
            return _build(definition, wanted, files, store, cache, announce)
    except (OSError, subprocess.CalledProcessError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name} is not in {store} and could not be built there: {error}. The data folder "
            f"must be writable and have room ({definition.get('size', 'size not stated')})."
            + (" Some sets can only be built whole: try without files." if files else "")
        ) from error


def pending_download(name: str, root: Path | None, files: Sequence[str] | None) -> str | None:
    """What getting a set would fetch, in words; None if it is built already."""
    store = data_root(root)
    if find_build(name, store, files):
        return None
    if root is not None:
        check_is_store(store, name)
    definition = _definition(name)
    wanted = official_files(definition["dir"], files)
    missing = _pending(definition, wanted, store / "_raw" / "sha256")
    return f"{name}: {_amount(missing)} into {store}. Licence: {definition['license']}."


def download_size(name: str) -> int:
    """Of the whole set, in bytes."""
    return sum(file.size for file in official_files(_definition(name)["dir"], None))


def _definition(name: str) -> dict[str, Any]:
    if name not in list_datasets():
        raise InputError(unknown_name("data set", name, list_datasets()))
    definition: dict[str, Any] = load_spec(name)
    return definition


def _adopt(
    name: str,
    folder: Path,
    wanted: list[OfficialFile],
    cache: Path,
    announce: Callable[[str], None],
) -> None:
    found = adopt_files(folder, wanted, cache)
    if not found:
        raise InputError(
            f"{folder} holds none of the official files of {name}, such as {wanted[0].name}. They "
            "are recognised by checksum, so they must be as downloaded: not unpacked or saved anew."
        )
    announce(f"{name}: recognised {found} of {len(wanted)} official files in {folder}.")


def _build(
    definition: dict[str, Any],
    wanted: list[OfficialFile],
    globs: Sequence[str] | None,
    store: Path,
    cache: Path,
    announce: Callable[[str], None],
) -> Path:
    name = definition["name"]
    missing = _pending(definition, wanted, cache)
    if missing and not any(map(_answers, definition["sources"])):
        raise _unavailable(definition, missing, store, "its host cannot be reached")
    action = f"downloading {_amount(missing)} and building" if missing else "building"
    announce(f"{name}: {action} in {store}. Licence: {definition['license']}.")
    try:
        as_name = build_name(name, globs)
        return Path(build(name, store, files=list(globs) if globs else None, as_name=as_name))
    except (DownloadError, HTTPException) as error:
        cause = " ".join(str(error).split())
        if missing := _missing(wanted, cache):
            raise _unavailable(definition, missing, store, cause) from error
        raise InputError(f"{name} could not be unpacked in {store}: {cause}.") from error


def _pending(
    definition: dict[str, Any], wanted: list[OfficialFile], cache: Path
) -> list[OfficialFile]:
    """The files to download, once it is clear that they can be unpacked."""
    if definition.get("extract", True):
        packed = [file.name for file in wanted if not (cache / f"{file.sha256}.d").exists()]
        check_can_unpack(definition["name"], packed)
    return _missing(wanted, cache)


def _missing(files: list[OfficialFile], cache: Path) -> list[OfficialFile]:
    return [file for file in files if not (cache / file.sha256).exists()]


def _amount(files: list[OfficialFile]) -> str:
    count = f"{len(files):,} file{'s' * (len(files) != 1)}"
    return f"{count} ({decimal(sum(file.size for file in files))})"


def _answers(source: dict[str, Any]) -> bool:
    """Whether a source's host replies at all. Offline, the library would retry for minutes."""
    url = (
        _HOSTS.get(source["type"])
        or source.get("base_url")
        or source.get("server")
        or next(iter(source["urls"].values()))
    )
    try:
        request = urllib.request.Request(url, method="HEAD")
        urllib.request.urlopen(request, timeout=_PATIENCE_SECONDS).close()
    except urllib.error.HTTPError as refusal:  # of this request only: the host is there
        refusal.close()
    except (OSError, HTTPException):
        return False
    return True


def _unavailable(
    definition: dict[str, Any], missing: list[OfficialFile], store: Path, cause: str
) -> InputError:
    name = definition["name"]
    names = ", ".join(Path(file.name).name for file in missing[:_MOST_LISTED])
    command = ["jaxfault", "data", "get", name, "--from", "DIR"]
    if store != data_root(None):
        command += ["--data", str(store)]
    return InputError(
        f"{name} is not in {store}, and the download failed: {cause}.\n"
        f"Missing: {_amount(missing)}: {names}{', ...' * (len(missing) > _MOST_LISTED)}\n"
        f"Licence: {definition['license']}. Try again, which resumes, or fetch them from "
        f"{definition['homepage']} on any machine and run `{shlex.join(command)}`. The files "
        "obtained are kept, so a suite that needs only some of them can run once it has those."
    )
