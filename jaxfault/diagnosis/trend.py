"""The picture of a machine over time: each recording's novelty, in the order given."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator

from jaxfault.diagnosis.verdicts import Verdict
from jaxfault.report.figures.drawing import (
    COLOURS,
    add_legend,
    house_style,
    new_figure,
    save_figure,
)

_MOST_NAMES = 30
_LONGEST_NAME = 24


def plot_novelty(verdicts: Sequence[Verdict], path: Path) -> None:
    places = np.arange(1, len(verdicts) + 1)
    novelty = np.array([verdict.novelty for verdict in verdicts])
    said = np.array([verdict.prediction for verdict in verdicts])
    measured = np.isfinite(novelty)
    heights = np.where(measured, novelty, novelty[measured].max(initial=0) + 0.2)
    with house_style():
        figure, (axes,) = new_figure(8, 3.6)
        axes.plot(places, np.where(measured, novelty, np.nan), color="#bbbbbb", linewidth=0.8)
        handles = {"threshold": axes.axhline(0, color="#222222", linestyle="--", linewidth=1)}
        for label, colour in zip(sorted(set(said)), COLOURS * len(said), strict=False):
            for name, marker, shown in (
                (label, "o", measured),
                (f"{label}, off scale", "^", ~measured),
            ):
                if (own := shown & (said == label)).any():
                    handles[name] = axes.plot(places[own], heights[own], marker, c=colour, ms=4)[0]
        axes.set(title="Novelty by recording", ylabel="Novelty (0 is the threshold)")
        axes.set_xlabel("Recordings, in the order given")
        if len(verdicts) <= _MOST_NAMES:
            names = [Path(verdict.path).stem[-_LONGEST_NAME:] for verdict in verdicts]
            axes.set_xticks(places, names, rotation=60, ha="right", rotation_mode="anchor")
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        add_legend(axes, list(handles.values()), list(handles))
        save_figure(figure, path)
