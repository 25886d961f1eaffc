"""The obvious JAX: stock Flax convolutions, stacked by `vmap`, on the same engine."""

from collections.abc import Callable
from typing import Any

import numpy as np
from flax import nnx

from jaxfault.engine.device import Compute
from jaxfault.engine.learner import Batch
from jaxfault.engine.training import Fit
from jaxfault.engine.training import train as train_fits
from jaxfault.engine.weights import Blueprint
from jaxfault.methods.mlcae_knn import MlcaeKnn
from jaxfault.methods.network import cross_entropy
from jaxfault.methods.pccnn import Pccnn
from jaxfault.nn.tuned.pccnn import Backbone, noisy, unit_range
from jaxfault.profiling.workloads import CLASSES, Case
from jaxfault.windows.features import Features
from tests.plain_networks import PlainMlcae, PlainPccnn


class _Mlcae(MlcaeKnn):
    def network(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> Any:
        return PlainMlcae(shape[0], rngs)


class _Pccnn(Pccnn):
    def network(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> Any:
        return PlainPccnn(Backbone.width(shape[0]), classes, rngs)

    def loss(self, model: Any, batch: Batch) -> Any:
        spectra = unit_range(noisy(batch.inputs, self.noise, batch.key))
        return cross_entropy(model(spectra, frozen=False), batch)


def train(case: Case) -> Callable[[Any], Any]:
    method = (_Pccnn if case.method == "pccnn" else _Mlcae)(epochs=case.epochs, patience=None)
    blueprint = Blueprint(method, (case.window // 2,), CLASSES)
    labels = np.arange(case.windows) % CLASSES

    def run(spectra: Any) -> Any:
        fits = [Fit(seed, Features.of(spectra), labels) for seed in range(case.stack)]
        with Compute(stacked=True).activated():
            return train_fits(method, blueprint, fits)

    return run
