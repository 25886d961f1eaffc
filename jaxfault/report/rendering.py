"""A report of finished runs, as text in any format."""

import io
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import get_args

from rich.console import Console

from jaxfault.common.choices import Format
from jaxfault.common.errors import InputError, unknown_name
from jaxfault.report.formats.bibtex import bibtex
from jaxfault.report.formats.latex import latex
from jaxfault.report.formats.latex_table import IEEE_WIDTH_MM, label_for, latex_table
from jaxfault.report.formats.markdown import markdown, markdown_table
from jaxfault.report.formats.terminal import print_report, print_table
from jaxfault.report.outline import outline
from jaxfault.report.study import METRICS, studies
from jaxfault.report.tables.comparison import comparison
from jaxfault.report.tables.table import Table
from jaxfault.results.combining import combined, mismatch
from jaxfault.results.contents import drawn_figures
from jaxfault.results.run import Run, load_run

_WIDTHS_MM = 60, 600


def render_report(
    runs: Run | str | Path | Sequence[Run | str | Path],
    format: Format = "table",
    *,
    table: str | None = None,
    methods: str | Sequence[str] | None = None,
    width: float | None = None,
    task: str | None = None,
    figures: str | Path | None = None,
    console: Console | None = None,
) -> str:
    """The tables of `runs`, each a run or its folder. Runs of one suite are merged.

    Args:
        format: "html" has the figures too, and "bibtex" is what to cite.
        table: A metric, such as "accuracy": only a paper's table of it, for each suite.
        methods: Only these, in this order. Differences are from the first.
        width: Of the paper's text in millimetres, for that table in LaTeX.
        task: The one whose source and target the t-SNE figures show, in HTML.
        figures: A folder in which to save the HTML's figures as PDFs.
        console: The Rich console whose width and colours the format "table" takes.
    """
    _check_options(format, table, width, task, figures)
    runs = [runs] if isinstance(runs, Run | str | Path) else runs
    if not runs:
        raise InputError("There is nothing to report. Name a run folder.")
    loaded = [run if isinstance(run, Run) else load_run(run) for run in runs]
    suites = combined(loaded, [methods] if isinstance(methods, str) else methods)
    tables = {} if table is None else _paper_tables(suites, table)
    if format == "bibtex":
        return bibtex(suites)
    if format == "html":
        return _page(suites, None if figures is None else Path(figures), task)
    if format == "table":
        plain = Console(file=io.StringIO(), width=80, force_terminal=False, force_jupyter=False)
        with (console := console or plain).capture() as printed:
            for each in tables.values():
                print_table(each, console)
            if not tables:
                print_report(suites, console)
        return printed.get()
    if not tables:
        sections = (section for section, _ in outline(suites))
        return markdown(sections) if format == "markdown" else latex(sections)
    if format == "markdown":
        return "\n".join(map(markdown_table, tables.values()))
    return "\n".join(latex_table(t, label, width or IEEE_WIDTH_MM) for label, t in tables.items())


def _check_options(
    format: str, table: str | None, width: float | None, task: object, figures: object
) -> None:
    if format not in get_args(Format):
        raise InputError(unknown_name("format", format, get_args(Format)))
    if table is not None and format in ("html", "bibtex"):
        raise InputError("--table needs --format latex, markdown or table.")
    if (task, figures) != (None, None) and format != "html":
        raise InputError("--task and --figures need --format html.")
    if width is not None and (format != "latex" or table is None):
        raise InputError("--width needs --format latex and --table.")
    if width is not None and not _WIDTHS_MM[0] <= width <= _WIDTHS_MM[1]:
        raise InputError("--width is in millimetres, from {} to {}.".format(*_WIDTHS_MM))


def _paper_tables(suites: Sequence[Run], metric: str) -> dict[str, Table]:
    """By their LaTeX labels."""
    for one, other in combinations(suites, 2):
        if (what := mismatch(one, other)) != "suites":
            raise InputError(
                f"{one.path} and {other.path} cannot share a table, as their {what} differ. "
                "Report each by itself."
            )
    held = {name for run in suites for name in set(run.scores.metric) if name in METRICS}
    if metric not in held:
        raise InputError(unknown_name("metric", metric, held))
    tables: dict[str, Table] = {}
    for study in (study for run in suites for study in studies(run)):
        if any(study.estimate(method, metric) for method in study.part.methods):
            label = label_for(study.name, metric)
            tables[label + f"-t{len(tables) + 1}" * (label in tables)] = comparison(study, metric)
    return tables


def _page(suites: Sequence[Run], figures: Path | None, task: str | None) -> str:
    from jaxfault.report.formats.page import page

    names = {each.name for run in suites for study in studies(run) for each in study.tasks}
    if task is not None and task not in names:
        raise InputError(unknown_name("task", task, names))
    if figures and (others := sorted({*figures.glob("*.pdf")} - {*drawn_figures(figures)})):
        raise InputError(
            f"{figures} holds PDFs that jaxfault did not draw, such as {others[0].name}. "
            "Name a folder for its figures alone."
        )
    return page(suites, figures, task)
