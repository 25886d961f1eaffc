"""`jaxfault learn`: the self-learning step, from a model and newly named recordings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jaxfault.common.errors import InputError
from jaxfault.data.recording import UNKNOWN
from jaxfault.diagnosis.fitting import one_part
from jaxfault.diagnosis.model import Model, at_model_rate, load_model
from jaxfault.diagnosis.training import train_model
from jaxfault.diagnosis.verdicts import diagnose
from jaxfault.engine.device import Compute
from jaxfault.protocols.folds import grouped_by
from jaxfault.running.observer import Observer
from jaxfault.running.planning.corpus import Corpus, Sources, load_corpus

FEWEST_WINDOWS = 3


def learn(
    model: Model | str | Path,
    manifest: str | Path,
    source: str | Path | Sequence[str | Path],
    *,
    seed: int = 0,
    epochs: int | None = None,
    data: str | Path | None = None,
    sample_rate: float | None = None,
    channel: str | None = None,
    compute: Compute | None = None,
    observer: Observer | None = None,
) -> Model:
    """A new model that also knows `manifest`'s classes.

    A method that can grow keeps what it has learnt; any other is fitted afresh.

    Args:
        model: The model so far, or its file.
        manifest: The newly labelled recordings.
        source: All that `model` has learnt from. It and the other arguments are as for `fit`.
    """
    observer = observer or Observer()
    old = model if isinstance(model, Model) else load_model(model)
    places = Sources(data, sample_rate, channel)
    suites = [one_part(each) for each in ([source] if isinstance(source, str | Path) else source)]
    corpus, added = Corpus(suites[0].name), load_corpus(one_part(manifest), places, observer.say)
    for suite in suites:
        corpus.extend(load_corpus(suite, places, observer.say))
    labels = set(grouped_by("label", corpus.recordings))
    if forgotten := [label for label in old.classes if label not in labels]:
        raise InputError(
            f"The source has no recordings of {', '.join(forgotten)}, which the new model would "
            "forget. Give each source that the model has learnt from with --source."
        )
    old.check_channels(corpus.recordings[0])
    with (compute or Compute()).activated():
        _check_enough(old, added, observer)
    # New recordings are taken to be of the same machine: cut alike, and perhaps of its bearings.
    added.recordings = [replace(r, machine=corpus.recordings[0].machine) for r in added.recordings]
    corpus.extend(added)
    corpus.recordings = [at_model_rate(old, recording) for recording in corpus.recordings]
    settings = old.method.settings()
    if epochs is not None and "epochs" in settings:
        settings["epochs"] = epochs
    afresh = old.method.checked(settings, old.method.name)
    grown = afresh.starting_from(old.method, "grow")
    method, start = grown or afresh, old if grown else None
    # Thinning to the smallest class would throw away nearly all that the old classes have.
    return train_model(
        corpus, method, start=start, balanced=False, seed=seed, compute=compute, observer=observer
    )


def _check_enough(old: Model, added: Corpus, observer: Observer) -> None:
    for label, members in grouped_by("label", added.recordings).items():
        if label in old.classes:
            continue
        if twins := [known for known in old.classes if known.casefold() == label.casefold()]:
            raise InputError(f"The new label {label!r} is the model's {twins[0]!r}. Spell it so.")
        verdicts = [diagnose(old, added.recordings[index]) for index in members]
        said = [each for verdict in verdicts for each in verdict.windows.predictions]
        if len(said) < FEWEST_WINDOWS:
            raise InputError(
                f"{label!r} has {len(said)} windows, and learning a class takes at least "
                f"{FEWEST_WINDOWS}. Gather more recordings of it."
            )
        observer.say(
            f"Learning {label!r} from {len(said):,} windows, of which the old model calls "
            f"{said.count(UNKNOWN):,} unknown."
        )
