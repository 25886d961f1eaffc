"""One planned fit: what it trains on, the tasks that it is tested on, and where its records go."""

from dataclasses import dataclass
from typing import NamedTuple

from jaxfault.common.arrays import Floats
from jaxfault.engine.fits import Fitted
from jaxfault.methods.base import Method
from jaxfault.protocols.task import Task
from jaxfault.results.folder import RunFolder
from jaxfault.windows.tiling import Windows


class Variant(NamedTuple):
    """A method with its settings and one seed, whose record is saved under `key`."""

    name: str
    method: Method
    seed: int
    key: str


@dataclass(frozen=True, eq=False)
class PlannedFit:
    """One training, and every variant that it serves."""

    part: str
    method: Method
    seed: int
    classes: tuple[str, ...]
    training_set: str
    table: str
    gain_probe: Floats
    recordings: tuple[tuple[str, ...], ...]
    """Each one's name, label, condition, machine and bearing. Test labels go to scoring alone."""
    train: Windows
    validation: Windows | None
    target: Windows | None
    tests: tuple[tuple[Task, Windows], ...]
    """A fit with none is saved whole instead, for another to start from or for a user."""
    variants: tuple[Variant, ...]
    pretrained: str | None
    """The key of the planned fit that it starts from."""
    start: Fitted | None
    """Or the finished fit that it starts from."""
    illustrated: bool
    """Whether to keep some of its embedding for the report."""

    def is_finished(self, folder: RunFolder) -> bool:
        return all(folder.record(variant.key).exists() for variant in self.variants)

    def can_start(self, folder: RunFolder) -> bool:
        return self.pretrained is None or folder.weights(self.pretrained).exists()
