"""`jaxfault.check_method`: finding the mistakes in a method that would not show in its scores."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jax
import numpy as np
from flax import nnx
from jax.flatten_util import ravel_pytree

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.data.recording import Recording
from jaxfault.data.rig import simulate_rig
from jaxfault.data.spec import DataSpec
from jaxfault.engine.compiling import Compiled
from jaxfault.engine.device import Compute
from jaxfault.engine.fits import Domains, Fitted, TrainingSet
from jaxfault.engine.learner import Batch
from jaxfault.engine.loop import Loop, State
from jaxfault.methods.base import Method
from jaxfault.methods.mistakes import located
from jaxfault.methods.pipeline import fit_parts, predict
from jaxfault.methods.rehearsal import rehearsal_set
from jaxfault.methods.trained import TrainedMethod
from jaxfault.results.model_file import load_fit, save_fit
from jaxfault.suites.variants import MethodRequest, methods_named
from jaxfault.windows.features import Features
from jaxfault.windows.tiling import evenly, window_starts
from jaxfault.windows.views import Facts

_WINDOWS_A_CLASS = 10
_TOLERANCE = 1e-3  # of the largest value: far above rounding, and far below a true dependence


def check_method(method: MethodRequest) -> None:
    """Fit a method briefly to simulated windows, and raise `InputError` with all that is wrong.

    A window's answer must not depend on the windows beside it, padding must teach nothing, and a
    model must give the same answers once it has been saved and opened.

    Args:
        method: As for `run`: a name such as "cnn[epochs=5]", a method file, a class or an instance.
    """
    _, recordings = simulate_rig(DataSpec.model_validate({"simulated": {"bearings": 1}}))
    by_label, problems = {recording.label: recording for recording in recordings}, []
    for name, built in methods_named(method, {"epochs": 1}).items():
        with Compute().activated(), located(type(built)):
            training = _training_set(built, by_label)
            problems += [f"{name}: {problem}" for problem in _problems(built, training)]
    if problems:
        raise InputError("\n".join(problems))


def _problems(method: Method, training: TrainingSet) -> Iterator[str]:
    (fitted,) = fit_parts([(method, training)])
    windows = np.asarray(training.features)
    answers = _answers(method, fitted, windows)
    # A few windows of one class, in other places, beside much louder ones.
    few = _answers(method, fitted, np.concatenate([10 * windows[-2:], windows[:3]]))
    if _differ([each[:3] for each in answers], [each[2:] for each in few]):
        yield (
            "a window's answer depends on the other windows in its batch. Look for a statistic "
            "over the first axis, or a batch norm or a dropout that is forced to train."
        )
    if isinstance(method, TrainedMethod) and _padding_teaches(method, fitted, training):
        yield (
            "padding changes what it learns. Weigh each window's loss by `batch.weights`, and "
            "leave the rows where `batch.mask` is 0 out of any statistic over the batch."
        )
    with TemporaryDirectory(prefix="jaxfault-") as folder:
        save_fit(path := Path(folder, "model"), fitted, {})
        # Whatever it keeps outside its weights now belongs to another fit.
        other = Features.of(3 * windows[::-1])
        fit_parts([(method, replace(training, features=other, target=training.target and other))])
        opened = method.checked(method.settings(), method.name), load_fit(path)[0]
    if _differ(answers, _answers(*opened, windows)):
        yield (
            "its model answers otherwise once it has been saved and opened. Keep all that it "
            "learns in the fit's weights, and nothing in the method, its class or its module."
        )


def _training_set(method: Method, by_label: dict[str, Recording]) -> TrainingSet:
    """Some windows of one recording of each class."""
    view, parts = method.view(), []
    for _, recording in sorted(by_label.items()):
        starts = np.resize(window_starts(recording, view)[0], _WINDOWS_A_CLASS)
        parts.append(view.features(recording.signal, starts, Facts.of(recording)))
    features = Features.of(np.concatenate(parts))
    labels = np.arange(len(parts)).repeat(_WINDOWS_A_CLASS)
    training = rehearsal_set(method, features, labels, tuple(sorted(by_label)))
    earlier = method.pretraining()
    return replace(training, pretrained=earlier.fit(training) if earlier else None)


def _answers(method: Method, fitted: Fitted, windows: Floats) -> list[Floats]:
    answer = next(predict([method], fitted, Features.of(windows)))
    return [answer.embedding, answer.probabilities]


def _padding_teaches(method: TrainedMethod, fitted: Fitted, training: TrainingSet) -> bool:
    """Whether a step changes when the second half of its batch, being padding, does."""
    training = method.prepared(training)
    blueprint, frozen = method.blueprint(fitted.shape, fitted.classes), method.phases()[-1].frozen
    loop = Loop(method, blueprint, replace(method.schedule(fitted.shape), frozen=frozen), None)
    weights = {name: fitted.weights[name] for name in blueprint.names()}
    parameters = {name: weights.pop(name) for name in blueprint.names(nnx.Param)}
    mask: Any = np.array([1, 0], np.float32).repeat(4)

    def step(rows: Any, gain: float) -> Any:
        inputs: Any = np.array(training.features[rows])
        inputs[mask == 0] *= gain
        batch = Batch(
            inputs=inputs,
            labels=training.labels[rows],
            mask=mask,
            weights=mask / mask.sum(),
            target=None if training.target is None else 2 * inputs,
            domains=Domains(*[rows % 2] * 3),
            progress=jax.numpy.float32(0.5),
            key=jax.random.key(0),
        )
        state = State(parameters, weights, ())
        (losses, statistics), gradient = Compiled(Loop.gradient, (loop, method))(state, {}, batch)
        return [*losses.values(), ravel_pytree(gradient)[0], *statistics.values()]

    rows = evenly(len(training.features), len(mask)).reshape(-1, 2).T.ravel()
    return _differ(step(rows, 1), step(np.where(mask, rows, rows[0]), 3))


def _differ(these: list[Any], those: list[Any]) -> bool:
    return not all(
        np.allclose(a, b, rtol=0, atol=_TOLERANCE * np.abs(a).max(initial=0), equal_nan=True)
        for a, b in zip(these, those, strict=True)
    )
