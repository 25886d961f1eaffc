"""What a run cost, and how its fits fared."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from jaxfault.report.study import Study, direction
from jaxfault.report.tables.table import BLANK, Table, counted, percent, sentences
from jaxfault.results.record import family
from jaxfault.results.run import Run

_STAGES = ("fft", "compilation", "training", "encoding", "classification")
_TRAINING = ["seconds.training", "seconds.frozen layers", "seconds.thresholds"]


def stage_seconds(run: Run) -> dict[str, float]:
    return dict.fromkeys(_STAGES, 0.0) | run.record.seconds


def throughput(run: Run) -> Table:
    record, rows = run.record, []
    for stage, seconds in stage_seconds(run).items():
        windows = record.windows.get(stage)
        rate = f"{windows / seconds:,.0f}" if windows and seconds else BLANK
        rows.append([stage, f"{seconds:,.2f}", f"{windows:,}" if windows else BLANK, rate])
    wall = sum(invocation.wall_seconds for invocation in record.invocations)
    note = sentences(
        f"Hardware: {'; '.join(record.hardware) or 'not recorded'}. Precision: {record.precision}.",
        "Where n workers ran side by side, each of their seconds counts 1/n.",
        f"Wall time: {wall:,.1f} s in {counted(len(record.invocations), 'command')}.",
    )
    return Table("Time by stage", ["Stage", "Seconds", "Windows", "Windows/s"], rows, note)


def health(run: Run) -> Table:
    """By method, with its variants together."""
    fits = run.fits.reindex(columns=["method", "flags", "notes.live_latents"])
    recalls = run.scores[run.scores.metric == "neighbor_recall"]
    recall = recalls.value.groupby(recalls.method.map(family)).mean()
    failed = Counter(family(failure.method) for failure in run.record.failures)
    flags = ["diverged", "collapsed", *(flag for row in fits["flags"] for flag in row)]
    kinds, rows = list(dict.fromkeys(flags)), []
    families = fits.method.map(family)
    for name in dict.fromkeys(family(m) for part in run.record.parts for m in part.methods):
        own = fits[families == name]
        flagged = Counter(flag for row in own["flags"] for flag in row)
        live = own["notes.live_latents"].dropna()
        counts = [len(own) + failed[name], failed[name], *(flagged[kind] for kind in kinds)]
        latents = f"{live.mean():.1f} ({live.min():.0f})" if len(live) else BLANK
        found = f"{recall[name]:.4f}" if name in recall else BLANK
        rows.append([name, *map(str, counts), latents, found])
    columns = ["Method", "Fits", "Failed", *map(str.capitalize, kinds)]
    columns += ["Live latents (least)", "Neighbour recall"]
    causes = Counter(f"{failure.method}: {failure.cause}" for failure in run.record.failures)
    note = sentences(
        "Diverged and collapsed fits stay in the statistics; a failed fit has no score.",
        "A fit that variants or seeds share counts once for each."
        * bool(run.fits.filter(like="seconds.").isna().all(axis=1).any()),
        *(f"{counted(count, 'failure')} of {cause}" for cause, count in causes.items()),
    )
    return Table("Fits", columns, rows, note).without_blank_columns()


def training_time(study: Study) -> Iterator[Table]:
    """Each way to transfer, against training from scratch."""
    if study.part.protocol != "machine-transfer" or study.run.fits.empty:
        return
    fits = study.run.fits[study.run.fits.part == study.part.name]
    costs = fits.reindex(columns=_TRAINING).dropna(how="all").fillna(0)
    fits, names = fits.loc[costs.index], {task.name for task in study.tasks}
    here = fits.tasks.map(lambda tasks: not names.isdisjoint(tasks)).astype(bool)
    means = costs[here].groupby(fits.method[here]).mean()
    passes = fits.reindex(columns=["windows.training", "windows.frozen layers"])
    passes = passes[here].groupby(fits.method[here]).sum()
    methods = {m: study.part.methods[m] for m in study.methods if m in means.index}
    scratch = {family(m): means.loc[m].sum() for m in methods if not methods[m].pretrained}
    rows = []
    for method in methods:
        seconds, frozen = means.loc[method].sum(), means.loc[method, "seconds.frozen layers"]
        base, (trained, cached) = scratch.get(family(method)), passes.loc[method]
        reuse = trained / cached if cached else None
        uncached = seconds + frozen * (reuse - 1) if reuse else None
        paper = study.published(method, "training_time").get(direction(study.tasks[0]))
        rows.append(
            [
                study.label(method),
                f"{seconds:.2f}",
                percent(seconds / base if base else None),
                f"{reuse:.3g}" if reuse else BLANK,
                f"{uncached:.2f}" if uncached else BLANK,
                percent(uncached / base if uncached and base else None),
                percent(paper),
            ]
        )
    columns = ["Method", "Seconds", "% of scratch", "Reuses", "Projected uncached seconds"]
    columns += ["Projected % of scratch", "Paper %"]
    note = sentences(
        "One worker's mean seconds a fit: training, frozen layers and thresholds, without",
        "compilation. Each output of the frozen layers is kept and reused. The uncached time is",
        "projected, not measured: the frozen layers' time is multiplied by the reuses.",
        _pretraining(costs[fits.tasks.map(len) == 0].sum(axis=1)),
    )
    if rows:
        yield study.table("Training time", columns, rows, note).without_blank_columns()


def _pretraining(seconds: pd.Series) -> str:
    if seconds.empty:
        return ""
    return (
        f"Pre-training is not included: {counted(len(seconds), 'fit')} in all directions, "
        f"of {seconds.min():.2f} to {seconds.max():.2f} s each."
    )
