"""Verdicts as CSV files."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from jaxfault.common.atomic import replacing
from jaxfault.common.spreadsheet import as_text
from jaxfault.diagnosis.verdicts import Verdict

_FIRST_VERDICT_COLUMNS = ("path", "prediction", "confidence", "share", "windows", "channel")
_FIRST_WINDOW_COLUMNS = ("path", "prediction", "confidence", "seconds", "channel")
VERDICT_COLUMNS = (*_FIRST_VERDICT_COLUMNS, "reason", "novelty", "from_seconds", "to_seconds")
WINDOW_COLUMNS = (*_FIRST_WINDOW_COLUMNS, "reason", "novelty")
_OURS = (VERDICT_COLUMNS, WINDOW_COLUMNS, _FIRST_VERDICT_COLUMNS, _FIRST_WINDOW_COLUMNS)
_TEXTS = ("path", "prediction", "channel", "reason")


def verdict_row(verdict: Verdict) -> list[str]:
    numbers = f"{verdict.confidence:.4f}", f"{verdict.share:.4f}", str(len(verdict.windows.seconds))
    times = [f"{seconds:.2f}" for seconds in verdict.stretch] if verdict.stretch else ["", ""]
    doubt = verdict.reason, f"{verdict.novelty:.4f}"
    return [verdict.path, verdict.prediction, *numbers, verdict.channel, *doubt, *times]


def write_verdicts(path: Path, verdicts: Iterable[Verdict]) -> None:
    _write(path, VERDICT_COLUMNS, map(verdict_row, verdicts))


def write_windows(path: Path, verdicts: Iterable[Verdict]) -> None:
    _write(path, WINDOW_COLUMNS, (row for verdict in verdicts for row in _window_rows(verdict)))


def holds_verdicts(path: Path) -> bool:
    """Whether this is a file that some jaxfault wrote, and nobody has added columns to."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.readline(200).decode(errors="replace").strip()
    return tuple(header.split(",")) in _OURS


def _window_rows(verdict: Verdict) -> Iterator[list[str]]:
    columns = zip(*vars(verdict.windows).values(), strict=True)
    for seconds, prediction, confidence, reason, novelty in columns:
        numbers = f"{confidence:.4f}", f"{seconds:.4f}"
        yield [verdict.path, prediction, *numbers, verdict.channel, reason, f"{novelty:.4f}"]


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    # Only text is guarded from spreadsheets: a negative novelty must stay a number.
    guards = [as_text if name in _TEXTS else str for name in header]
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows([f(cell) for f, cell in zip(guards, row, strict=True)] for row in rows)
