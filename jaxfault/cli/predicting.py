"""predict."""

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
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT", help="Recordings or manifests.")],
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
    errors: list[InputError] = []
    numbers = count(1)

    def draw(verdict: Any, recording: Any) -> None:
        from jaxfault.diagnosis.evidence import draw_evidence

        assert evidence
        try:
            draw_evidence(
                verdict, recording, evidence / f"{next(numbers)}-{Path(verdict.path).stem}.png"
            )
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
        show_table("", csv_files.VERDICT_COLUMNS, map(csv_files.verdict_row, verdicts), left=2)
        if out:
            csv_files.write_verdicts(out, verdicts)
        if windows:
            csv_files.write_windows(windows, verdicts)
    if evidence and evidence.is_dir():
        say(f"The pictures are in {evidence}, numbered in the order above.")
    for error in errors:
        say(f"Error: {error}")
    if errors:
        raise typer.Exit(2)


def open_model(model: Path, method_file: Path | None) -> Any:
    from jaxfault.methods.files import methods_in_file

    return jaxfault.load_model(model, methods_in_file(method_file) if method_file else ())
