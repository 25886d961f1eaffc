"""fit, predict and learn."""

from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import jaxfault
from jaxfault.cli import options
from jaxfault.cli.options import positive
from jaxfault.cli.output import check_free, say, show_table
from jaxfault.errors import InputError

ModelIn = Annotated[Path, typer.Argument(help="A model file.")]
ModelOut = Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")]
Order = Annotated[
    float | None, typer.Option(metavar="ORDER", callback=positive, help="For envelope.")
]

_ESTIMATES = {
    "balanced_accuracy": "Balanced accuracy, by window",
    "recording_balanced_accuracy": "Balanced accuracy, by recording",
    "rejected": "Windows called unknown",
}


def fit(
    source: Annotated[str, typer.Argument(help="A manifest, a built-in suite or a TOML file.")],
    out: ModelOut,
    method: Annotated[str | None, typer.Option(metavar="M", help="[default: mlcae-knn]")] = None,
    start: Annotated[
        Path | None, typer.Option("--from", metavar="MODEL", help="A PCCNN to transfer.")
    ] = None,
    transfer: Annotated[
        Literal["head", "dense", "finetune"] | None,
        typer.Option(help="With --from. [default: finetune]"),
    ] = None,
    seed: options.Seed = 0,
    epochs: options.Epochs = None,
    data: options.Data = None,
    sample_rate: options.SampleRate = None,
    channel: options.Channel = None,
    device: options.DeviceOption = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Fit a model to all of a source's recordings."""
    from jaxfault.cli.progress import showing_progress

    if transfer and not start:
        raise InputError("--transfer needs a model to start from. Give one with --from.")
    check_free(out, overwrite)
    with showing_progress() as observer:
        model = jaxfault.fit(
            source,
            method,
            start=start,
            transfer=transfer or "finetune",
            seed=seed,
            epochs=epochs,
            data=data,
            sample_rate=sample_rate,
            channel=channel,
            compute=jaxfault.Compute(device=device),
            observer=observer,
        )
    _save(model, out)


def learn(
    model: ModelIn,
    manifest: Annotated[Path, typer.Argument(help="The newly labelled recordings.")],
    source: Annotated[
        list[str], typer.Option("--source", help="The old training data; repeat it for each part.")
    ],
    out: ModelOut,
    seed: options.Seed = 0,
    epochs: options.Epochs = None,
    data: options.Data = None,
    sample_rate: options.SampleRate = None,
    channel: options.Channel = None,
    method_file: options.MethodFile = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Teach a model a new fault, into a new file."""
    from jaxfault.cli.progress import showing_progress

    check_free(out, overwrite)
    with showing_progress() as observer:
        grown = jaxfault.learn(
            _open(model, method_file),
            manifest,
            source,
            seed=seed,
            epochs=epochs,
            data=data,
            sample_rate=sample_rate,
            channel=channel,
            observer=observer,
        )
    _save(grown, out)


def predict(
    model: ModelIn,
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Recordings or manifests.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Also write a row a recording.")
    ] = None,
    windows: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write a row a window.")
    ] = None,
    evidence: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Draw each envelope spectrum, with its marks."),
    ] = None,
    sample_rate: options.SampleRate = None,
    channel: options.Channel = None,
    rpm: Annotated[
        float | None, typer.Option("--rpm", callback=positive, help="For envelope.")
    ] = None,
    bpfi: Order = None,
    bpfo: Order = None,
    bsf: Order = None,
    ftf: Order = None,
    method_file: options.MethodFile = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Give each recording a verdict. Exits 2 if any could not be read."""
    from jaxfault.diagnosis import tables

    if out and windows and out.resolve() == windows.resolve():
        raise InputError("--out and --windows name the same file. Give each its own.")
    for path in filter(None, (out, windows)):
        check_free(path, overwrite or tables.holds_verdicts(path))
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
        _open(model, method_file),
        inputs,
        sample_rate=sample_rate,
        channel=channel,
        rpm=rpm,
        orders=jaxfault.FaultOrders(bpfi, bpfo, bsf, ftf),
        on_error=errors.append,
        on_verdict=draw if evidence else None,
    )
    if verdicts:
        show_table("", tables.VERDICT_COLUMNS, map(tables.verdict_row, verdicts), left=2)
        if out:
            tables.write_verdicts(out, verdicts)
        if windows:
            tables.write_windows(windows, verdicts)
    for error in errors:
        say(f"Error: {error}")
    if errors:
        raise typer.Exit(2)


def _open(model: Path, method_file: Path | None) -> Any:
    from jaxfault.methods.lookup import methods_in_file

    return jaxfault.load_model(model, methods_in_file(method_file) if method_file else ())


def _save(model: Any, out: Path) -> None:
    model.save(out)
    facts, estimate = model.facts, model.facts.estimate
    rows = [
        ("Classes", ", ".join(model.classes)),
        (
            "Data",
            "; ".join(f"{d.machine}: {d.recordings} recordings ({d.kind})" for d in facts.data),
        ),
    ]
    if estimate.scores:
        rows += [
            (f"Held out: {words.lower()}", f"{estimate.scores[key]:.1%}")
            for key, words in _ESTIMATES.items()
        ]
        rows += [("Split", estimate.split), ("The two sides share", ", ".join(estimate.shares))]
    else:
        rows.append(("No held-out estimate", estimate.split))
    show_table("", [facts.method, ""], rows, left=2)
    say(f"Saved {out}.")
