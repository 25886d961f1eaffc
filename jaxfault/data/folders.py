"""The recordings in a folder, and the classes that its subfolders stand for."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from jaxfault.common.errors import InputError

_NO_RECORDING = re.compile(
    r"(\.|~\$|__macosx$|readme|licen[cs]e|(notes|info)\.txt$|thumbs\.db$).*|.*\.(png|jpe?g|gif|svg|pdf|md|rst|docx?"
    r"|pptx?|html?|py|ipynb|m|json|toml|ya?ml|xml|ini|lnk|model|tdms_index)",
    re.I,
)
_SIDES = {"train", "training", "test", "testing", "val", "valid", "validation"}
_HEALTHY = {"normal", "healthy"}


def files_in(folder: Path, seen: set[str] | None = None) -> Iterator[Path]:
    """Its files at any depth, in order, without hidden ones, documents, pictures and runs."""
    seen = set() if seen is None else seen
    if (real := os.path.realpath(folder)) in seen:  # a link that leads back
        return
    seen.add(real)
    for entry in sorted(folder.iterdir()):
        if _NO_RECORDING.fullmatch(entry.name):
            continue
        if not entry.is_dir():
            yield entry
        elif not (entry / "fits" / "identity.json").exists():
            yield from files_in(entry, seen)


def class_of(relative: Path) -> str:
    """The name of the subfolder that a file is in; empty if it is in none."""
    return unicodedata.normalize("NFC", relative.parts[0]) if len(relative.parts) > 1 else ""


def check_classes(files: Sequence[Path]) -> None:
    """Refuse subfolders that seem to be splits or conditions, with the classes below them."""
    top = {class_of(file).casefold() for file in files} - {""}
    deeper = {name.casefold() for file in files for name in file.parts[1:-1]}
    if top & _SIDES or (deeper & _HEALTHY and not top & _HEALTHY):
        raise InputError(
            f"its subfolders ({', '.join(sorted(top)[:10])}) do not seem to be classes. Name a "
            "folder that has a subfolder for each class, or list the files in a manifest."
        )
