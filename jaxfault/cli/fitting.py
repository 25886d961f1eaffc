"""fit and learn."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import jaxfault
from jaxfault.cli import options
from jaxfault.cli.output import check_free, say, show_table
from jaxfault.cli.predicting import open_model
from jaxfault.common.errors import InputError
from jaxfault.methods.catalog import DEFAULT_METHOD, DEFAULT_TRANSFER, HEALTHY_ONLY_METHOD

ModelOut = Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")]

_DEFAULTS = f"[default: {DEFAULT_METHOD}; for healthy recordings alone, {HEALTHY_ONLY_METHOD}]"


def fit(
    source: Annotated[str, typer.Argument(help="A manifest, a folder, a suite or its TOML file.")],
    out: ModelOut,
    method: Annotated[str | None, typer.Option(metavar="M", help=_DEFAULTS)] = None,
    start: Annotated[
        Path | None, typer.Option("--from", metavar="MODEL", help="A PCCNN to transfer.")
    ] = None,
    transfer: Annotated[
        Literal["head", "dense", "finetune"] | None,
        typer.Option(help=f"With --from. [default: {DEFAULT_TRANSFER}]"),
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
            transfer=transfer,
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
    model: options.Model,
    manifest: Annotated[Path, typer.Argument(help="The newly labelled recordings.")],
    source: Annotated[
        list[str],
        typer.Option(
            "--source", metavar="SOURCE", help="The old training data; repeat it for each part."
        ),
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
            open_model(model, method_file),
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


def _save(model: Any, out: Path) -> None:
    from jaxfault.report.tables.table import counted

    model.save(out)
    facts, estimate = model.facts, model.facts.estimate
    rows = [
        ("Classes", ", ".join(model.classes)),
        (
            "Data",
            "; ".join(
                f"{d.machine}: {counted(d.recordings, 'recording')}"
                + f" ({d.kind})" * (d.kind != "real")
                for d in facts.data
            ),
        ),
    ]
    if estimate.scores:
        rows.append(("Held out", estimate.subject))
        rows += [(words, f"{rate:.1%}") for words, rate in _rates(estimate.scores, model.classes)]
        rows += [("Split", estimate.split), ("The two sides share", ", ".join(estimate.shares))]
    else:
        rows.append(("No held-out estimate", estimate.split))
    show_table("", [facts.method, ""], rows, left=2)
    say(f"Saved {out}.")


def _rates(scores: dict[str, float], classes: tuple[str, ...]) -> list[tuple[str, float]]:
    """First, what `predict` would have said of whole recordings."""
    right, unknown = scores["recording_balanced_accuracy"], scores["rejected"]
    if len(classes) == 1:
        return [("False alarms, by recording", 1 - right)]
    return [
        ("Right verdicts, by recording (balanced)", right),
        ("Windows called unknown", unknown),
        ("Right top class, by window (balanced)", scores["balanced_accuracy"]),
    ]
