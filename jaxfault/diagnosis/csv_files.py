"""Verdicts as CSV files."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from jaxfault.common.atomic import replacing
from jaxfault.common.spreadsheet import as_text
from jaxfault.diagnosis.verdicts import Verdict

VERDICT_COLUMNS = ("path", "prediction", "confidence", "share", "windows", "channel")
WINDOW_COLUMNS = ("path", "prediction", "confidence", "seconds", "channel")


def verdict_row(verdict: Verdict) -> list[str]:
    numbers = f"{verdict.confidence:.4f}", f"{verdict.share:.4f}", str(len(verdict.windows.seconds))
    return [verdict.path, verdict.prediction, *numbers, verdict.channel]


def write_verdicts(path: Path, verdicts: Iterable[Verdict]) -> None:
    _write(path, VERDICT_COLUMNS, map(verdict_row, verdicts))


def write_windows(path: Path, verdicts: Iterable[Verdict]) -> None:
    rows = (
        [verdict.path, prediction, f"{confidence:.4f}", f"{seconds:.4f}", verdict.channel]
        for verdict in verdicts
        for seconds, prediction, confidence in zip(*vars(verdict.windows).values(), strict=True)
    )
    _write(path, WINDOW_COLUMNS, rows)


def holds_verdicts(path: Path) -> bool:
    """Whether this is a file that one of these functions wrote, and nobody has added columns to."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.readline(200).decode(errors="replace").strip()
    return tuple(header.split(",")) in (VERDICT_COLUMNS, WINDOW_COLUMNS)


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(map(as_text, row) for row in rows)
