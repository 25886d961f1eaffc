"""Compiling ahead of time, so that compilation is timed apart from the work."""

from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from typing import Any

import jax

from jaxfault.stopwatch import stage


class Compiled:
    """`function` with its leading arguments fixed, compiled once for each shape of the rest."""

    def __init__(
        self,
        function: Callable[..., Any],
        *static: Hashable,
        precision: str = "highest",
        deterministic: bool = False,
        donate_first: bool = False,
    ) -> None:
        self._recipe = (function, static, precision, deterministic, donate_first)

    def executable(self, *arguments: Any) -> jax.stages.Compiled:
        leaves, structure = jax.tree.flatten(arguments)
        return _compile(*self._recipe, structure, tuple(map(_signature, leaves)))

    def __call__(self, *arguments: Any) -> Any:
        return self.executable(*arguments)(*arguments)


def _signature(leaf: Any) -> jax.ShapeDtypeStruct:
    dtype = jax.dtypes.canonicalize_dtype(leaf.dtype)
    return jax.ShapeDtypeStruct(leaf.shape, dtype, sharding=getattr(leaf, "sharding", None))


@lru_cache(maxsize=256)
def _compile(
    function: Callable[..., Any],
    static: tuple[Hashable, ...],
    precision: str,
    deterministic: bool,
    donate_first: bool,
    structure: Any,
    leaves: tuple[jax.ShapeDtypeStruct, ...],
) -> jax.stages.Compiled:
    options: dict[str, str | bool] = {"xla_cpu_prefer_vector_width": 512}  # type: ignore[dict-item]
    if deterministic:
        options["xla_gpu_deterministic_ops"] = True
    jitted = jax.jit(partial(function, *static), donate_argnums=(0,) if donate_first else ())
    with stage("compilation"), jax.default_matmul_precision(precision):
        return jitted.lower(*jax.tree.unflatten(structure, leaves)).compile(options)
