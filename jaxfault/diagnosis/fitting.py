"""`jaxfault fit`: a model from all of a source's recordings, with a held-out estimate."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from jaxfault.common.errors import InputError
from jaxfault.diagnosis.model import Model, load_model
from jaxfault.diagnosis.training import train_model
from jaxfault.engine.device import Compute
from jaxfault.methods.base import Method
from jaxfault.methods.catalog import DEFAULT_METHOD, DEFAULT_TRANSFER, HEALTHY_ONLY_METHOD
from jaxfault.protocols.folds import grouped_by
from jaxfault.running.observer import Observer
from jaxfault.running.planning.corpus import Sources, load_corpus
from jaxfault.suites.loading import Suite, load_suite
from jaxfault.suites.variants import MethodRequest, choose, variants


def fit(
    source: str | Path,
    method: MethodRequest | None = None,
    *,
    start: Model | str | Path | None = None,
    transfer: str | None = None,
    seed: int = 0,
    epochs: int | None = None,
    data: str | Path | None = None,
    sample_rate: float | None = None,
    channel: str | None = None,
    compute: Compute | None = None,
    observer: Observer | None = None,
) -> Model:
    """Fit a method to all of a source's recordings, and estimate how good its verdicts are.

    Args:
        source: A manifest, a folder of recordings, a built-in suite's name or a suite's file.
        method: A name such as "svm[window=512]", a method file, a class or an instance. The
            default depends on whether the recordings are of several classes, or all healthy.
        start: A model to transfer to this source.
        transfer: With `start`, which layers learn: "head", "dense" or "finetune". The default is
            the method's own setting of that name, or else "dense".
        seed: Another seed gives another model.
        epochs: At most this many, for a method that trains a network.
        data: The folder of public sets.
        sample_rate: In Hz, for files that do not state theirs.
        channel: For files whose manifest names none; several as "X,Y,Z".
        compute: Where to train.
        observer: Is told of progress.
    """
    observer = observer or Observer()
    suite = one_part(source)
    earlier = start if start is None or isinstance(start, Model) else load_model(start)
    overrides: dict[str, Any] = {} if epochs is None else {"epochs": epochs}

    def resolved(default: str, samples_per_turn: float | None) -> Method:
        choices = choose(suite, [method or (type(earlier.method) if earlier else default)])
        if len(choices) > 1:
            raise InputError(
                f"{method} names several methods, and a model has one. Give each setting one "
                "value, and each file one method."
            )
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
        own = built.settings().get("transfer") if built.pretraining() else None
        if transferred := built.starting_from(earlier.method, transfer or own or DEFAULT_TRANSFER):
            return transferred
        raise InputError(
            f"A model of {earlier.method.name} cannot be transferred to {built.name}. Both must "
            "be of a method that has the setting `transfer`."
        )

    resolved(DEFAULT_METHOD, None)  # so that a bad choice is refused before any data is fetched
    sources = Sources(data, sample_rate, channel)
    sources.check_they_apply(suite)
    corpus = load_corpus(suite, sources, observer.say)
    one_class = len(grouped_by("label", corpus.recordings)) == 1
    return train_model(
        replace(corpus, one_rate=True),
        resolved(HEALTHY_ONLY_METHOD if one_class else DEFAULT_METHOD, corpus.samples_per_turn),
        start=earlier,
        balanced=bool(suite.file.protocol and suite.file.protocol.balanced),
        seed=seed,
        compute=compute,
        observer=observer,
    )


def one_part(source: str | Path) -> Suite:
    suite = load_suite(source)
    if suite.included:
        names = " or ".join(part.name for part in suite.included)
        raise InputError(f"{source} is several suites in one. Name one of them: {names}.")
    return suite
