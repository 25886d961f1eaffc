"""run and list."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import jaxfault
from jaxfault.cli import options
from jaxfault.cli.output import say, show_table
from jaxfault.common.choices import Search, Side
from jaxfault.common.errors import InputError
from jaxfault.methods.catalog import METHODS
from jaxfault.suites.catalog import suite_titles


def run(
    suite: Annotated[
        str, typer.Argument(help="A built-in suite, a TOML file, a manifest or a folder.")
    ],
    methods: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Names, as in 'svm,mlcae-knn[k=1|7]', or .py files."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Seeds 0 to N - 1.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Some tasks, as in 'C0->C3,C1->*'.")
    ] = None,
    tune: Annotated[
        bool | None,
        typer.Option("--tune/--no-tune", help="Choose among variants without test labels."),
    ] = None,
    labels: Annotated[
        str | None, typer.Option(metavar="N,M", help="Also train on so many windows a class.")
    ] = None,
    labels_from: Annotated[
        Side | None, typer.Option(help="Where those windows come from. [default: source]")
    ] = None,
    epochs: options.Epochs = None,
    neighbors: Annotated[Search | None, typer.Option(help="auto takes the cheaper.")] = None,
    data: options.Data = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. [default: runs/SUITE]")
    ] = None,
    overwrite: options.Overwrite = False,
    keep_models: Annotated[
        bool, typer.Option("--keep-models", help="Save each fit, to load it from Python.")
    ] = False,
    sample_rate: options.SampleRate = None,
    channel: options.Channel = None,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "float32",
    deterministic: Annotated[
        bool, typer.Option("--deterministic", help="Repeat bit for bit on a GPU too.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what it would fetch, train and cost.")
    ] = False,
    slurm: Annotated[bool, typer.Option("--slurm", help="Train in a Slurm job array.")] = False,
    partition: Annotated[str | None, typer.Option(metavar="NAME", help="With --slurm.")] = None,
    gpus: Annotated[
        int | None, typer.Option(metavar="N", help="For each Slurm task. [default: 0]")
    ] = None,
    minutes: Annotated[
        int | None,
        typer.Option("--time", metavar="MINUTES", help="Each task's limit. [default: 60]"),
    ] = None,
    tasks: Annotated[
        int | None, typer.Option(metavar="N", help="In the array. [default: 8]")
    ] = None,
    memory_gb: Annotated[
        int | None, typer.Option(metavar="GB", help="Each task's. [default: 8]")
    ] = None,
) -> None:
    """Train and score methods on a suite's tasks."""
    from jaxfault.cli.progress import showing_progress

    cluster = {
        "partition": partition,
        "gpus": gpus,
        "minutes": minutes,
        "tasks": tasks,
        "memory_gb": memory_gb,
    }
    cluster = {key: value for key, value in cluster.items() if value is not None}
    if cluster and not slurm:
        raise InputError("--partition, --gpus, --time, --tasks and --memory-gb need --slurm.")
    asked: dict[str, Any] = {
        "methods": options.listed(methods),
        "seeds": seeds,
        "only": options.listed(",".join(only) if only else None),
        "tune": tune,
        "labels": options.listed(labels),
        "labels_from": labels_from,
        "keep_models": keep_models,
        "epochs": epochs,
        "neighbors": neighbors,
        "data": data,
        "out": out,
        "sample_rate": sample_rate,
        "channel": channel,
        "overwrite": overwrite,
        "placement": jaxfault.Slurm.checked(cluster, "--slurm") if slurm else None,
        "compute": jaxfault.Compute(
            device=device, precision=precision, deterministic=deterministic
        ),
    }
    if dry_run:
        _show_forecast(jaxfault.forecast(suite, **asked))
        return
    command = shlex.join(["jaxfault", *sys.argv[1:]])
    try:
        with showing_progress() as observer:
            result = jaxfault.run(suite, observer=observer, command=command, **asked)
    except KeyboardInterrupt:
        again = "without --overwrite, " * overwrite + "the same command goes on from them"
        say(f"Stopped. Finished fits are saved, and {again}.")
        raise
    say(f"The page is {result.path / 'report.html'}.")
    say(f"`{shlex.join(['jaxfault', 'report', str(result.path)])}` prints the other tables.")
    if failures := result.record.invocations[-1].fits_failed:
        say(f"{failures} fits failed. The same command tries them again.")
        raise typer.Exit(1)


def _show_forecast(forecast: Any) -> None:
    if forecast.downloads:
        rows = [("Download", download) for download in forecast.downloads]
        rows.append(("Tasks, fits, time", "known once the data is here: `jaxfault data get SUITE`"))
    else:
        rows = [
            ("Download", "nothing"),
            ("Tasks", f"{len(forecast.tasks)}: {', '.join(forecast.tasks)}"),
            ("Fits", f"{forecast.fits}, of which {forecast.finished} are in {forecast.folder}"),
            (
                "Time",
                f"about {max(forecast.seconds, 1):,.0f} s on {forecast.workers} local cores",
            ),
            ("Memory", f"about {forecast.memory_bytes / 1e9:.1f} GB"),
        ]
    show_table("", ["Dry run", ""], rows, left=2)


def list_all() -> None:
    """Show the built-in suites and methods."""
    show_table("", ["Suite", ""], suite_titles().items(), left=2)
    print()
    show_table("", ["Method", ""], [(name, m.summary) for name, m in METHODS.items()], left=2)
