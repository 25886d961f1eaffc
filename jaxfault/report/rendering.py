"""A report of finished runs, as text in any format."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from rich.console import Console

from jaxfault.common.choices import Format
from jaxfault.common.errors import InputError, unknown_name
from jaxfault.report.formats.latex import latex
from jaxfault.report.formats.markdown import markdown
from jaxfault.report.formats.terminal import print_report
from jaxfault.report.outline import outline
from jaxfault.results.run import Run, load_run


def render_report(
    runs: Run | str | Path | Sequence[Run | str | Path], format: Format = "table"
) -> str:
    """The tables of `runs`, each a run or its folder. HTML has the figures too."""
    if format not in get_args(Format):
        raise InputError(unknown_name("format", format, get_args(Format)))
    runs = [runs] if isinstance(runs, Run | str | Path) else runs
    if not runs:
        raise InputError("There is nothing to report. Name a run folder.")
    loaded = [run if isinstance(run, Run) else load_run(run) for run in runs]
    if format == "html":
        from jaxfault.report.formats.page import page

        return page(loaded)
    if format == "table":
        text = io.StringIO()
        print_report(
            loaded, Console(file=text, width=80, force_terminal=False, force_jupyter=False)
        )
        return text.getvalue()
    sections = (section for section, _ in outline(loaded))
    return markdown(sections) if format == "markdown" else latex(sections)
