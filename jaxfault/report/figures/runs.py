"""Figures of a run's data and of its speed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from jaxfault.report.figures.drawing import CLASS_COLOURS, Gallery, new_figure
from jaxfault.report.figures.scores import Figures
from jaxfault.report.study import Study
from jaxfault.report.tables.costs import stage_seconds
from jaxfault.report.tables.table import one_line
from jaxfault.results.run import Run

_MOST_EXAMPLES = 20


def example_gallery(study: Study) -> Gallery:
    note = f"The start of one recording of each class, up to {_MOST_EXAMPLES}, as resampled."
    return Gallery("Example signals and spectra", note, _examples(study))


def run_galleries(run: Run) -> Iterator[Gallery]:
    yield Gallery("Throughput", f"On {'; '.join(run.record.hardware)}.", _throughput(run))


def _examples(study: Study) -> Figures:
    runs = dict.fromkeys(study.run.origin(method)[0] for method in study.part.methods)
    if not (files := [file for run in runs for file in run.artifacts("examples.parquet")]):
        return
    examples = pd.read_parquet(files[0])
    tested = {machine for task in study.tasks for machine in task.machines}
    for data in study.part.data:
        own = examples[(examples.part == study.part.name) & (examples.machine == data.machine)]
        own = own.sort_values("label").head(_MOST_EXAMPLES)
        if own.empty or data.machine not in tested:
            continue
        # The traces are stacked on two axes, as many axes take seconds to lay out.
        figure, (left, right) = new_figure(
            7.5, 1 + min(0.6 * len(own), 0.35 * len(own) + 1.2), columns=2
        )
        for place, row in enumerate(own.itertuples()):
            signal = row.signal - row.signal.mean()
            spectrum = np.abs(np.fft.rfft(signal * np.hanning(len(signal))))
            milliseconds = 1000 * np.arange(len(signal)) / row.sample_rate
            kilohertz = np.fft.rfftfreq(len(signal), 1000 / row.sample_rate)
            signal, spectrum = (each / (np.abs(each).max() or 1) for each in (signal, spectrum))
            colour = CLASS_COLOURS[place % len(CLASS_COLOURS)]
            left.plot(milliseconds, 0.45 * signal - place, c=colour, ls="-", lw=0.4)
            right.plot(kilohertz, 0.9 * spectrum - place - 0.45, c=colour, ls="-", lw=0.6)
        limits = 0.45 - len(own), 0.55
        left.set_yticks(-np.arange(len(own)), [one_line(label) for label in own.label])
        left.set(xlabel="Time (ms)", ylim=limits)
        right.set(xlabel="Frequency (kHz)", ylim=limits, yticks=[])
        kind = "" if data.kind == "real" else f" ({data.kind.replace('simulated', 'SIMULATED')})"
        figure.suptitle(f"{one_line(data.machine)}{kind}, each scaled to its peak", fontsize=10)
        yield f"signals {data.machine}", figure


def _throughput(run: Run) -> Figures:
    seconds, windows = stage_seconds(run), run.record.windows
    figure, (axes,) = new_figure(7.5, 0.8 + 0.28 * len(seconds))
    bars = axes.barh(list(seconds), list(seconds.values()), height=0.6)
    rates = [
        f"{windows[stage] / spent:,.0f} windows/s" if spent and windows.get(stage) else ""
        for stage, spent in seconds.items()
    ]
    axes.bar_label(bars, rates, padding=4)
    axes.set(xlabel="Seconds", xlim=(0, 1.25 * max(seconds.values()) or 1))
    axes.invert_yaxis()
    yield "throughput", figure
