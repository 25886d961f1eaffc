"""One planned fit: what it trains on, the tasks that it is tested on, and where its records go."""

from dataclasses import dataclass
from typing import NamedTuple

from jaxfault.common.arrays import Floats
from jaxfault.engine.fits import Fitted
from jaxfault.engine.hardware import package_versions
from jaxfault.methods.base import Method
from jaxfault.methods.lookup import is_built_in
from jaxfault.protocols.task import Task
from jaxfault.results.folder import RunFolder
from jaxfault.results.model_facts import HeldOutEstimate, ModelFacts
from jaxfault.running.planning.corpus import Corpus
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
    model_facts: ModelFacts | None = None
    """Given if a fit that is tested is also to be kept as a model."""

    def waiting(self, folder: RunFolder) -> list[Variant]:
        """The variants that lack a record, or the very model that their record was scored with."""
        if self.model_facts:
            return [variant for variant in self.variants if not folder.has_model(variant.key)]
        return [variant for variant in self.variants if not folder.record(variant.key).exists()]

    def is_finished(self, folder: RunFolder) -> bool:
        return not self.waiting(folder)

    def can_start(self, folder: RunFolder) -> bool:
        return self.pretrained is None or folder.weights(self.pretrained).exists()


def kept_facts(corpus: Corpus, method: Method, task: Task) -> ModelFacts:
    """What the model of a fit for this task says of itself."""
    view = method.view()
    rate = corpus.seen_by(view)[task.train.spans[0].recording].sample_rate
    why = f"It was kept from a run of {corpus.name}, which has its scores."
    return ModelFacts(
        method=method.name,
        built_in=is_built_in(type(method)),
        version=method.version,
        settings=method.settings(),
        sample_rate=rate if view.needs_one_rate else None,
        data=corpus.data,
        estimate=HeldOutEstimate(scores={}, split=why, shares=[]),
        versions=package_versions(),
    )
