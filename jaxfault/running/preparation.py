"""Everything that comes before training: loading, checking and planning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from jaxfault.common.choices import Search
from jaxfault.common.errors import InputError
from jaxfault.engine.device import Compute
from jaxfault.results.folder import Identity, RunFolder, default_folder
from jaxfault.results.record import PartRecord
from jaxfault.running.corpus import Sources, load_corpus
from jaxfault.running.experiment import Experiment, digest, method_digest
from jaxfault.running.observer import Observer
from jaxfault.running.plan import Plan
from jaxfault.suites.loading import Suite, load_suite
from jaxfault.suites.schema import MOST_SEEDS
from jaxfault.suites.variants import Request, choose, variants


@dataclass(frozen=True)
class Prepared:
    """A run that has passed every check, and trained nothing."""

    suite: Suite
    experiments: list[Experiment]
    parts: list[PartRecord]
    plan: Plan
    identity: Identity

    def folder(self, out: str | Path | None, overwrite: bool) -> RunFolder:
        if out:
            return RunFolder(Path(out))
        # Unnamed, the folder to overwrite is this data's own, not another's of the same name.
        own = {"its data": self.identity["its data"]}
        return default_folder(self.suite.name, own if overwrite else self.identity)


def prepare(
    source: str | Path,
    methods: Request | Sequence[Request] | None,
    seeds: int | None,
    epochs: int | None,
    neighbors: Search | None,
    sources: Sources,
    compute: Compute,
    observer: Observer,
) -> Prepared:
    suite = load_suite(source)
    seeds = suite.file.seeds if seeds is None else seeds
    if not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"The number of seeds must be from 1 to {MOST_SEEDS:,}, not {seeds:,}.")
    asked = {"epochs": epochs, "neighbors": neighbors}
    overrides = {key: value for key, value in asked.items() if value is not None}
    choices = choose(suite, methods)
    for part in suite.parts:  # so that a bad setting is refused before any data is fetched
        variants(part, choices, overrides)
    experiments = [
        Experiment.of(part, load_corpus(part, sources, observer.say), choices, overrides)
        for part in suite.parts
    ]
    _name_tasks_apart(experiments)
    parts = [experiment.record(seeds) for experiment in experiments]
    plan = Plan()
    for experiment in experiments:
        plan.add_tasks(experiment, range(seeds))
    identity = {
        "its suite": digest([experiment.suite.name for experiment in experiments]),
        "its data": digest([experiment.data_digest for experiment in experiments]),
        "its tasks": digest([experiment.tasks for experiment in experiments]),
        "its precision": compute.precision,
        "its device": compute.device
        + " deterministic" * (compute.deterministic and compute.device == "gpu"),
    } | {
        f"the settings or code of {name} on {experiment.suite.name}": method_digest(method)
        for experiment in experiments
        for name, method in experiment.methods.items()
    }
    return Prepared(suite, experiments, parts, plan, identity)


def _name_tasks_apart(experiments: Sequence[Experiment]) -> None:
    parts = [experiment.suite.name for experiment in experiments]
    if len(set(parts)) < len(parts):
        raise InputError("Two included suites have the same name. Rename one's file.")
    names = [task.name for experiment in experiments for task in experiment.tasks]
    if len(set(names)) < len(names):
        for part, experiment in zip(parts, experiments, strict=True):
            experiment.tasks = [replace(t, name=f"{part}/{t.name}") for t in experiment.tasks]
