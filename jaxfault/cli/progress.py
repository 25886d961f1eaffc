"""The progress bar of a run or a fit."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from jaxfault.cli.output import say
from jaxfault.report.formats.terminal import print_summary
from jaxfault.results.run import Run
from jaxfault.running.observer import Observer


class _Terminal(Observer):
    def __init__(self) -> None:
        self.bar = progress.Progress(
            progress.TextColumn("Fits"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            refresh_per_second=2,  # it shares a core with a worker
            speed_estimate_period=600,
            redirect_stdout=False,
        )

    def say(self, message: str) -> None:
        say(message)

    def planned(self, fits: int, finished: int) -> None:
        if finished:
            say(f"{finished} of {fits} fits are finished already.")
        if finished < fits:
            self.bar.add_task("", total=fits, completed=finished)
            self.bar.start()

    def advanced(self, fits: int) -> None:
        self.bar.advance(self.bar.task_ids[0], fits)

    def scored(self, run: Run) -> None:
        self.stop()
        print_summary(run, Console())

    def stop(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()


@contextmanager
def showing_progress() -> Iterator[Observer]:
    terminal = _Terminal()
    try:
        yield terminal
    finally:
        terminal.stop()
