"""Each epoch's losses, on their way from any process or node to the observer, through files."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from jaxfault.results.folder import RunFolder
from jaxfault.running.observer import Epoch, Observer
from jaxfault.running.planning.fits import PlannedFit

_POLL_SECONDS = 0.5


def epoch_writer(
    folder: RunFolder, fit: PlannedFit
) -> Callable[[int, dict[str, float]], None] | None:
    """What tells the observer of this fit's epochs; None if nobody listens."""
    if not _logs(folder).exists():
        return None
    tasks = [task.name for task, _ in fit.tests]

    def write(number: int, losses: dict[str, float]) -> None:
        epoch = Epoch(fit.variants[0].name, fit.training_set, tasks, fit.seed, number + 1, losses)
        with (_logs(folder) / fit.variants[0].key).open("a") as log:
            log.write(json.dumps(epoch) + "\n")

    return write


@contextmanager
def relaying_epochs(folder: RunFolder, observer: Observer) -> Iterator[None]:
    if type(observer).epoch is Observer.epoch:
        yield
        return
    _logs(folder).mkdir(parents=True, exist_ok=True)
    ended, heard = Event(), Counter[Path]()

    def relay() -> None:
        last = False
        while not last:
            last = ended.wait(_POLL_SECONDS)
            for log in sorted(_logs(folder).iterdir()):
                if log.stat().st_size > heard[log]:
                    # What follows the last line's end is still being written.
                    for line in log.read_bytes()[heard[log] :].split(b"\n")[:-1]:
                        heard[log] += len(line) + 1
                        observer.epoch(Epoch(*json.loads(line)))

    with ThreadPoolExecutor(1) as thread:
        relayed = thread.submit(relay)
        try:
            yield
        finally:
            ended.set()
        relayed.result()


def _logs(folder: RunFolder) -> Path:
    return folder.scratch / "epochs"
