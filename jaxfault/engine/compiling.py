"""Compiling ahead of time, so that compilation is timed apart from the work."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import jax

from jaxfault.common.stopwatch import stage
from jaxfault.engine.platform import for_cpu

_CPU_OPTIONS = {
    "xla_backend_optimization_level": 2,  # 3 takes longer, and its code is no faster
    "xla_cpu_prefer_vector_width": 512,  # where the processor has such vectors; XLA stops at 256
    # In JAX 0.10 this pass removes barriers before fusion, which is what they are there to stop.
    "xla_disable_hlo_passes": "cse_barrier_expander",
}


@dataclass(frozen=True)
class Compiled:
    """`function` with its leading arguments fixed, compiled once for each shape of the rest."""

    function: Callable[..., Any]
    static: tuple[Hashable, ...]
    precision: str = "highest"
    deterministic: bool = False
    donate_first: bool = False

    def __call__(self, *arguments: Any) -> Any:
        return self.executable(*arguments)(*arguments)

    def executable(self, *arguments: Any) -> jax.stages.Compiled:
        leaves, structure = jax.tree.flatten(arguments)
        return _compile(self, structure, tuple(map(_signature, leaves)))


def _signature(leaf: Any) -> Hashable:
    dtype = jax.dtypes.canonicalize_dtype(leaf.dtype, allow_extended_dtype=True)
    return leaf.shape, dtype, getattr(leaf, "sharding", None)


@lru_cache(maxsize=256)
def _compile(recipe: Compiled, structure: Any, leaves: tuple[Any, ...]) -> jax.stages.Compiled:
    shapes = [jax.ShapeDtypeStruct(shape, dtype, sharding=where) for shape, dtype, where in leaves]
    devices = {device for _, _, where in leaves if where for device in where.device_set}
    options: dict[str, Any] = {"xla_gpu_deterministic_ops": True} if recipe.deterministic else {}
    if on_cpu := all(device.platform == "cpu" for device in devices):
        options |= _CPU_OPTIONS
    function = partial(recipe.function, *recipe.static)
    jitted = jax.jit(function, donate_argnums=(0,) if recipe.donate_first else ())
    with stage("compilation"), jax.default_matmul_precision(recipe.precision), for_cpu(on_cpu):
        return jitted.lower(*jax.tree.unflatten(structure, shapes)).compile(options)
