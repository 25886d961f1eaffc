"""The folder that holds public sets, and what is already built in it."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

import bearing_datasets
from platformdirs import user_data_path

from jaxfault.common.errors import InputError


def data_root(root: str | Path | None) -> Path:
    """`root`, else the folder that bearing-datasets is set to use, else one for this user."""
    if root is not None:
        return Path(root).expanduser().resolve()
    configured: Path | None = bearing_datasets.get_root()[0]
    return configured or user_data_path("jaxfault", appauthor=False) / "datasets"


def build_name(name: str, files: Sequence[str] | None) -> str:
    """A part of a set has a folder of its own, so that it is never taken for the whole."""
    if not files:
        return name
    return f"{name}-{hashlib.sha256(json.dumps(sorted(files)).encode()).hexdigest()[:8]}"


def find_build(name: str, root: Path, files: Sequence[str] | None) -> Path | None:
    """The whole set if it is built, else the part made of `files`, else None."""
    folders = (root / name, root / build_name(name, files))
    return next((folder for folder in folders if _is_build(folder)), None)


def check_is_store(root: Path, name: str) -> None:
    """Refuse a folder that was probably mistyped, before gigabytes are downloaded into it."""
    if not root.is_dir():
        raise InputError(
            f"The data folder {root} does not exist. Check its spelling, or create it to have "
            f"{name} downloaded there."
        )
    entries = [entry for entry in root.iterdir() if not entry.name.startswith(".")]
    if not entries or any(entry.name == "_raw" or _is_build(entry) for entry in entries):
        return
    meant = next((near for near in [root.parent, *entries] if _is_build(near / name)), None)
    raise InputError(
        f"{root} is not a folder of data sets, and {name} is not in it. "
        + (
            f"Did you mean {meant}?"
            if meant
            else "Give an empty folder to download into. If this one holds the files that you "
            f"downloaded yourself, take them in with `jaxfault data get {name} --from DIR`."
        )
    )


def _is_build(folder: Path) -> bool:
    # Unlike Path.exists, this says no for a folder that may not be read, such as lost+found.
    return all(os.access(folder / file, os.F_OK) for file in ("manifest.json", "metadata.parquet"))
