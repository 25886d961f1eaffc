"""predict."""

from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

import jaxfault
from jaxfault.cli import options
from jaxfault.cli.options import positive
from jaxfault.cli.output import check_free, say, show_table
from jaxfault.common.errors import InputError

Order = Annotated[
    float | None,
    typer.Option(
        metavar="ORDER", callback=positive, help="For envelope: times shaft speed, not Hz."
    ),
]


def predict(
    model: options.Model,
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT", help="Files, folders or manifests.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Also write a row a recording.")
    ] = None,
    windows: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write a row a window.")
    ] = None,
    evidence: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Draw the lines behind each verdict."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE.png", help="Draw novelty against the recordings' order."),
    ] = None,
    sample_rate: options.SampleRate = None,
    channel: options.Channel = None,
    rpm: Annotated[
        float | None, typer.Option("--rpm", metavar="RPM", callback=positive, help="For envelope.")
    ] = None,
    bpfi: Order = None,
    bpfo: Order = None,
    bsf: Order = None,
    ftf: Order = None,
    method_file: options.MethodFile = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Give each recording a verdict. Exits 2 if any could not be read."""
    from jaxfault.diagnosis import csv_files

    if out and windows and out.resolve() == windows.resolve():
        raise InputError("--out and --windows name the same file. Give each its own.")
    for path in filter(None, (out, windows)):
        check_free(path, overwrite or csv_files.holds_verdicts(path))
    if plot:
        from jaxfault.diagnosis.trend import plot_novelty
        from jaxfault.report.figures.drawing import check_picture_name

        check_picture_name(plot)
        check_free(plot, overwrite)
    errors: list[InputError] = []
    numbers, pictures = count(1), []

    def draw(verdict: Any, recording: Any) -> None:
        from jaxfault.diagnosis.evidence import draw_evidence

        assert evidence
        picture = evidence / f"{next(numbers)}-{Path(verdict.path).stem}.png"
        try:
            check_free(picture, overwrite)
            draw_evidence(verdict, recording, picture)
            pictures.append(picture)
        except InputError as error:
            errors.append(error)

    verdicts = jaxfault.predict(
        open_model(model, method_file),
        inputs,
        sample_rate=sample_rate,
        channel=channel,
        rpm=rpm,
        orders=jaxfault.FaultOrders(bpfi, bpfo, bsf, ftf),
        on_error=errors.append,
        on_verdict=draw if evidence else None,
    )
    if verdicts:
        _show(map(csv_files.verdict_row, verdicts), csv_files.VERDICT_COLUMNS)
        if out:
            csv_files.write_verdicts(out, verdicts)
        if windows:
            csv_files.write_windows(windows, verdicts)
        if plot:
            plot_novelty(verdicts, plot)
    else:
        for path in filter(Path.exists, filter(None, (out, windows, plot))):
            say(f"There is no new {path}. The earlier one is now {_set_aside(path)}.")
    if pictures:
        say(f"The pictures are in {evidence}, numbered in the order above.")
    for error in errors:
        say(f"Error: {error}")
    if errors:
        raise typer.Exit(2)


def _show(rows: Iterable[Sequence[str]], header: Sequence[str]) -> None:
    """Without the columns that are empty throughout, so that the rest fit a terminal."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    columns.sort(key=lambda column: column[0] not in ("path", "prediction", "reason"))
    names, *cells = zip(*columns, strict=True)
    show_table("", names, cells, left=3 if "reason" in names else 2)


def _set_aside(path: Path) -> Path:
    """Give it a name that no file has, so that nothing takes it for this command's result."""
    names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def open_model(model: Path, method_file: Path | None) -> Any:
    from jaxfault.methods.files import methods_in_file

    return jaxfault.load_model(model, methods_in_file(method_file) if method_file else ())
