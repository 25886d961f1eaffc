"""Figures of how fits went. Those whose files a run folder lacks are left out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow.dataset
from matplotlib.ticker import MaxNLocator

from jaxfault.common.arrays import Floats
from jaxfault.report.figures.drawing import (
    Gallery,
    Panel,
    add_legend,
    draw_panel,
    new_figure,
    short_lines,
    use_log_scale,
)
from jaxfault.report.figures.scores import Figures
from jaxfault.report.study import Study

_MOST_LOSS_CURVES = 48
_ROC_POINTS = 400


def fit_galleries(study: Study) -> Iterator[Gallery]:
    if study.is_open:
        note = (
            "Hidden against known windows by novelty, for seed 0, with the area under each curve."
        )
        yield Gallery("Detecting the unknown", note, _roc_curves(study))
    note = f"A line for each fit, up to {_MOST_LOSS_CURVES} of the first seeds."
    yield Gallery("Training loss", note, _losses(study))


def _losses(study: Study) -> Figures:
    names, fits, losses = {task.name for task in study.tasks}, study.run.fits, study.run.losses
    for method in study.illustrated:
        own = fits[fits.method == method].sort_values("seed", kind="stable")
        shown = own.index[[not names.isdisjoint(tasks) for tasks in own.tasks]]
        curves = losses[losses.fit.isin(shown[:_MOST_LOSS_CURVES])]
        if curves.empty:
            continue
        terms = dict(list(curves.groupby("term", sort=False)))
        figure, (axes,) = new_figure(3.6 + 1.1 * (len(terms) > 1), 2.7)
        alpha = 0.45 if len(shown) > 3 else 0.9
        marker = "o" * bool(curves.epoch.max() == 1)
        # The whole loss lies beneath its terms, and is broader, as one of them often equals it.
        widths = [1.6 if term == "loss" and len(terms) > 1 else 0.9 for term in terms]
        lines = [
            axes.plot(*_one_line(rows), marker=marker, alpha=alpha, lw=width)[0]
            for rows, width in zip(terms.values(), widths, strict=True)
        ]
        if len(terms) > 1:
            add_legend(axes, lines, list(terms))
        values = curves.value[np.isfinite(curves.value) & (curves.value != 0)]
        if len(values) and 0 < 10 * values.min() < values.max():
            use_log_scale(axes, "y")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.set(title=short_lines(study.label(method)), xlabel="Epoch", ylabel="Loss")
        yield f"loss {method}", figure


def _one_line(curves: pd.DataFrame) -> tuple[Floats, Floats]:
    """Several fits' curves, with gaps between them. A term of 0 is not yet in play."""
    points = curves[["epoch", "value"]].to_numpy(float)
    x, y = np.insert(points, np.flatnonzero(curves.epoch == 1), np.nan, axis=0).T
    return x, np.where(y == 0, np.nan, y)


def _roc_curves(study: Study) -> Figures:
    from jaxfault.results.metrics import auroc  # it brings JAX, which no other figure needs

    field = pyarrow.dataset.field
    origins = {method: study.run.origin(method) for method in study.illustrated}
    predictions = {}
    for run in {run for run, _ in origins.values()}:
        if files := list(map(str, run.artifacts("predictions"))):
            wanted = (field("seed") == 0) & field("method").isin([n for _, n in origins.values()])
            columns = ["method", "task", "label", "novelty"]
            predictions[run] = pyarrow.dataset.dataset(files).to_table(columns, wanted).to_pandas()
    for method, (run, name) in origins.items():
        lines = {}
        for task in study.tasks if run in predictions else []:
            rows = predictions[run]
            own = rows[(rows.method == name) & (rows.task == task.name)]
            hidden, novelty = (own.label == task.hidden).to_numpy(bool), own.novelty.to_numpy()
            if hidden.any() and not hidden.all():
                words = f"{task.hidden} ({auroc(hidden, novelty):.3f})"
                lines[words] = roc_curve(novelty[~hidden], novelty[hidden])
        if lines:
            figure, (axes,) = new_figure(4.8, 3)
            labels = "Known windows rejected (%)", "Hidden windows rejected (%)"
            draw_panel(axes, Panel(study.label(method), *labels, lines))
            yield f"roc {method}", figure


def roc_curve(known: Floats, hidden: Floats) -> tuple[Floats, Floats]:
    """The percent of each at or above falling thresholds."""
    levels = np.linspace(0, 1, _ROC_POINTS)
    picked = [np.quantile(scores, levels, method="lower") for scores in (known, hidden)]
    thresholds = np.unique(picked)[::-1]
    x, y = (
        np.r_[0, 100 * (1 - np.searchsorted(np.sort(scores), thresholds) / len(scores))]
        for scores in (known, hidden)
    )
    return x, y
