"""Which files in a run folder are the run's own, and which of those have been cut short."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from jaxfault.common.atomic import naming
from jaxfault.results.record import FitRecord

SUMMARIES = (
    "run.json",
    "scores.csv",
    "counts.parquet",
    "fits.parquet",
    "examples.parquet",
    "report.html",
)
SUBFOLDERS = ("fits", "predictions", "embeddings", "figures", "slurm")

_OF_A_FIT = r"[0-9a-f]{20}\.(json|safetensors|parquet)"
_OF_SLURM = (
    r"\d[\d_]*_(log\.(out|err)|result\.pkl|submitted\.pkl|submission\.sh)|\.submission_file_.*"
)
_DRAFT = rf"\.\d+\.({_OF_A_FIT}|identity\.json|[a-z0-9_-]+\.pdf|{'|'.join(SUMMARIES)})"
_DRAWN = ".drawn"
"""Lists the figures that the run drew, since their names do not tell them from a user's."""
_ENDINGS = {".parquet": b"PAR1", ".pdf": b"%%EOF", ".html": b"</html>"}


def fit_files(folder: Path) -> list[Path]:
    """Those in fits/, predictions/ or embeddings/ that are named after a fit."""
    return _matching(folder, _OF_A_FIT)


def drafts(run: Path) -> list[Path]:
    return [file for name in ("", *SUBFOLDERS) for file in _matching(run / name, _DRAFT)]


def note_drawn(figure: Path) -> None:
    figure.parent.mkdir(parents=True, exist_ok=True)
    with naming(listing := figure.with_name(_DRAWN)), listing.open("a", encoding="utf-8") as file:
        file.write(f"{figure.name}\n")


def reused_files(run: Path) -> Iterator[Path]:
    """What a run that goes on does not write anew. A fit's record comes before its other files."""
    for name in ("fits", "predictions", "embeddings"):
        yield from fit_files(run / name)
    yield from _matching(run, r"report\.html")
    yield from drawn_figures(run / "figures")


def drawn_figures(folder: Path) -> list[Path]:
    listing = folder / _DRAWN
    drawn = listing.read_text("utf-8", "replace").split() if listing.exists() else []
    return [file for file in _matching(folder, r".*\.pdf") if file.name in drawn]


def own_files(run: Path) -> Iterator[Path]:
    """All that the run may have written, but for its identity."""
    yield from reused_files(run)
    yield from (run / name for name in (*SUMMARIES, f"figures/{_DRAWN}"))
    yield from _matching(run / "slurm", _OF_SLURM)


def is_cut_short(file: Path) -> bool:
    if file.suffix in _ENDINGS:
        with file.open("rb") as stream:
            stream.seek(max(stream.seek(0, os.SEEK_END) - 16, 0))
            return not stream.read().rstrip().endswith(_ENDINGS[file.suffix])
    with suppress(ValidationError, SafetensorError):
        if file.suffix == ".json":
            FitRecord.model_validate_json(file.read_bytes())
        else:
            safe_open(file, "numpy")
        return False
    return True


def _matching(folder: Path, pattern: str) -> list[Path]:
    return sorted(file for file in folder.glob("*") if re.fullmatch(pattern, file.name))
