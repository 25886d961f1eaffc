"""Figures of how fits went. Those whose files a run folder lacks are left out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow.dataset
import pyarrow.parquet
from matplotlib.ticker import MaxNLocator
from sklearn.manifold import TSNE

from jaxfault.common.arrays import Floats
from jaxfault.report.figures.drawing import (
    COLOURS,
    Gallery,
    Panel,
    add_legend,
    draw_panel,
    new_figure,
    use_log_scale,
)
from jaxfault.report.figures.scores import Figures
from jaxfault.report.study import Study
from jaxfault.results.metrics import auroc

_MOST_LOSS_CURVES = 48
_ROC_POINTS = 400
_MARKERS = "os^Dv"


def fit_galleries(study: Study) -> Iterator[Gallery]:
    if study.is_open:
        note = (
            "Hidden against known windows by novelty, for seed 0, with the area under each curve."
        )
        yield Gallery("Detecting the unknown", note, _roc_curves(study))
    note = f"A line for each fit, up to {_MOST_LOSS_CURVES} of the first seeds."
    yield Gallery("Training loss", note, _losses(study))
    if study.tasks[0] is study.part.tasks[0]:
        note = (
            f"t-SNE of training and test windows, as the fit for {study.tasks[0].name} with seed 0 "
            "sees them. Distances between clusters mean little."
        )
        yield Gallery("Latent space", note, _embeddings(study))


def _losses(study: Study) -> Figures:
    names, fits = {task.name for task in study.tasks}, study.run.fits
    for method in study.illustrated:
        own = fits[fits.method == method].sort_values("seed", kind="stable")
        curves = [
            np.asarray(losses, float)
            for tasks, losses in zip(own.tasks, own.losses, strict=True)
            if not names.isdisjoint(tasks) and len(losses)
        ][:_MOST_LOSS_CURVES]
        if not curves:
            continue
        figure, (axes,) = new_figure(3.6, 2.7)
        for curve in curves:
            style = "-" if len(curve) > 1 else "o"
            axes.plot(np.arange(len(curve)) + 1, curve, style, c=COLOURS[0], alpha=0.45, lw=0.9)
        values = np.concatenate(curves)
        values = values[np.isfinite(values)]
        if len(values) and 0 < 10 * values.min() < values.max():
            use_log_scale(axes, "y")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.set(title=study.label(method), xlabel="Epoch", ylabel="Loss")
        yield f"loss {method}", figure


def _roc_curves(study: Study) -> Figures:
    files = list(map(str, study.run.artifacts("predictions")))
    if not files:
        return
    field = pyarrow.dataset.field
    wanted = (field("seed") == 0) & field("method").isin(study.illustrated or [""])
    columns = ["method", "task", "label", "novelty"]
    predictions = pyarrow.dataset.dataset(files).to_table(columns, wanted).to_pandas()
    for method in study.illustrated:
        lines = {}
        for task in study.tasks:
            own = predictions[(predictions.method == method) & (predictions.task == task.name)]
            hidden, novelty = (own.label == task.hidden).to_numpy(bool), own.novelty.to_numpy()
            if hidden.any() and not hidden.all():
                name = f"{task.hidden} ({auroc(hidden, novelty):.3f})"
                lines[name] = roc_curve(novelty[~hidden], novelty[hidden])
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


def _embeddings(study: Study) -> Figures:
    files = {}
    for file in study.run.artifacts("embeddings"):
        (owner,) = pyarrow.parquet.read_table(file, columns=["part", "method"])[:1].to_pylist()
        files[owner["part"], owner["method"]] = file
    for method in study.illustrated:
        if (study.part.name, method) not in files:
            continue
        windows = pd.read_parquet(files[study.part.name, method])
        points = np.stack(windows.point.tolist())
        if not np.isfinite(points).all() or len(np.unique(points, axis=0)) < 4:
            continue  # a diverged or collapsed fit, which the table of fits reports
        plane = _flattened(points)
        figure, both = new_figure(7.5, 2.9, columns=2)
        figure.suptitle(study.label(method), fontsize=10)
        for axes, fact, word in zip(
            both, ("label", "condition"), ("class", "condition"), strict=True
        ):
            groups = windows.groupby(fact).indices
            handles = [
                axes.plot(*plane[rows].T, _MARKERS[n // len(COLOURS) % len(_MARKERS)], ms=3)[0]
                for n, rows in enumerate(groups.values())
            ]
            add_legend(axes, handles, [str(name) or "none" for name in groups])
            axes.set(xticks=[], yticks=[], xlabel=f"By {word}")
        yield f"latent {method}", figure


def _flattened(points: Floats) -> Floats:
    perplexity = min(30, (len(points) - 1) / 3)
    model = TSNE(perplexity=perplexity, max_iter=400, init="random", random_state=0, angle=0.7)
    plane: Floats = model.fit_transform(points)
    return plane
