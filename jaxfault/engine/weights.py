"""Flax modules as flat dictionaries of arrays, which JAX transforms and safetensors both take."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol

import jax
from flax import nnx

Weights = dict[str, Any]
"""Arrays by their path in a module, such as "encoder/conv1/kernel"."""


class Architect(Protocol):
    """Whatever builds a network. Hashable by value, since compiled code is cached on it."""

    def network(self, shape: tuple[int, ...], classes: int, rngs: nnx.Rngs) -> nnx.Module: ...


def _name(path: tuple[Any, ...]) -> str:
    return "/".join(map(str, path))


def weights_of(module: nnx.Module) -> Weights:
    return {_name(path): leaf.get_value() for path, leaf in nnx.to_flat_state(nnx.state(module))}


@dataclass(frozen=True)
class Blueprint:
    """One architecture at one input shape and number of classes."""

    architect: Architect
    shape: tuple[int, ...]
    classes: int

    def initial_weights(self, key: jax.Array) -> Weights:
        return weights_of(self.architect.network(self.shape, self.classes, nnx.Rngs(key)))

    def names(self, kind: type[nnx.Variable[Any]] = nnx.Variable) -> list[str]:
        """The weights of one kind, such as `nnx.Param`."""
        return [_name(path) for path, leaf in _skeleton(self)[1] if isinstance(leaf, kind)]

    def assemble(self, weights: Mapping[str, Any]) -> Any:
        """The module that holds these weights. A layer that is not given its own cannot run."""
        graph, leaves = _skeleton(self)
        filled = {path: leaf.replace(weights.get(_name(path))) for path, leaf in leaves}
        return nnx.merge(graph, nnx.from_flat_state(filled))


@lru_cache(maxsize=64)
def _skeleton(blueprint: Blueprint) -> tuple[Any, list[tuple[Any, Any]]]:
    """The module split once, without computing any array."""

    def build() -> nnx.Module:
        return blueprint.architect.network(blueprint.shape, blueprint.classes, nnx.Rngs(0))

    graph, state = nnx.split(nnx.eval_shape(build))
    return graph, list(nnx.to_flat_state(state))
