"""Flax modules as flat dictionaries of arrays, which JAX transforms and safetensors both take."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol

import jax
from flax import nnx

from jaxfault.engine.batch_norm import mask_batch_norms

Weights = dict[str, Any]
"""Arrays by their path in a module, such as "encoder/conv1/kernel"."""


class Architect(Protocol):
    """Whatever builds a network. Hashable by value, since compiled code is cached on it."""

    def build(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module: ...


def name_of(path: tuple[Any, ...]) -> str:
    return "/".join(map(str, path))


def weights_of(module: nnx.Module) -> Weights:
    """All of a module's arrays but its random streams, which every step and call is given anew."""
    leaves = nnx.to_flat_state(nnx.state(module))
    return {
        name_of(path): leaf.get_value() if isinstance(leaf, nnx.Variable) else leaf
        for path, leaf in leaves
        if not isinstance(leaf, nnx.RngState)
    }


def is_under(name: str, paths: tuple[str, ...]) -> bool:
    """Whether a weight or a layer is one of `paths`, or lies inside one.

    >>> is_under("conv1/bias", ("conv1",)), is_under("conv10/bias", ("conv1",))
    (True, False)
    """
    return f"{name}/".startswith(tuple(f"{path}/" for path in paths))


@dataclass(frozen=True)
class Blueprint:
    """One architecture at one input shape and number of classes."""

    architect: Architect
    shape: tuple[int, ...]
    classes: int

    def initial_weights(self, key: jax.Array) -> Weights:
        return weights_of(self.built(key))

    def built(self, key: jax.Array) -> nnx.Module:
        # Flax takes a bare array for data, but not the tracer that stands in for it in a trace.
        for stand_in in (key, jax.numpy.zeros(1) + 1):
            nnx.register_data_type(type(stand_in))
        return self.architect.build(self.shape, self.classes, nnx.Rngs(key))

    def names(self, kind: type = object) -> list[str]:
        """The weights of one kind, such as `nnx.Param`; by default, all."""
        leaves = [each for each in _skeleton(self)[1] if not isinstance(each[1], nnx.RngState)]
        return [name_of(path) for path, leaf in leaves if isinstance(leaf, kind)]

    def for_inference(self, weights: Mapping[str, Any]) -> Any:
        """The module in evaluation mode. A layer that is not given its weights cannot run."""
        model = self._assembled(weights, jax.random.key(0))
        model.eval()
        return model

    def for_training(
        self, weights: Mapping[str, Any], key: jax.Array, frozen: tuple[str, ...] = ()
    ) -> Any:
        """The module in training mode, but for its frozen layers. `key` seeds its dropout."""
        model = self._assembled(weights, key)
        model.train()
        for path, module in nnx.iter_modules(model):
            if name_of(path) in frozen:
                module.eval()
        return model

    def _assembled(self, weights: Mapping[str, Any], key: jax.Array) -> Any:
        graph, leaves = _skeleton(self)

        def filled(number: int, path: Any, leaf: Any) -> Any:
            value = weights.get(name_of(path))
            if isinstance(leaf, nnx.RngKey):
                value = jax.random.split(jax.random.fold_in(key, number), leaf.shape)
            elif isinstance(leaf, nnx.RngCount):
                value = jax.numpy.zeros(leaf.shape, leaf.dtype)
            return leaf.replace(value) if isinstance(leaf, nnx.Variable) else value

        state = {path: filled(number, path, leaf) for number, (path, leaf) in enumerate(leaves)}
        return nnx.merge(graph, nnx.from_flat_state(state))


@lru_cache(maxsize=64)
def _skeleton(blueprint: Blueprint) -> tuple[Any, list[tuple[Any, Any]]]:
    """The module split once, without computing any array."""

    def build() -> nnx.Module:
        model = blueprint.built(jax.random.key(0))
        mask_batch_norms(model)
        return model

    graph, state = nnx.split(nnx.eval_shape(build))
    return graph, list(nnx.to_flat_state(state))
