"""Whether this machine can unpack a set. The library finds out only after the whole download."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from bearing_datasets.sources import VOLUME, archive_role

from jaxfault.common.errors import InputError

# Archives inside a set's official zip, which its list of files does not show.
_NESTED = {"ims": ".7z"}
_BSDTAR = "bsdtar (`apt install libarchive-tools`, or `conda install libarchive`)"


def check_can_unpack(name: str, files: Sequence[str]) -> None:
    """`files` are the names of those official files that have not been unpacked yet."""
    suffixes = {Path(file).suffix.lower() for file in files if archive_role(file) == "first"}
    if files and name in _NESTED:
        suffixes.add(_NESTED[name])
    # The library hands bsdtar the first volume alone, and bsdtar does not look for the others.
    if any(archive_role(file) == "first" for file in filter(VOLUME.search, files)):
        _need(name, "a .rar archive in several volumes", ["unrar"], "unrar")
    if ".7z" in suffixes:
        _need(name, ".7z archives", ["bsdtar"], _BSDTAR)
    if ".rar" in suffixes:
        _need(name, ".rar archives", ["bsdtar", "unrar"], _BSDTAR)


def _need(name: str, form: str, tools: list[str], advised: str) -> None:
    if not any(map(shutil.which, tools)):
        raise InputError(
            f"{name} comes as {form}, for which you need {' or '.join(tools)}. "
            f"Install {advised} and try again."
        )
