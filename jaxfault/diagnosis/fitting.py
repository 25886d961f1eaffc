"""`jaxfault fit`: a model from all of a source's recordings, with a held-out estimate."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from jaxfault.common.errors import InputError
from jaxfault.diagnosis.model import Estimate, Model, ModelFacts, load_model
from jaxfault.engine.device import Compute
from jaxfault.engine.hardware import package_versions
from jaxfault.methods.base import Method
from jaxfault.methods.catalog import DEFAULT_METHOD
from jaxfault.protocols.bearings import Grouped
from jaxfault.protocols.folds import grouped_by
from jaxfault.protocols.leakage import fingerprint_checksums
from jaxfault.protocols.task import Split
from jaxfault.results.folder import RunFolder
from jaxfault.results.model_file import load_fit, save_fit
from jaxfault.results.record import FitRecord, TaskRecord
from jaxfault.running.executing.placement import carry_out
from jaxfault.running.observer import Observer
from jaxfault.running.planning.corpus import Corpus, Sources, load_corpus
from jaxfault.running.planning.experiment import Experiment
from jaxfault.running.planning.plan import Plan
from jaxfault.suites.loading import Suite, load_suite
from jaxfault.suites.variants import MethodRequest, choose, variants
from jaxfault.windows.noise_test import is_featureless

_START = "start"
_CHECKSUMS_KEPT = 16  # of each recording: enough to know a part of it by


def fit(
    source: str | Path,
    method: MethodRequest | None = None,
    *,
    start: Model | str | Path | None = None,
    transfer: str = "finetune",
    seed: int = 0,
    epochs: int | None = None,
    data: str | Path | None = None,
    sample_rate: float | None = None,
    channel: str | None = None,
    compute: Compute | None = None,
    observer: Observer | None = None,
) -> Model:
    """Fit a method to every condition of a built-in suite, a suite's file or a manifest.

    With `start`, a PCCNN model is transferred to this source, in the way that `transfer` names.
    """
    observer = observer or Observer()
    suite = one_part(source)
    earlier = start if start is None or isinstance(start, Model) else load_model(start)
    overrides: dict[str, Any] = {} if epochs is None else {"epochs": epochs}
    choices = choose(suite, [method or (type(earlier.method) if earlier else DEFAULT_METHOD)])
    if len(choices) > 1:
        raise InputError(f"{method} defines several methods, and a model has one. Split the file.")

    def resolved(samples_per_turn: float | None) -> Method:
        (built,) = variants(suite, choices, overrides, samples_per_turn, sweep=False).values()
        if built.sees_target():
            raise InputError(
                f"{built.name} needs the target's recordings while it trains, so it makes no "
                "model to take away. Choose a source-only method, or use `jaxfault run`."
            )
        if not earlier:
            if built.pretraining():
                raise InputError(
                    "A transfer setting needs a model to start from. Give one with --from."
                )
            return built
        if transferred := built.starting_from(earlier.method, transfer):
            return transferred
        raise InputError(
            f"A model of {earlier.method.name} cannot be transferred to {built.name}. Both must "
            "be of a method that has the setting `transfer`."
        )

    resolved(None)  # so that a bad choice is refused before any data is fetched
    corpus = load_corpus(suite, Sources(data, sample_rate, channel), observer.say)
    chosen = resolved(corpus.samples_per_turn)
    return train_model(suite, corpus, chosen, earlier, seed, compute, observer)


def one_part(source: str | Path) -> Suite:
    suite = load_suite(source)
    if suite.included:
        names = " or ".join(part.name for part in suite.included)
        raise InputError(f"{source} is several suites in one. Name one of them: {names}.")
    return suite


def train_model(
    suite: Suite,
    corpus: Corpus,
    method: Method,
    start: Model | None,
    seed: int,
    compute: Compute | None,
    observer: Observer,
) -> Model:
    """The fit to everything and the folds of the estimate train side by side."""
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {seed}.")
    balanced = bool(suite.file.protocol and suite.file.protocol.balanced)
    protocol = Grouped(balanced=balanced)
    experiment = Experiment(suite, corpus, protocol, [], {method.name: method})
    everything = Split(Split.whole(range(len(corpus.recordings))).spans, balanced)
    if len(experiment.classes(everything)) < 2:
        raise InputError(f"{suite.name} has one class alone. Add recordings of another.")
    plan = Plan(_START if start else None)
    key = plan.add_kept(experiment, method.name, method, everything, seed)
    checksums = list(map(fingerprint_checksums, corpus.recordings, corpus.prints))
    inherited = start.facts.trained_on if start else []
    try:
        if inherited is None:
            raise InputError("The model that it starts from does not say what it has trained on.")
        if not set(inherited).isdisjoint(chain.from_iterable(checksums)):
            raise InputError("The model that it starts from has trained on these recordings.")
        experiment.tasks = protocol.tasks(corpus.recordings)
        folds, obstacle = experiment.record(1).tasks, ""
        plan.add_tasks(experiment, [seed])
    except InputError as error:
        folds, obstacle = [], str(error)
    with TemporaryDirectory(prefix="jaxfault-") as scratch:
        folder = RunFolder(Path(scratch))
        if start:
            save_fit(folder.weights(_START), start.fitted, {})
        if failures := carry_out(plan, folder, (compute or Compute()).resolved(), observer):
            raise InputError(f"The fit failed: {failures[0].cause}. Free some memory and retry.")
        fitted, _ = load_fit(folder.weights(key))
        estimate = _estimate(folds, folder.finished_fits().values(), obstacle)
    if "diverged" in fitted.flags:
        raise InputError("The fit diverged. Try another --seed, or a lower learning_rate.")
    if fitted.flags:
        observer.say(
            f"The fit {fitted.flags[0]}. Mind the held-out estimate, or try another --seed."
        )
    view = method.view()
    by_label = grouped_by("label", corpus.recordings).items()
    kept = (checksum for own in checksums for checksum in own[:_CHECKSUMS_KEPT])
    facts = ModelFacts(
        method=method.name,
        version=method.version,
        settings=method.settings(),
        sample_rate=experiment.seen_by(view)[0].sample_rate if view.needs_one_rate else None,
        featureless_classes=[
            label
            for label, members in by_label
            if all(is_featureless(corpus.recordings[index].signal) for index in members)
        ],
        data=corpus.data,
        trained_on=None if inherited is None else sorted({*inherited, *kept}),
        estimate=estimate,
        versions=package_versions(),
    )
    return Model(method, fitted, facts)


def _estimate(folds: Sequence[TaskRecord], fits: Iterable[FitRecord], obstacle: str) -> Estimate:
    if not folds:
        return Estimate(scores={}, split=obstacle, shares=[])
    scores = [metrics for each in fits for metrics in each.scores.values()]
    return Estimate(
        scores={
            metric: fmean(fold[metric] for fold in scores)
            for metric in scores[0]
            if all(metric in fold for fold in scores)
        },
        split=f"{len(folds)} folds. {folds[0].note}",
        shares=list(dict.fromkeys(share for fold in folds for share in fold.shares)),
    )
