"""Training a model and the folds of its estimate, side by side."""

from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from jaxfault.common.errors import InputError
from jaxfault.diagnosis.held_out import Folds, folds_of
from jaxfault.diagnosis.model import Model
from jaxfault.engine.device import Compute
from jaxfault.engine.hardware import package_versions
from jaxfault.methods.base import Method
from jaxfault.methods.baseline import suited_to
from jaxfault.methods.lookup import is_built_in
from jaxfault.methods.mistakes import located
from jaxfault.protocols.leakage import fingerprint_checksums
from jaxfault.protocols.task import Split
from jaxfault.results.folder import RunFolder
from jaxfault.results.model_facts import ModelFacts
from jaxfault.results.model_file import load_fit
from jaxfault.running.executing import placement
from jaxfault.running.observer import Observer
from jaxfault.running.planning.corpus import Corpus
from jaxfault.running.planning.plan import Plan

_CHECKSUMS_KEPT = 16  # of each recording: enough to know a part of it by


@located()
def train_model(
    corpus: Corpus,
    method: Method,
    *,
    start: Model | None,
    balanced: bool,
    seed: int,
    compute: Compute | None,
    observer: Observer,
) -> Model:
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {seed}.")
    if start:
        start.check_channels(corpus.recordings[0])
    everything = Split(Split.whole(range(len(corpus.recordings))).spans, balanced)
    method = suited_to(method, corpus.classes(everything))
    plan = Plan(start.fitted if start else None)
    key, view = plan.add_kept(corpus, method, everything, seed), method.view()
    checksums = list(map(fingerprint_checksums, corpus.recordings, corpus.prints))
    inherited = start.facts.trained_on if start else []
    if inherited is None:
        folds = Folds(obstacle="The model that it starts from does not say what it has trained on.")
    elif set(inherited).isdisjoint(chain.from_iterable(checksums)):
        folds = folds_of(corpus, method, balanced)
    else:
        folds = Folds(obstacle="The model that it starts from has trained on these recordings.")
    plan.add_tasks(corpus, {method.name: method}, folds.tasks, [seed])
    with TemporaryDirectory(prefix="jaxfault-") as scratch:
        folder = RunFolder(Path(scratch))
        compute = (compute or Compute()).resolved()
        with placement.this_machine(compute, plan.fits) as place:
            failures = placement.carry_out(plan, folder, compute, observer, place)
        if failures:
            raise InputError(f"The fit failed: {failures[0].cause}. Free some memory and retry.")
        fitted, _ = load_fit(folder.weights(key))
        estimate = folds.estimate(corpus, folder.finished_fits().values())
    if "diverged" in fitted.flags:
        raise InputError("The fit diverged. Try another --seed, or a lower learning_rate.")
    if fitted.flags:
        observer.say(
            f"The fit {fitted.flags[0]}. Mind the held-out estimate, or try another --seed."
        )
    kept = (checksum for own in checksums for checksum in own[:_CHECKSUMS_KEPT])
    facts = ModelFacts(
        method=method.name,
        built_in=is_built_in(type(method)),
        version=method.version,
        settings=method.settings(),
        sample_rate=corpus.seen_by(view)[0].sample_rate if view.needs_one_rate else None,
        data=corpus.data,
        trained_on=None if inherited is None else sorted({*inherited, *kept}),
        estimate=estimate,
        versions=package_versions(),
    )
    return Model(method, fitted, facts)
