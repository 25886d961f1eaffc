"""The models that a run has kept."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.diagnosis.model import Model, load_model
from jaxfault.methods.base import Method
from jaxfault.results.folder import RunFolder
from jaxfault.results.run import Run, load_run


def kept_model(
    run: Run | str | Path,
    method: str | None = None,
    task: str | None = None,
    seed: int = 0,
    own_methods: Sequence[type[Method]] = (),
) -> Model:
    """The model behind some rows of the scores of a run that was made with `keep_models`.

    Args:
        run: The run, or its folder.
        method: As in the scores, such as "cnn[tuned]". It can be left out if there is one alone.
        task: Likewise.
        seed: From 0.
        own_methods: The class of a method of your own, since a model holds no code.
    """
    run = run if isinstance(run, Run) else load_run(run)
    parts = {each.name: part for part in run.record.parts for each in part.tasks}
    task = _one("task", task, parts)
    part = parts[task]
    method = _one("method", method, [name for name in part.methods if task in part.seeds_of(name)])
    if seed not in range(seeds := part.seeds_of(method)[task]):
        raise InputError(f"{method} has seeds 0 to {seeds - 1} on {task}, and not {seed}.")
    if choices := part.methods[method].choices:
        method = choices[task].variant
    fits = run.fits.reindex(columns=["method", "seed", "tasks", "model"], fill_value="")
    own = fits[(fits.method == method) & (fits.seed == seed)]
    key = next((fit.model for fit in own.itertuples() if task in fit.tasks), "")
    if not (path := RunFolder(run.path).weights(key)).is_file():
        raise InputError(
            f"{run.path} has not kept the model of {method} for {task} with seed {seed}. Give "
            "the run's command again with --keep-models, or keep_models=True."
        )
    # Variants that share a fit, as those of k do, share its file.
    model, settings = load_model(path, own_methods), part.methods[method].settings
    model.facts.settings |= {k: v for k, v in settings.items() if k in model.facts.settings}
    return replace(model, method=model.method.checked(model.facts.settings, method))


def _one(kind: str, name: str | None, known: Collection[str]) -> str:
    if name is None and len(known) > 1:
        raise InputError(f"This run has several {kind}s. Name one of: {', '.join(known)}.")
    if name is not None and name not in known:
        raise InputError(unknown_name(kind, name, known))
    return name or next(iter(known))
