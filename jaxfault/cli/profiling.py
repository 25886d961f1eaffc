"""profile."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import jaxfault
from jaxfault.cli import options
from jaxfault.cli.output import check_free, say, show_table
from jaxfault.common.atomic import write_text

_SPEED = ["Case", "Compile s", "Windows/s", "± %", "× real time", "p50 ms", "p99 ms"]
_RESOURCES = ["Case", "Peak MB", "Arithmetic", "Bandwidth", "Recall", "Build s"]


def profile(
    stages: Annotated[
        list[str] | None, typer.Argument(metavar="[fft|encoder|train|neighbors]...")
    ] = None,
    json_file: Annotated[
        Path | None, typer.Option("--json", metavar="FILE", help="Save it all.")
    ] = None,
    plots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw a picture a stage.")
    ] = None,
    trace: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a JAX trace.")] = None,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "float32",
    overwrite: options.Overwrite = False,
) -> None:
    """Time each stage on this machine. Approximate search runs only if neighbors is named."""
    from rich.console import Console
    from rich.progress import Progress

    check_free(json_file, overwrite)
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("Cases", total=None)
        result = jaxfault.profile(
            stages or (),
            compute=jaxfault.Compute(device=device, precision=precision),
            trace=trace,
            on_case=lambda done, total: bar.update(task, completed=done, total=total, refresh=True),
        )
    title = f"{result.hardware}, {result.workers} at once, {result.precision}, on random inputs"
    show_table(title, _SPEED, map(_speed, result.measurements))
    print("±: half the quartiles' range. Real time: one channel at 12 kHz. p50, p99: one window.\n")
    ceilings = (
        f"{result.flops_ceiling / 1e9:,.0f} GFLOP/s and {result.bandwidth_ceiling / 1e9:,.0f} GB/s"
    )
    show_table(
        f"Shares of the measured {ceilings}", _RESOURCES, map(_resources, result.measurements)
    )
    print("Peak MB: of one worker or the GPU, with what earlier cases left there.")
    for references, queries in result.break_even().items():
        pays = "never" if queries is None else f"after {queries:,.0f} queries"
        print(f"On {references:,} references, approximate search repays its building {pays}.")
    if json_file:
        write_text(json_file, json.dumps(result.as_json(), indent=1) + "\n")
    if plots:
        from jaxfault.profiling.plots import plot_profile

        plot_profile(result, plots)
    for path in filter(None, (json_file, plots, trace)):
        say(f"Saved {path}.")


def _speed(each: Any) -> list[str]:
    spread = (each.quartiles[1] - each.quartiles[0]) / 2 / each.windows_per_second
    latencies = each.latency_p50_seconds, each.latency_p99_seconds
    return [
        each.case.name,
        f"{each.compilation_seconds:.1f}",
        f"{each.windows_per_second:,.0f}",
        f"{100 * spread:.0f}",
        f"{each.times_real_time:,.0f}",
        *("–" if latency is None else f"{1e3 * latency:.2f}" for latency in latencies),
    ]


def _resources(each: Any) -> list[str]:
    graph = (
        ["–", "–"] if each.recall is None else [f"{each.recall:.3f}", f"{each.setup_seconds:.1f}"]
    )
    arithmetic = f"{each.arithmetic_share:.0%}" if each.arithmetic_share else "–"
    return [
        each.case.name,
        f"{each.peak_bytes / 1e6:,.0f}",
        arithmetic,
        f"{each.bandwidth_share:.0%}",
        *graph,
    ]
