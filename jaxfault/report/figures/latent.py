"""t-SNE of one task's source and target windows, as each method embeds them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.manifold import TSNE

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.report.figures.drawing import (
    CLASS_COLOURS,
    CLASS_MARKERS,
    COLOURS,
    Gallery,
    add_legend,
    new_figure,
)
from jaxfault.report.figures.scores import Figures
from jaxfault.report.study import Study
from jaxfault.report.tables.table import with_arrows
from jaxfault.results.record import TaskRecord
from jaxfault.results.run import Run


def latent_gallery(study: Study, chosen: str | None) -> Iterator[Gallery]:
    """For the task with that name, if the study has it; with no name, for the suite's first."""
    # Of a transfer's two directions, one is drawn unasked: t-SNE is the page's slowest figure.
    first = (study.part if study.part.protocol == "machine-transfer" else study).tasks[0]
    name = first.name if chosen is None else chosen
    for task in (task for task in study.tasks if task.name == name):
        windows = dict(_windows(study, task))
        if chosen is not None and not windows:
            raise InputError(
                f"{study.run.path} holds no embeddings of {chosen}. Run its command again with "
                "another --out to get them."
            )
        note = (
            f"t-SNE of some windows of {task.name}, as the fit with seed 0 sees them. Training "
            "windows are hollow and test windows filled. Distances between clusters mean little."
        )
        yield Gallery("Latent space", note, _figures(study, task, windows))


def _windows(study: Study, task: TaskRecord) -> Iterator[tuple[str, pd.DataFrame]]:
    origins = {method: study.run.origin(method) for method in study.illustrated}
    files = {run: dict(_files(run, study, task)) for run in {run for run, _ in origins.values()}}
    for method, (run, name) in origins.items():
        if name in files[run]:
            windows = pd.read_parquet(files[run][name])
            yield (
                method,
                windows[windows.task.isin(["", task.name])] if "task" in windows else windows,
            )


def _files(run: Run, study: Study, task: TaskRecord) -> Iterator[tuple[str, Path]]:
    """By method. A file that names no tasks is an early one, which is of the first task's fit."""
    for file in run.artifacts("embeddings"):
        with pyarrow.parquet.ParquetFile(file) as parquet:
            facts = parquet.read(["part", "method", "task"]).to_pydict()
        tasks = facts.get("task", [study.part.tasks[0].name])
        if facts["part"][0] == study.part.name and task.name in tasks:
            yield facts["method"][0], file


def _figures(study: Study, task: TaskRecord, by_method: dict[str, pd.DataFrame]) -> Figures:
    # Between machines the source only pre-trains, so every window here is the target's.
    transfers = task.source != task.target and study.part.protocol != "machine-transfer"
    for method, windows in by_method.items():
        points = np.stack(windows.point.tolist())
        if not np.isfinite(points).all() or len(np.unique(points, axis=0)) < 4:
            continue  # a diverged or collapsed fit, which the table of fits reports
        figure = _figure(windows, _flattened(points), transfers)
        figure.suptitle(with_arrows(f"{study.label(method)} on {task.name}"), fontsize=10)
        yield f"latent {method} {task.name}", figure


def _figure(windows: pd.DataFrame, plane: Floats, transfers: bool) -> Figure:
    figure, (left, right) = new_figure(7.5, 3.1, columns=2)
    trained = windows.trained_on.to_numpy(bool)
    classes, keys = windows.groupby("label").indices, []
    for number, rows in enumerate(classes.values()):
        colour = CLASS_COLOURS[number % len(CLASS_COLOURS)]
        marker = CLASS_MARKERS[number % len(CLASS_MARKERS)]
        _dots(left, plane[rows[trained[rows]]], colour, marker, hollow=True)
        keys.append(_dots(left, plane[rows[~trained[rows]]], colour, marker, hollow=False))
    add_legend(left, keys, list(classes))
    sides = ("Source", "Target") if transfers else ("Training", "Test")
    domains = windows.groupby([~trained, "condition"]).indices
    keys = [
        _dots(right, plane[rows], COLOURS[number % len(COLOURS)], "o", hollow=not tested)
        for number, ((tested, _), rows) in enumerate(domains.items())
    ]
    add_legend(right, keys, [f"{sides[int(tested)]} {name}".strip() for tested, name in domains])
    left.set(xticks=[], yticks=[], xlabel="By class")
    right.set(xticks=[], yticks=[], xlabel="By condition")
    return figure


def _dots(axes: Axes, points: Floats, colour: str, marker: str, hollow: bool) -> Line2D:
    look: dict[str, Any] = {"mfc": "none", "mew": 0.6, "ms": 4.5} if hollow else {"mew": 0, "ms": 4}
    return axes.plot(*points.T, color=colour, marker=marker, ls="", **look)[0]


def _flattened(points: Floats) -> Floats:
    perplexity = min(30, (len(points) - 1) / 3)
    model = TSNE(perplexity=perplexity, max_iter=400, init="random", random_state=0, angle=0.7)
    plane: Floats = model.fit_transform(points)
    return plane
