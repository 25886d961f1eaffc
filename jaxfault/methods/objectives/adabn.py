"""AdaBN (Li et al. 2016): train on the source, then give batch norm the target's statistics."""

from dataclasses import replace
from typing import Any

import jax
import numpy as np
from flax import nnx
from jax import Array
from pydantic import Field

from jaxfault.common.errors import InputError
from jaxfault.engine.compiling import Compiled
from jaxfault.engine.fits import Fitted
from jaxfault.engine.rewriting.interpreter import rewritten
from jaxfault.engine.weights import Blueprint, Weights
from jaxfault.methods.objectives.base import Objective, embedding_of, layers_of, logits_of
from jaxfault.windows.features import Features

_BATCH = 256


class AdaBn(Objective):
    adapts = True
    sums_over_windows = False
    traced = ("target_share",)

    target_share: float = Field(1, ge=0, le=1)
    """How far the statistics move from the source's to the target's."""

    def own_module(self, model: Any, inputs: Array, rngs: nnx.Rngs) -> None:
        if not layers_of(model, nnx.BatchNorm):
            raise InputError("The objective adabn needs a network with an `nnx.BatchNorm` layer.")

    def adapt(self, method: Any, fitted: Fitted, target: Features) -> Fitted:
        blueprint = method.blueprint(fitted.shape, fitted.classes)
        weights = jax.device_put({name: fitted.weights[name] for name in blueprint.names()})
        # Windows come recording by recording, and a batch must be a fair sample of them all.
        # The last one is filled up from the first.
        order = np.random.default_rng(0).permutation(len(target))
        mixed = target[np.resize(order, -(-len(order) // _BATCH) * _BATCH)]
        program = Compiled(_batch_moments, (blueprint,))
        batches = [program(weights, block) for block in mixed.blocks(_BATCH)]
        moments = jax.tree.map(lambda *each: np.stack(each), *batches)
        moved = {}
        for layer, (means, variances) in moments.items():
            pooled = {"mean": means.mean(0), "var": variances.mean(0) + means.var(0)}
            for name, of_target in pooled.items():
                of_source = fitted.weights[path := f"{layer}/{name}"]
                moved[path] = (1 - self.target_share) * of_source + self.target_share * of_target
        return replace(fitted, weights=fitted.weights | moved)


def _batch_moments(blueprint: Blueprint, weights: Weights, inputs: Array) -> Any:
    """Each batch norm's mean and variance on one batch, with dropout off."""

    def measure() -> Weights:
        model = blueprint.for_inference(weights)
        norms = layers_of(model, nnx.BatchNorm)
        for norm in norms.values():
            norm.use_running_average, norm.momentum = False, 0.0
        logits_of(model, embedding_of(model, inputs))
        return {path: (norm.mean[...], norm.var[...]) for path, norm in norms.items()}

    return rewritten(measure)
