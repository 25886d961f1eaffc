"""fit and learn."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import jaxfault
from jaxfault.cli import options
from jaxfault.cli.output import check_free, say, show_table
from jaxfault.cli.predicting import open_model
from jaxfault.common.errors import InputError

ModelOut = Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")]

_ESTIMATES = {
    "balanced_accuracy": "Balanced accuracy",
    "recording_balanced_accuracy": "The same by recording",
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
        rows += [
            (f"Held out: {words.lower()}", f"{estimate.scores[key]:.1%}")
            for key, words in _ESTIMATES.items()
        ]
        rows += [("Split", estimate.split), ("The two sides share", ", ".join(estimate.shares))]
    else:
        rows.append(("No held-out estimate", estimate.split))
    show_table("", [facts.method, ""], rows, left=2)
    say(f"Saved {out}.")
