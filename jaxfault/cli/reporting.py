"""report."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import jaxfault
from jaxfault.cli.options import listed
from jaxfault.common.choices import Format


def report(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN", help="Run folders. Those of one suite merge.")
    ],
    format: Annotated[
        Format, typer.Option(help="html has the figures too; bibtex is what to cite.")
    ] = "table",
    table: Annotated[
        str | None,
        typer.Option(metavar="METRIC", help="Only a paper's table of it, such as accuracy."),
    ] = None,
    methods: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Only these, in this order. Differences are from A."),
    ] = None,
    width: Annotated[
        float | None,
        typer.Option(metavar="MM", help="Of your paper's text, for a LaTeX table. [default: 181]"),
    ] = None,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="With html: the task that t-SNE shows.")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With html: save the figures as PDFs.")
    ] = None,
) -> None:
    """Print the tables of one run or several."""
    from rich.console import Console

    text = jaxfault.render_report(
        runs,
        format,
        table=table,
        methods=listed(methods),
        width=width,
        task=task,
        figures=figures,
        console=Console(),
    )
    if format == "table":
        print(text, end="")
    else:
        sys.stdout.buffer.write(text.encode())
