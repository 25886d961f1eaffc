"""The tables that every study has: by method, by task, paired, and against the paper."""

from collections.abc import Iterator

from jaxfault.report.study import METRICS, Study, Tasks, direction, interval
from jaxfault.report.tables.table import BLANK, Table, counted, percent, sentences
from jaxfault.results.statistics import SeedScore, difference

_WIDEST_ROW_OF_METHODS = 60


def one_method_by_task(study: Study, metric: str) -> Table:
    (method,) = study.methods
    varied = study.marks_vary(method)

    def row(name: str, tasks: Tasks) -> list[str]:
        found = study.estimate(method, metric, tasks)
        return [
            f"{name} {study.marks(method, tasks)}".rstrip() if varied else name,
            study.score(method, metric, tasks),
            percent(found.seed_sd if found else None),
            interval(found),
            _seed(found.worst if found else None),
            _seed(found.best if found else None),
            percent(study.published_mean(method, metric, tasks)),
            *(study.score(method, other, tasks) for other in study.companions),
        ]

    rows = [row(task.name, [task]) for task in study.tasks] + [row("Mean", study.tasks)]
    columns = ["Task", "Mean", "SD seeds", "95% interval", "Worst (seed)", "Best (seed)", "Paper"]
    columns += [METRICS[other] for other in study.companions]
    note = sentences(
        "The last row averages the tasks within each seed first.", _what_intervals_cover(study)
    )
    title = f"{METRICS[metric]} (%) of {study.label(method)}"
    return study.table(title, columns, rows, note, ends_in_mean=True).without_blank_columns()


def by_method(study: Study, metric: str) -> Table:
    rows = [
        [
            study.label(method),
            study.score(method, metric),
            interval(found),
            *(study.score(method, other) for other in study.companions),
            percent(found.seed_sd if found else None),
            percent(found.task_sd if found else None),
        ]
        for method in study.methods
        for found in [study.estimate(method, metric)]
    ]
    others = [METRICS[other] for other in study.companions]
    columns = ["Method", METRICS[metric], "95% interval", *others, "SD seeds", "SD tasks"]
    note = sentences(
        f"Means over {counted(len(study.tasks), 'task')}; the SDs are the first column's.",
        _what_intervals_cover(study),
    )
    return study.table(f"{METRICS[metric]} (%) by method", columns, rows, note)


def other_scores(study: Study) -> Table:
    shown = [*study.leads, *study.companions]
    if study.is_open:
        shown = [*shown, "accuracy", "balanced_accuracy", "macro_auroc"]
    unused = "recording_accuracy" if study.companions else "recording_balanced_accuracy"
    metrics = [metric for metric in METRICS if metric not in (*shown, unused)]
    columns = ["Method", *(METRICS[metric] for metric in metrics)]
    rows = [
        [study.label(m), *(study.score(m, metric) for metric in metrics)] for m in study.methods
    ]
    note = f"Per recording: {study.part.recording_rule}. "
    if study.is_open:
        columns.append("Rate set")
        for row, method in zip(rows, study.methods, strict=True):
            settings = study.part.methods[method].settings
            has_dial = settings.get("rejector") in ("distance", "conformal", "conformal-bands")
            row.append(percent(settings["false_unknown_rate"] if has_dial else None))
        note += "False unknown: known windows that were rejected, beside the rate set, if any."
    else:
        note += "Rejected: windows called unknown; the scores by window count their top class."
    title = "Other scores (%; AUROC from 0 to 1)"
    return study.table(title, columns, rows, note).without_blank_columns()


def by_task_and_method(study: Study, metric: str) -> Table:
    def cell(method: str, tasks: Tasks) -> str:
        mark = study.marks(method, tasks) if method in mixed else ""
        return f"{study.score(method, metric, tasks)} {mark}".rstrip()

    mixed = set(filter(study.marks_vary, study.methods))
    groups = {task.name: [task] for task in study.tasks}
    grid = [["Task", *map(study.label, study.methods)]]
    for name, tasks in [*groups.items(), ("Mean", study.tasks)]:
        grid.append([name, *(cell(method, tasks) for method in study.methods)])
    upright = sum(max(len(label), 6) + 2 for label in grid[0][1:]) <= _WIDEST_ROW_OF_METHODS
    if not upright:
        grid[0][0] = "Method"
        grid = [list(column) for column in zip(*grid, strict=True)]
    title = f"{METRICS[metric]} (%) by task"
    return study.table(title, grid[0], grid[1:], "Means over seeds.", ends_in_mean=upright)


def paired(study: Study) -> Table:
    first, *others = study.methods
    columns, rows = ["Method"], [[study.label(method)] for method in others]
    for metric in study.leads:
        whose = f"{METRICS[metric].split()[0]}: " if len(study.leads) > 1 else ""
        columns += [METRICS[metric], f"{whose}95% interval"]
        baseline = study.grids.grid(first, metric, study.tasks)
        for row, method in zip(rows, others, strict=True):
            found = difference(study.grids.grid(method, metric, study.tasks), baseline)
            row += [percent(found.mean if found else None, "+"), interval(found, "+")]
    note = "Paired by task, seed and recording, with no correction for many comparisons."
    return study.table(f"Difference in points from {study.label(first)}", columns, rows, note)


def against_paper(study: Study) -> Iterator[Table]:
    for metric, name in METRICS.items():
        rows = [row for method in study.methods if (row := _gap(study, method, metric))]
        if rows:
            columns = ["Method", "Tasks", "Mean", "Best (seed)", "Paper", "Gap"]
            note = sentences(
                "Gap: our mean less the paper's, over the tasks that both have.",
                study.part.published_note,
            )
            yield study.table(f"{name} (%) against the paper", columns, rows, note)


def _gap(study: Study, method: str, metric: str) -> list[str]:
    paper = study.published(method, metric)
    both = [
        (task, figure)
        for task in study.tasks
        if (figure := paper.get(task.name, paper.get(direction(task)))) is not None
        and study.estimate(method, metric, [task])
    ]
    if not both or not (ours := study.estimate(method, metric, [task for task, _ in both])):
        return []
    theirs = sum(figure for _, figure in both) / len(both)
    share = f"{len(both)} of {len(study.tasks)}"
    gap = percent(ours.mean - theirs, "+")
    return [study.label(method), share, percent(ours.mean), _seed(ours.best), percent(theirs), gap]


def _what_intervals_cover(study: Study) -> str:
    if all(study.part.methods[method].seeds == 1 for method in study.methods):
        return "One seed gives no SD between seeds and no interval."
    unseeded = not all(study.part.methods[method].seeded for method in study.methods)
    return sentences(
        "Unless marked, intervals cover seeds and test recordings, not the choice of bearings.",
        "A method that draws nothing at random has no SD between seeds." * unseeded,
    )


def _seed(score: SeedScore | None) -> str:
    return f"{percent(score.value)} ({score.seed})" if score else BLANK
