"""Which tables a report has, and in what order."""

from collections.abc import Iterator, Sequence

from jaxfault.report.captions import legend
from jaxfault.report.study import Study, studies
from jaxfault.report.tables import scores
from jaxfault.report.tables.costs import health, throughput, training_time
from jaxfault.report.tables.table import BLANK, Context, Section, Table, sentences
from jaxfault.report.tables.trends import trends
from jaxfault.report.tables.tuning import choices
from jaxfault.results.combining import combined
from jaxfault.results.run import Run


def outline(runs: Sequence[Run]) -> Iterator[tuple[Section, Study | Run | None]]:
    """Each section, with what it is about. Runs of one suite share their tables."""
    by_suite = [(run, list(studies(run))) for run in combined(runs)]
    if len(by_suite) > 1:
        closed = [s for _, own in by_suite for s in own if len(s.leads) == 1 and s.methods]
        if len(closed) > 1:
            yield Section("Across suites", [_overview(closed)]), None
    names = [suite.record.name for suite, _ in by_suite]
    for suite, own in by_suite:
        has_namesake = names.count(suite.record.name) > 1  # with other data or tasks
        for study in own:
            title = study.heading + f", in {suite.path}" * has_namesake
            yield Section(title, list(_tables(study))), study
        for run in suite.runs:
            where = f", in {run.path}" * (has_namesake or len(suite.runs) > 1)
            yield Section(f"Cost of {run.record.name}{where}", [throughput(run), health(run)]), run


def leading_tables(study: Study) -> Iterator[Table]:
    if study.methods and not study.is_learning:
        lead = scores.by_method if len(study.methods) > 1 else scores.one_method_by_task
        yield from (lead(study, metric) for metric in study.leads)
    yield from (trend.table(study) for trend in trends(study))


def _tables(study: Study) -> Iterator[Table]:
    several = len(study.methods) > 1
    yield from leading_tables(study)
    yield from choices(study)
    if any(study.grids.has(method, "accuracy") for method in study.methods):
        yield scores.other_scores(study)
    if several or (study.methods and study.is_learning):
        yield from (scores.by_task_and_method(study, metric) for metric in study.leads)
    if several:
        yield scores.paired(study)
    yield from scores.against_paper(study)
    yield from training_time(study)


def _overview(closed: Sequence[Study]) -> Table:
    def cell(study: Study, method: str) -> str:
        if method not in study.methods:
            return BLANK
        return f"{study.score(method, 'balanced_accuracy')} {study.marks(method)}".rstrip()

    methods = dict.fromkeys(method for study in closed for method in study.methods)
    rows = [[method, *(cell(study, method) for study in closed)] for method in methods]
    names = [f"({number}) {study.part.name}" for number, study in enumerate(closed, 1)]
    named = list(zip(names, (study.context for study in closed), strict=True))
    context = Context(
        sentences(*(f"{name}: {context.full}" for name, context in named)),
        sentences(*(f"{name}: {context.brief}" for name, context in named)),
    )
    marks = legend(text for row in rows for text in row)
    note = "Means over tasks and seeds."
    return Table("Balanced accuracy (%)", ["Method", *names], rows, note, context, marks)
