"""A run in a few lines: its leading tables, what they rest on, its bad fits and its speed."""

from collections import Counter
from collections.abc import Iterator

from jaxfault.report.captions import seeds
from jaxfault.report.outline import leading_tables
from jaxfault.report.study import studies
from jaxfault.report.tables.table import Section, counted, sentences
from jaxfault.results.record import family
from jaxfault.results.run import Run

_MOST_CAUSES = 5


def leading_sections(run: Run) -> Iterator[tuple[Section, list[str]]]:
    """Each with its footnotes: what its marks mean, and what it rests on."""
    for study in studies(run):
        tables = list(leading_tables(study))
        marks = dict.fromkeys(mark for table in tables for mark in table.marks)
        # Where variants stand side by side, the notes say what picking among them means.
        is_sweep = len(set(map(family, study.part.methods))) < len(study.part.methods)
        warnings = dict.fromkeys(table.note for table in tables if is_sweep)
        basis = f"{counted(len(study.tasks), 'task')}, {seeds(study.part)}. {study.context.brief}"
        yield Section(study.heading, tables), [*marks, *warnings, basis]


def troubles(run: Run) -> list[str]:
    """A line for each way in which a method's fits failed, and one for those that were flagged."""
    causes = Counter((failure.method, failure.cause) for failure in run.record.failures)
    lines = [
        f"{counted(count, 'fit')} of {method} failed: {cause}"
        for (method, cause), count in causes.most_common(_MOST_CAUSES)
    ]
    if more := len(causes) - len(lines):
        lines.append(f"`jaxfault report` lists {counted(more, 'more failure')}.")
    fits = run.fits.reindex(columns=["method", "flags"]).explode("flags").dropna()
    flagged = Counter(zip(fits.method, fits["flags"], strict=True))
    words = [f"{counted(n, 'fit')} of {name} {flag}" for (name, flag), n in flagged.items()]
    if words:
        shown = [*words[:_MOST_CAUSES], *["and more"] * (len(words) > _MOST_CAUSES)]
        lines.append(f"Counted in the scores: {'; '.join(shown)}.")
    return lines


def speed(run: Run) -> str:
    """Of the last command, and the training rate of all the run's fits."""
    record, seconds = run.record, run.record.seconds.get("training")
    rate = record.train_windows / seconds if seconds else 0
    last = [
        f"{counted(each.fits_trained, 'fit')} in {each.wall_seconds:,.1f} s."
        for each in record.invocations[-1:]
    ]
    training = f"Training ran at {rate:,.0f} windows/s."
    return sentences(*last, training * bool(rate))
