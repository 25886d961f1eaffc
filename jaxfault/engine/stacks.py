"""A stack of fits on the devices: mapping over it, placing it, and making it fit their memory."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxfault.common.arrays import Ints, padded_size
from jaxfault.common.errors import InputError
from jaxfault.windows.features import Features

_Member = TypeVar("_Member")
_Result = TypeVar("_Result")

_MEMORY_SHARE = 0.8
_SMALLEST_TABLE_BYTES = 2**24  # so that all small tables share their compiled code


def each_fit(mesh: Mesh | None, function: Callable[..., Any], shared: Any, fits: Any) -> Any:
    """`function(*shared, *fit)` for each fit on axis 0: in lockstep on a mesh, or else in turn."""
    if mesh is None:
        return jax.lax.map(lambda fit: function(*shared, *fit), fits)
    split = PartitionSpec(*mesh.axis_names)
    return jax.shard_map(
        lambda shared, fits: jax.vmap(partial(function, *shared))(*fits),
        mesh=mesh,
        in_specs=(PartitionSpec(), split),
        out_specs=split,
        check_vma=False,
    )(shared, fits)


def placed(mesh: Mesh | None, arrays: Any, shared: bool = False) -> Any:
    """Put arrays where the fits run. On a CPU a mapped table is read in place, not copied."""
    if mesh is None:
        return jax.device_put(arrays)
    axes = () if shared else mesh.axis_names
    return jax.device_put(arrays, NamedSharding(mesh, PartitionSpec(*axes)))


def stacked(mesh: Mesh | None, fits: Sequence[Any]) -> Any:
    """The fits' arrays along a new axis 0, with copies so that each device gets as many."""
    spare = -len(fits) % (mesh.size if mesh else 1)
    return jax.tree.map(lambda *arrays: np.stack(arrays), *fits, *[fits[0]] * spare)


def placed_table(mesh: Mesh | None, several: Sequence[Features]) -> tuple[jax.Array, list[Ints]]:
    """One table on the devices that holds all these windows, and the rows of each in it.

    A GPU is sent only the rows that are read, so that a narrower stack needs a smaller table.
    """
    several = Features.in_one_table(several)
    table, rows = several[0].table, [each.rows for each in several]
    if mesh is not None:
        read = np.zeros(len(table), bool)
        read[np.concatenate(rows)] = True
        size = padded_size(max(int(read.sum()), _SMALLEST_TABLE_BYTES // table[0].nbytes))
        if not size <= len(table) < 2 * size:
            table = np.zeros((size, *table.shape[1:]), np.float32)
            np.compress(read, several[0].table, axis=0, out=table[: read.sum()])
            renumbered = read.cumsum() - 1
            rows = [renumbered[each] for each in rows]
    return placed(mesh, table, shared=True), rows


@dataclass
class _TooWideError(Exception):
    excess: float
    """What the stack needs, over what the device has free."""


def check_room(mesh: Mesh | None, program: jax.stages.Compiled, fits: int) -> None:
    """Send a stack back to `within_memory` if its program needs more than is free."""
    if fits > 1 and (free := _free_bytes(mesh)) is not None:
        needs: Any = program.memory_analysis()
        if (excess := needs.temp_size_in_bytes / (free * _MEMORY_SHARE)) > 1:
            raise _TooWideError(excess)


def within_memory(
    mesh: Mesh | None,
    work: Callable[[Sequence[_Member]], list[_Result]],
    fits: Sequence[_Member],
) -> list[_Result]:
    """`work` of the fits, in stacks as wide as the devices hold; without a mesh, one by one."""
    width = len(fits) if mesh else 1
    results: list[_Result] = []
    while stack := fits[len(results) :][:width]:
        try:
            results += work(stack)
        except _TooWideError as error:
            width = math.ceil(len(stack) / math.ceil(error.excess))
        # JAX raises the one from a program's first call, and the other from its later ones.
        except (jax.errors.JaxRuntimeError, ValueError) as error:
            if "RESOURCE_EXHAUSTED" not in str(error):
                raise
            if len(stack) == 1:
                raise InputError(
                    "The device has too little free memory for even one fit. Use a smaller "
                    "batch_size or fewer windows, or end other programs that use it."
                ) from error
            width = len(stack) // 2
    return results


def _free_bytes(mesh: Mesh | None) -> int | None:
    memory = mesh.devices.flat[0].memory_stats() if mesh else None
    return memory["bytes_limit"] - memory["bytes_in_use"] if memory else None
