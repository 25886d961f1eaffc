"""One stage at one size, on random inputs. `jaxfault profile` and bench/ both time these."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import jax
import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.stopwatch import stage
from jaxfault.engine.device import current_compute
from jaxfault.engine.fits import Domains, Fitted, TrainingSet
from jaxfault.engine.learner import Batch
from jaxfault.engine.loop import Loop, State
from jaxfault.engine.rewriting.interpreter import rewritten
from jaxfault.engine.spectra import spectra_on_device
from jaxfault.engine.training import train
from jaxfault.methods.neighbors.approximate import SEARCH_WIDTH, ApproximateIndex
from jaxfault.methods.neighbors.exact import exact_search
from jaxfault.methods.objectives.base import embedding_of
from jaxfault.methods.trained import TrainedMethod
from jaxfault.suites.variants import methods_named
from jaxfault.windows.features import Features
from jaxfault.windows.views import Facts, Spectrum, Waveform

Stage = Literal["fft", "encoder", "train", "neighbors"]

CLASSES = 4
K = 5
LATENTS = 20
_WARM_UP_REFERENCES = 20_000  # a small graph would leave some of the code unused


@dataclass(frozen=True)
class Case:
    stage: Stage
    method: str = ""
    """A network's name or file; for neighbours, exact or approx."""
    window: int = 1024
    windows: int = 1024
    """In a call; for training, in an epoch of one fit."""
    batch: int = 32
    stack: int = 1
    epochs: int = 1
    references: int = 0
    width: float = SEARCH_WIDTH
    """Of the approximate search."""

    @property
    def name(self) -> str:
        if self.stage == "fft":
            return f"fft {self.window}"
        if self.stage == "neighbors":
            width = f" width {self.width:g}" * (self.method == "approx")
            return f"{self.method} k-NN {self.references:,}{width}"
        words = [self.stage, self.method, str(self.window)]
        words += [f"batch {self.batch}" * (self.batch != Case.batch)]
        return " ".join(filter(None, [*words, f"{self.stack} seeds" * (self.stack > 1)]))

    @property
    def total(self) -> int:
        return self.windows * self.epochs * self.stack


class Workload(NamedTuple):
    run: Callable[[Floats], Any]
    """Returns host arrays, so it has waited for the device."""
    draw: Callable[[np.random.Generator], Floats]
    """Fresh, non-zero inputs for `run`."""
    cost: Callable[[], tuple[float, float]]
    """A call's floating-point operations, and the bytes that it cannot avoid moving."""
    recall: Callable[[Floats, Any], float] | None = None


def workload(case: Case) -> Workload:
    return {"fft": _fft, "encoder": _encoder, "train": _train, "neighbors": _neighbors}[case.stage](
        case
    )


def latents(rng: np.random.Generator, count: int) -> Floats:
    """Points in 40 elongated clusters, as recordings make in a latent space."""
    layout = np.random.default_rng(0)
    centres, axes = 3 * layout.random((40, LATENTS)), layout.normal(0, 0.2, (40, 6, LATENTS))
    cluster = rng.integers(40, size=count)
    spread = np.einsum("na,nad->nd", rng.normal(size=(count, 6)), axes[cluster])
    points: Floats = centres[cluster] + spread + rng.normal(0, 0.02, (count, LATENTS))
    return points.astype(np.float32)


def _uniform(*shape: int) -> Callable[[np.random.Generator], Floats]:
    return lambda rng: rng.random(shape, np.float32)


def _fft(case: Case) -> Workload:
    view, samples = Spectrum(case.window, case.window), case.windows * case.window
    starts = np.arange(case.windows) * case.window

    def run(signal: Floats) -> Floats:
        if current_compute().mesh() is None:
            return view.features(signal, starts, Facts(1))
        return spectra_on_device(Waveform(case.window).features(signal, starts, Facts(1)))

    flops = 2.5 * samples * np.log2(case.window)
    return Workload(run, _uniform(samples), lambda: (flops, 6 * samples))


def _untrained(case: Case) -> tuple[TrainedMethod, Fitted]:
    settings = {"window": case.window, "batch_size": case.batch, "epochs": case.epochs}
    (method,) = methods_named(case.method, settings | {"patience": None}).values()
    assert isinstance(method, TrainedMethod)
    one = method.view().features(np.ones(case.window, np.float32), np.arange(1), Facts(1))
    fitted = Fitted({}, tuple(map(str, range(CLASSES))), one.shape[1:])
    blueprint = method.blueprint(fitted.shape, fitted.classes)
    layout = jax.eval_shape(blueprint.initial_weights, jax.random.key(0))
    rng = np.random.default_rng(0)
    for name, array in layout.items():
        values = (
            rng.normal(0, 0.05, array.shape) if name.endswith("kernel") else np.ones(array.shape)
        )
        fitted.weights[name] = values.astype(np.float32)
    return method, fitted


def _encoder(case: Case) -> Workload:
    method, fitted = _untrained(case)

    def cost() -> tuple[float, float]:
        blueprint = method.blueprint(fitted.shape, fitted.classes)

        def embed(weights: Any, inputs: Any) -> Any:
            return rewritten(lambda: embedding_of(blueprint.for_inference(weights), inputs))

        flops = _flops(embed, fitted.weights, np.ones((32, *fitted.shape), np.float32))
        return flops / 32 * case.total, 2 * case.window * case.total + _bytes(fitted)

    return Workload(
        lambda spectra: method.embed(fitted, Features.of(spectra)),
        _uniform(case.windows, *fitted.shape),
        cost,
    )


def _train(case: Case) -> Workload:
    method, fitted = _untrained(case)
    blueprint, schedule = (
        method.blueprint(fitted.shape, fitted.classes),
        method.schedule(fitted.shape),
    )
    labels, everything = np.arange(case.windows) % CLASSES, np.ones(case.windows, bool)

    def run(inputs: Floats) -> Any:
        features = Features.of(inputs)
        target = features if method.sees_target() else None
        one = TrainingSet(features, labels, fitted.classes, 0, everything, everything, target)
        fits = [(method, replace(one, seed=seed)) for seed in range(case.stack)]
        return train(blueprint, schedule, fits)

    def cost() -> tuple[float, float]:
        ones: Any = np.ones((case.batch, *fitted.shape), np.float32)
        column, key = ones[:, 0], jax.random.key(0)
        whole = column.astype(np.int32)
        batch = Batch(ones, whole, column, column, ones, Domains(*[whole] * 3), column[0], key)

        def gradient(weights: Any, batch: Batch) -> Any:
            loop = Loop(method, blueprint, schedule, None)
            return loop.gradient(method, State(weights, {}, ()), {}, batch)

        # Each step reads and writes the weights, their gradient and at least one moment.
        step = _flops(gradient, fitted.weights, batch), ones.nbytes + 6 * _bytes(fitted)
        return step[0] * case.total / case.batch, step[1] * case.total / case.batch

    return Workload(run, _uniform(case.windows, *fitted.shape), cost)


def _neighbors(case: Case) -> Workload:
    references = latents(np.random.default_rng(1), case.references)
    moved = 4 * LATENTS * (case.references + case.windows)

    def draw(rng: np.random.Generator) -> Floats:
        return latents(rng, case.windows)

    if case.method == "exact":
        flops = 2 * LATENTS * case.references * case.windows
        return Workload(lambda q: exact_search(references, q, K), draw, lambda: (flops, moved))
    with stage("compilation"):  # numba's, so that it is not taken for building
        ApproximateIndex(references[:_WARM_UP_REFERENCES], "euclidean", K).search(references[:2], K)
    graph = ApproximateIndex(references, "euclidean", K)
    return Workload(
        lambda queries: graph.search(queries, K, case.width),
        draw,
        lambda: (0, moved),
        lambda queries, found: graph.recall(queries, found[0]),
    )


def _flops(function: Callable[..., Any], *arguments: Any) -> float:
    """Counted for a CPU on any device: a GPU's backend counts nothing until it has compiled."""
    on_host = jax.device_put(arguments, jax.devices("cpu")[0])
    analysis: Any = jax.jit(function).lower(*on_host).cost_analysis()
    return float(analysis["flops"])


def _bytes(fitted: Fitted) -> int:
    return sum(array.nbytes for array in fitted.weights.values())
