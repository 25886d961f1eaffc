"""A finished run: writing its summary files, and reading them back."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from jaxfault.common.atomic import replacing, write_text
from jaxfault.common.errors import InputError
from jaxfault.common.spreadsheet import as_text, from_text
from jaxfault.results.contents import fit_files, is_cut_short
from jaxfault.results.record import FORMAT, FitRecord, RunRecord

SCORE_COLUMNS = ["method", "task", "seed", "metric", "value"]
_COUNT_COLUMNS = [
    "method",
    "seed",
    "task",
    "recording",
    "label",
    "prediction",
    "unknown",
    "windows",
]


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A run folder. run.json, scores.csv, counts.parquet and fits.parquet are enough for one."""

    path: Path
    record: RunRecord

    @cached_property
    def scores(self) -> pd.DataFrame:
        """method, task, seed, metric, value."""
        types = dict(zip(SCORE_COLUMNS, (str, str, int, str, float), strict=True))
        scores = self._table(
            "scores.csv", partial(pd.read_csv, usecols=SCORE_COLUMNS, dtype=types, na_filter=False)
        )
        if self._is_cut(scores):
            raise self._fault("has a damaged scores.csv")
        return scores.assign(task=scores.task.map(from_text))

    @cached_property
    def counts(self) -> pd.DataFrame:
        """method, seed, task, recording, label, prediction (the top class), unknown, windows."""
        return self._table("counts.parquet", pd.read_parquet)

    @cached_property
    def fits(self) -> pd.DataFrame:
        """A row a fit, as `FitRecord`, with columns such as `seconds.training` for its tables."""
        return self._table("fits.parquet", pd.read_parquet)

    @cached_property
    def choices(self) -> pd.DataFrame:
        """method, task, variant, score, tied: what each tuned method and each oracle stands for."""
        rows = [
            {"method": name, "task": task, **dict(choice)}
            for part in self.record.parts
            for name, method in part.methods.items()
            for task, choice in method.choices.items()
        ]
        return pd.DataFrame(rows, columns=["method", "task", "variant", "score", "tied"])

    @cached_property
    def losses(self) -> pd.DataFrame:
        """fit (its row in `fits`), method, seed, term, epoch (from 1), value.

        The terms are "loss", each of its named terms, and "validation".
        """
        prefix = "loss_terms."
        terms = {"losses": "loss", "validation_losses": "validation"}
        terms |= {name: name.removeprefix(prefix) for name in self.fits if name.startswith(prefix)}
        fits = self.fits.reindex(columns=["method", "seed", *terms]).rename_axis("fit")
        table = fits.reset_index().melt(["fit", "method", "seed"], var_name="term").explode("value")
        table.insert(4, "epoch", table.groupby(level=0).cumcount() + 1)
        had_epochs = table.value.notna().groupby(level=0).transform("any")
        table = table[had_epochs].astype({"value": float}).reset_index(drop=True)
        return table.assign(term=table.term.map(terms))

    @cached_property
    def methods(self) -> list[str]:
        """Their names, with each variant's settings in brackets."""
        return list(dict.fromkeys(name for part in self.record.parts for name in part.methods))

    def origin(self, method: str) -> tuple["Run", str]:
        """The run whose files hold a method, and its name in them."""
        return self, method

    def __repr__(self) -> str:
        tasks = sum(len(part.tasks) for part in self.record.parts)
        sizes = f"methods={len(self.methods)}, tasks={tasks}"
        return f"Run({str(self.path)!r}, suite={self.record.name!r}, {sizes})"

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from jaxfault.report.formats.html import notebook_view

        return notebook_view(self)

    def artifacts(self, name: str) -> list[Path]:
        """The Parquet files in predictions/ or embeddings/, or examples.parquet, if it has any."""
        place = self.path / name
        files = [place] if place.is_file() else fit_files(place)
        for file in filter(is_cut_short, files):
            raise self._fault(f"has a damaged {file.relative_to(self.path)}")
        return files

    def _table(self, name: str, read: Callable[[Path], pd.DataFrame]) -> pd.DataFrame:
        try:
            return read(self.path / name)
        except FileNotFoundError:
            raise self._fault(f"lacks {name}") from None
        except ValueError:
            raise self._fault(f"has a damaged {name}") from None

    def _is_cut(self, scores: pd.DataFrame) -> bool:
        if not (self.path / "scores.csv").read_bytes().endswith((b"\n", b"\r")):
            return True
        if self.record.score_rows is not None:
            return len(scores) < self.record.score_rows
        scored = len(scores.drop_duplicates(["method", "task", "seed"]))
        return bool(len(self.fits)) and scored < sum(map(len, self.fits.tasks))

    def _fault(self, fault: str) -> InputError:
        return InputError(f"{self.path} {fault}. Run its command again to restore it.")


def load_run(path: str | Path) -> Run:
    file = Path(path) / "run.json"
    if not file.is_file():
        raise InputError(
            f"{path} holds no finished run: it has no run.json. Name a run folder or, if this one "
            "was interrupted, give its command again."
        )
    try:
        values = json.loads(file.read_text("utf-8"))
        if values["format"] > FORMAT:
            raise InputError(f"{file} was written by a newer jaxfault. Upgrade to read it.")
        return Run(Path(path), RunRecord.model_validate(values))
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, ValidationError):
        raise InputError(
            f"{file} is damaged, or is not jaxfault's. Restore it or delete it."
        ) from None


def save_run(
    path: Path, record: RunRecord, fits: Sequence[FitRecord], chosen: Sequence[FitRecord] = ()
) -> Run:
    """`chosen` are scores that tuned methods borrow from their variants, and no further fits."""
    fits = sorted(
        fits, key=lambda fit: (fit.part, fit.method, fit.training_set, fit.seed, fit.tasks)
    )
    scores = [
        (fit.method, as_text(task), fit.seed, metric, value)
        for fit in (*fits, *chosen)
        for task, metrics in fit.scores.items()
        for metric, value in metrics.items()
    ]
    table = pd.DataFrame(sorted(scores), columns=SCORE_COLUMNS)
    text, file = table.to_csv(index=False, lineterminator="\n"), path / "scores.csv"
    if not (file.exists() and file.read_bytes() == text.encode()):
        (path / "report.html").unlink(missing_ok=True)  # a page must never outlive its scores
        write_text(file, text)
    counts = [(fit.method, fit.seed, *row) for fit in (*fits, *chosen) for row in fit.counts]
    stories = [fit.model_dump(exclude={"scores", "counts"}) for fit in fits]
    for name, frame in (
        ("counts.parquet", pd.DataFrame(counts, columns=_COUNT_COLUMNS)),
        ("fits.parquet", pd.json_normalize(stories)),
    ):
        with replacing(path / name) as draft:
            frame.to_parquet(draft, index=False, compression="zstd")
    record = record.model_copy(update={"score_rows": len(table)})
    write_text(path / "run.json", record.model_dump_json(indent=1) + "\n")
    return Run(path, record)
