"""Figures drawn from scores and counts, which every run has."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jaxfault.common.arrays import Floats
from jaxfault.report.figures.drawing import (
    COLOURS,
    Gallery,
    Panel,
    add_legend,
    draw_panel,
    new_figure,
    short_lines,
)
from jaxfault.report.study import METRICS, Study
from jaxfault.report.tables.table import one_line, with_arrows
from jaxfault.report.tables.trends import small_sweeps, trends

Figures = Iterator[tuple[str, Figure]]

_MOST_NUMBERED_CELLS = 16
_MOST_CELLS_WITH_ZEROS = 6


def score_galleries(study: Study) -> Iterator[Gallery]:
    yield Gallery(
        "Trends",
        "Means over tasks and seeds. The steps are drawn evenly, not to scale. "
        "These are test scores, so a setting that is picked from them is optimistic.",
        _trends(study),
    )
    yield Gallery(
        "Every seed",
        "A dot for each seed. A diamond is the published figure for the same tasks.",
        _seed_dots(study),
    )
    if study.part.protocol == "condition-transfer":
        yield Gallery("Source × target", "Accuracy (%), mean over seeds.", _heat_maps(study))
    yield Gallery(
        "Confusion",
        "Percent of each true class's windows, over all tasks and seeds."
        + " The hidden class of each task is the unknown row." * study.is_open,
        _confusions(study),
    )


def _trends(study: Study) -> Figures:
    for trend in *trends(study), *small_sweeps(study):
        places = np.arange(len(trend.steps))
        lines = {
            name: (places, [100 * e.mean if (e := line.get(s)) else np.nan for s in trend.steps])
            for name, line in trend.lines.items()
        }
        figure, (axes,) = new_figure(7.5, 3.2)
        y_label = f"{METRICS[trend.metric]} (%)"
        draw_panel(axes, Panel(trend.title, trend.axis, y_label, lines, marker="o"))
        axes.set_ylim(_within_percent(*axes.get_ylim()))
        every = 1 + len(places) // 16
        axes.set_xticks(places[::every], trend.steps[::every])
        yield f"{trend.metric} against {trend.axis}", figure


def _seed_dots(study: Study) -> Figures:
    for metric in study.leads if study.methods else []:
        if len(study.methods) > 1:
            rows = [(study.label(method), method, study.tasks) for method in study.methods]
            title = f"Mean over {len(study.tasks)} tasks"
        else:
            (method,) = study.methods
            rows = [(task.name, method, [task]) for task in study.tasks]
            rows.append(("Mean", method, study.tasks))
            title = study.label(method)
        figure, (axes,) = new_figure(7.5, 1.1 + 0.24 * len(rows))
        dots, diamonds = [], []
        for place, (_, method, tasks) in enumerate(rows):
            sample = study.grids.grid(method, metric, tasks)
            scores = 100 * sample.values.mean(axis=1)[: None if sample.seeded else 1]
            offsets = np.linspace(-0.3, 0.3, len(scores) + 2)[1:-1]  # equal scores stay apart
            dots += list(zip(scores, place + offsets, strict=True))
            if (paper := study.published_mean(method, metric, tasks)) is not None:
                diamonds.append((100 * paper, place))
        handles = axes.plot(*zip(*dots, strict=True), "o", ms=4, alpha=0.65, mew=0)
        if diamonds:
            handles += axes.plot(*zip(*diamonds, strict=True), "D", color=COLOURS[1], mfc="none")
        add_legend(axes, handles, ["A seed", "Paper"][: len(handles)])
        axes.set_yticks(range(len(rows)), [with_arrows(name) for name, _, _ in rows])
        axes.set(title=title, xlabel=f"{METRICS[metric]} (%)", ylim=(len(rows) - 0.4, -0.6))
        axes.set_xlim(_within_percent(*axes.get_xlim()))
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.grid(alpha=0.25)
        yield f"seeds {metric}", figure


def _within_percent(low: float, high: float) -> tuple[float, float]:
    """An axis's limits, with no more than a dot's room beyond 0 and 100."""
    room = 0.04 * (min(high, 100) - max(low, 0))
    return max(low, -room), min(high, 100 + room)


def _heat_maps(study: Study) -> Figures:
    names = list(dict.fromkeys(n for task in study.tasks for n in (task.source, task.target)))
    grids = {}
    for method in study.illustrated:
        grids[method] = np.full((len(names), len(names)), np.nan)
        for task in study.tasks:
            if (mean := study.mean(method, "accuracy", [task])) is not None:
                grids[method][names.index(task.source), names.index(task.target)] = 100 * mean
    lowest = min([90.0, *(np.nanmin(grid) for grid in grids.values())])  # one scale for all
    for method, grid in grids.items():
        figure = _matrix(grid, names, 10 * (lowest // 10), study.label(method), "Source", "Target")
        yield f"transfer {method}", figure


def confusion(study: Study, method: str) -> pd.DataFrame:
    """Windows by true class and verdict. It is square, and for an open set ends in "unknown"."""
    counts = study.grids.counts
    counts = counts[(counts.method == method) & counts.task.isin([t.name for t in study.tasks])]
    classes = sorted({*counts.label.unique(), *counts.prediction.unique()})
    names = classes + ["unknown"] * study.is_open
    index = pd.Index(classes)
    truth = np.where(counts.hidden, len(classes), index.get_indexer(counts.label))
    verdict = np.where(counts.unknown, len(classes), index.get_indexer(counts.prediction))
    windows = np.zeros((len(names), len(names)), int)
    np.add.at(windows, (truth, verdict), counts.windows.to_numpy())
    return pd.DataFrame(windows, names, names)


def _confusions(study: Study) -> Figures:
    for method in study.illustrated:
        windows = confusion(study, method)
        shares = 100 * windows.div(windows.sum(axis=1), axis=0).to_numpy()
        figure = _matrix(shares, list(windows), 0, study.label(method), "True class", "Verdict")
        yield f"confusion {method}", figure


def _matrix(
    percents: Floats, names: Sequence[str], lowest: float, title: str, rows: str, columns: str
) -> Figure:
    names = [one_line(name) for name in names]
    longest = max(map(len, names))
    side = min(1.9 + 0.3 * len(names) + 0.04 * longest, 9)
    figure, (axes,) = new_figure(side + 0.3, side)
    places = np.arange(len(names))
    cells = axes.pcolormesh(places, places, percents, cmap="Blues", vmin=lowest, vmax=100)
    cells.set(edgecolor="white", linewidth=1)
    if len(names) > _MOST_NUMBERED_CELLS:
        figure.colorbar(cells)
    else:
        # Among many classes, the few that are confused stand out if the zeros are left blank.
        is_large = len(names) > _MOST_CELLS_WITH_ZEROS
        for row, column in np.argwhere(percents > 0 if is_large else np.isfinite(percents)):
            value = percents[row, column]
            colour = "white" if value > lowest + 0.6 * (100 - lowest) else "black"
            look = {"color": colour, "size": 7.5 if is_large else 9}
            axes.text(column, row, f"{value:.1f}", look, ha="center", va="center", in_layout=False)
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if longest > 5 else {}
    axes.set_xticks(places, names, **slant)
    axes.set_yticks(places, names)
    axes.set(title=short_lines(title), xlabel=columns, ylabel=rows, frame_on=False)
    axes.tick_params(length=0)
    axes.invert_yaxis()
    return figure
