"""What is sent to a worker: fits to train, and the tasks to test each on."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from jaxfault.engine.device import Compute
from jaxfault.methods.base import Method
from jaxfault.protocols.task import Task
from jaxfault.results.folder import RunFolder
from jaxfault.windows.feature_table import Sample


class Result(NamedTuple):
    """One variant's record for one seed, saved under `key`."""

    name: str
    method: Method
    seed: int
    key: str


@dataclass(frozen=True, eq=False)
class PlannedFit:
    """One training, and every result that comes of it."""

    part: str
    method: Method
    seed: int
    classes: tuple[str, ...]
    training_set: str
    table: str
    recordings: tuple[tuple[str, str, str], ...]
    """Each one's name, label and condition. The labels of test windows go to scoring alone."""
    train: Sample
    target: Sample | None
    tests: tuple[tuple[Task, Sample], ...]
    """A fit with none is saved whole instead, for another to start from or for a user."""
    results: tuple[Result, ...]
    pretrained: str | None
    illustrated: bool
    """Whether to keep some of its embedding for the report."""

    def is_finished(self, folder: RunFolder) -> bool:
        return all(folder.record(result.key).exists() for result in self.results)

    def can_start(self, folder: RunFolder) -> bool:
        return self.pretrained is None or folder.weights(self.pretrained).exists()


@dataclass(frozen=True, eq=False)
class Job:
    """Fits of one shape, which a GPU takes as one stack."""

    fits: tuple[PlannedFit, ...]
    folder: RunFolder
    compute: Compute
    workers: int

    @property
    def table(self) -> Path:
        return self.folder.scratch / self.fits[0].table
