"""inspect, data get and data list."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import jaxfault
from jaxfault.cli import options
from jaxfault.cli.output import check_free, say, show_table
from jaxfault.common.errors import InputError
from jaxfault.data.public_sets import PublicSet, public_sets
from jaxfault.suites.catalog import built_in_suites

app = typer.Typer(help="Manage public data sets.", no_args_is_help=True, rich_markup_mode=None)

_LETTERS = {"grouped": "G", "condition-transfer": "C", "unseen-bearing": "B", "open-set": "O"}
_LEGEND = """
G: grouped and time-split.
C: condition-transfer and unseen-condition, with that column as the condition.
B: unseen-bearing.
O: open-set, leaky-open-set, self-learning and machine-transfer.
Any set with labels can be one of the machines of unseen-machine.
Lacks: keys that a suite must give for methods that use fault frequencies."""


@app.command()
def get(
    name: Annotated[str, typer.Argument(help="A data set, or a suite for just what it needs.")],
    source: Annotated[
        Path | None, typer.Option("--from", metavar="DIR", help="Official files you already have.")
    ] = None,
    data: options.Data = None,
) -> None:
    """Download a set, or take it from files already on disk."""
    wanted: list[tuple[str, tuple[str, ...]]] = [(name, ())]
    if name in built_in_suites() or name.endswith(".toml"):
        from jaxfault.suites.loading import load_suite

        wanted = load_suite(name).datasets
    else:
        from jaxfault.data.spec import DataSpec

        DataSpec.checked({"dataset": name}, "Nothing was downloaded")
    for dataset, files in wanted:
        print(jaxfault.get_dataset(dataset, data, source, say, files))
    if not wanted:
        say(f"{name} needs no public data.")


@app.command("list")
def list_sets() -> None:
    """Show which public sets suit which protocols."""
    from jaxfault.data.download import download_size

    rows = [
        [each.name, *_suitability(each), f"{download_size(each.name) / 1e9:,.2f}"]
        for each in public_sets().values()
    ]
    show_table("", ["Set", "Protocols", "Condition", "Lacks", "GB"], rows, left=4)
    print(_LEGEND)


def _suitability(facts: PublicSet) -> list[str]:
    if facts.classes == "none":
        return ["no fault labels", "", ""]
    held = {"rpm": facts.speed, "orders": facts.orders}
    return [
        " ".join(_LETTERS[name] for name in facts.protocols) or "one class",
        facts.condition + ", in ranges" * facts.ranges,
        ", ".join(key for key, has in held.items() if not has),
    ]


def inspect(
    file: Path,
    sample_rate: options.SampleRate = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Draw the waveform and its spectra.")
    ] = None,
    channel: options.Channel = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Show a recording's channels, rate, level and defects."""
    if overwrite and not plot:
        raise InputError("--overwrite has no effect without --plot. Remove it.")
    check_free(plot, overwrite)
    found = jaxfault.inspect_file(file, sample_rate=sample_rate, channel=channel)
    if as_json:
        print(json.dumps(asdict(found)))
    else:
        header = [
            "#",
            "Channel",
            "Hz",
            "Samples",
            "Seconds",
            "RMS",
            "Peak",
            "Clipped",
            "Flat",
            "Gaps",
        ]
        rows = [
            [
                str(each.number),
                each.name,
                _number(each.sample_rate, ",g"),
                f"{each.samples:,}",
                _number(each.sample_rate and each.samples / each.sample_rate),
                *map(_number, (each.rms, each.peak)),
                *(f"{n:,}" for n in (each.clipped_samples, each.flat_stretches, each.gaps)),
            ]
            for each in found.channels
        ]
        show_table(str(file), header, rows, left=2)
    if plot:
        from jaxfault.report.figures.signals import plot_signal

        recording = jaxfault.read_recordings(file, channel=channel, sample_rate=sample_rate)[0]
        if recording.channels > 1:
            raise InputError("--plot draws one channel. Name one with --channel.")
        plot_signal(recording.signal, recording.sample_rate, Path(recording.name).name, plot)
        say(f"Saved {plot}.")
    if found.note:
        say(found.note)


def _number(value: float | None, form: str = ".4g") -> str:
    return "?" if value is None else format(value, form)
