"""Everything that comes before training: loading, checking and planning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from jaxfault.common.errors import InputError
from jaxfault.engine.device import Compute
from jaxfault.methods.versions import code_version
from jaxfault.results.folder import RunFolder, default_folder
from jaxfault.results.identity import Identity
from jaxfault.results.record import PartRecord
from jaxfault.running.observer import Observer
from jaxfault.running.planning.choosing_tasks import chosen_tasks
from jaxfault.running.planning.corpus import Sources, digest, load_corpus
from jaxfault.running.planning.experiment import Experiment, method_digest, rivals
from jaxfault.running.planning.plan import Plan
from jaxfault.running.request import Request
from jaxfault.suites.loading import Suite, load_suite
from jaxfault.suites.schema import MOST_SEEDS
from jaxfault.suites.variants import choose, variants


@dataclass(frozen=True)
class Prepared:
    """A run that has passed every check, and trained nothing."""

    suite: Suite
    experiments: list[Experiment]
    parts: list[PartRecord]
    tasks: list[str]
    """Those that were asked for."""
    plan: Plan
    compute: Compute
    identity: Identity
    folder: RunFolder


def prepare(request: Request) -> Prepared:
    compute, suite = request.resolved_compute(), load_suite(request.suite)
    seeds = suite.file.seeds if request.seeds is None else request.seeds
    if not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"The number of seeds must be from 1 to {MOST_SEEDS:,}, not {seeds:,}.")
    asked = {"epochs": request.epochs, "neighbors": request.neighbors}
    overrides = {key: value for key, value in asked.items() if value is not None}
    choices = choose(suite, request.methods)
    # Here, so that a bad setting is refused before any data is fetched.
    swept = [rivals(variants(part, choices, overrides)) for part in suite.parts]
    if request.tune and not any(swept):
        raise InputError(
            "--tune chooses among a method's variants, and no method here has several. Name "
            "them as in --methods 'cnn[learning_rate=0.001|0.003]', or in a [sweep] table."
        )
    tune = suite.file.tune if request.tune is None else request.tune
    sources = Sources(request.data, request.sample_rate, request.channel)
    sources.check_they_apply(suite)
    observer = request.observer or Observer()
    experiments = [
        Experiment.of(part, corpus, choices, overrides, request.budget(), tune)
        for part in suite.parts
        for corpus in [load_corpus(part, sources, observer.say)]
    ]
    _name_tasks_apart(experiments)
    only = chosen_tasks(experiments, request.only)
    parts = [experiment.record(seeds, only) for experiment in experiments]
    plan = Plan()
    for each in experiments:
        plan.add_tasks(
            each.corpus,
            each.methods,
            each.tasks,
            range(seeds),
            only,
            each.tuned,
            request.keep_models,
        )
    tasks = [task.name for part in parts for task in part.tasks if task.name in only]
    identity = _identity(experiments, compute)
    # Unnamed, the folder to overwrite is this data's own, not another's of the same name.
    sought = Identity(run={"its data": identity.run["its data"]}) if request.overwrite else identity
    folder = RunFolder(Path(request.out)) if request.out else default_folder(suite.name, sought)
    return Prepared(suite, experiments, parts, tasks, plan, compute, identity, folder)


def _identity(experiments: Sequence[Experiment], compute: Compute) -> Identity:
    repeatable = " deterministic" * (compute.deterministic and compute.device == "gpu")
    identity = Identity(
        run={
            "its suite": digest([experiment.suite.name for experiment in experiments]),
            "its data": digest([experiment.corpus.digest for experiment in experiments]),
            "its tasks": digest([experiment.tasks for experiment in experiments]),
            "its precision": compute.precision,
            "its device": compute.device + repeatable,
        }
    )
    for experiment in experiments:
        for name, method in experiment.methods.items():
            identity.code[method.name] = code_version(type(method))
            settings = identity.settings.setdefault(method.name, {})
            settings[f"the settings of {name} on {experiment.suite.name}"] = method_digest(method)
    return identity


def _name_tasks_apart(experiments: Sequence[Experiment]) -> None:
    parts = [experiment.suite.name for experiment in experiments]
    if len(set(parts)) < len(parts):
        raise InputError("Two included suites have the same name. Rename one's file.")
    names = [task.name for experiment in experiments for task in experiment.tasks]
    if len(set(names)) < len(names):
        for part, experiment in zip(parts, experiments, strict=True):
            experiment.tasks = [replace(t, name=f"{part}/{t.name}") for t in experiment.tasks]
