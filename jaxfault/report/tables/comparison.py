"""A paper's table: methods against tasks, with mean ± SD and the published figures."""

from collections.abc import Sequence

from jaxfault.report.captions import SEEDS_ONLY
from jaxfault.report.study import METRICS, Study, Tasks
from jaxfault.report.tables.table import BLANK, Best, Quoted, Table, sentences
from jaxfault.results.record import ORACLE
from jaxfault.results.statistics import Estimate, difference

_LOWER_IS_BETTER = ("false_unknown_rate", "rejected")
_MOST_TASKS_WITH_TWO_DECIMALS = 6


def comparison(study: Study, metric: str) -> Table:
    methods = study.methods or list(study.part.methods)
    decimals = 2 if len(study.tasks) <= _MOST_TASKS_WITH_TWO_DECIMALS else 1
    groups: list[tuple[str, Tasks]] = [(task.name, [task]) for task in study.tasks]
    groups += [("Mean", study.tasks)] * (len(groups) > 1)
    columns = [_column(study, metric, methods, tasks, decimals) for _, tasks in groups]
    headings = ["Method", *(name for name, _ in groups)]
    if is_paired := len(methods) > 1:
        headings.append("Δ")
        columns.append(
            [BLANK, *(_paired(study, metric, m, methods[0], decimals) for m in methods[1:])]
        )
    rows, is_quoted = [], False
    for method, *cells in zip(methods, *columns, strict=True):
        rows.append([study.label(method), *cells])
        figures = [study.published_mean(method, metric, tasks) for _, tasks in groups]
        if any(figure is not None for figure in figures):
            quoted = [BLANK if f is None else f"{100 * f:.{decimals}f}" for f in figures]
            rows.append([*map(Quoted, ["published", *quoted]), *[""] * is_paired])
            is_quoted = True
    note = sentences(
        "Mean ± SD over seeds; there is no SD where there is one seed or nothing random.",
        "Bold: the best of our means in each column." * is_paired,
        f"Δ: the mean less that of {methods[0]}, paired by task, seed and recording, ± half its "
        "95% interval, with no correction for many comparisons." * is_paired,
        f"Published: {study.part.published_note or 'as the suite gives them.'}" * is_quoted,
    )
    return study.table(f"{METRICS[metric]} (%). {study.heading}", headings, rows, note)


def _column(
    study: Study, metric: str, methods: Sequence[str], tasks: Tasks, decimals: int
) -> list[str]:
    """Means that look the same are equally the best."""
    found = [study.estimate(method, metric, tasks) for method in methods]
    shown = [round(100 * each.mean, decimals) if each else None for each in found]
    # An oracle picks by test labels, so it is no rival.
    shown = [
        None if name.endswith(f"[{ORACLE}]") else mean
        for name, mean in zip(methods, shown, strict=True)
    ]
    rivals = [mean for mean in shown if mean is not None]
    best = (min if metric in _LOWER_IS_BETTER else max)(rivals) if len(rivals) > 1 else None
    cells = [_with_spread(each, decimals) if each else BLANK for each in found]
    return [
        Best(cell) if mean is not None and mean == best else cell
        for cell, mean in zip(cells, shown, strict=True)
    ]


def _with_spread(found: Estimate, decimals: int) -> str:
    spread = "" if found.seed_sd is None else f"±{100 * found.seed_sd:.{decimals}f}"
    return f"{100 * found.mean:.{decimals}f}{spread}"


def _paired(study: Study, metric: str, method: str, baseline: str, decimals: int) -> str:
    found = difference(*(study.grids.grid(m, metric, study.tasks) for m in (method, baseline)))
    if not found:
        return BLANK
    mean = f"{100 * found.mean:+z.{decimals}f}".replace("-", "−")
    if not found.interval:
        return mean
    reach = max(abs(end - found.mean) for end in found.interval)  # one end may have been cut off
    return f"{mean}±{100 * reach:.{decimals}f}" + f" {SEEDS_ONLY}" * (not found.covers_recordings)
