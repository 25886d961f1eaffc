"""Pooling as steps on slices, axis by axis.

`reduce_window` has a slow gradient, and on a GPU an unrepeatable one.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxfault.engine.rewriting.axes import Axis, barrier

_FEW_TAPS = 8
_MOST_SLICES = 256


def sum_pool(signal: Array, **params: Any) -> Array | None:
    return _pool(signal, 0, jnp.add, jnp.sum, **params)


def max_pool(signal: Array, **params: Any) -> Array | None:
    return _pool(signal, -jnp.inf, _greater, _greatest, **params)


def max_pool_cotangent(cotangent: Array, signal: Array, select_prim: Any, **params: Any) -> Any:
    """`select_and_scatter_add`, which a custom derivative makes of max-pooling."""
    if select_prim is not jax.lax.ge_p:
        return None
    pooled, transpose = jax.vjp(partial(max_pool, **params), signal)
    return None if pooled is None else transpose(cotangent)[0]


def _pool(
    signal: Array,
    fill: float,
    of_two: Callable[[Array, Array], Array],
    along: Callable[[Array, int], Array],
    *,
    window_dimensions: Sequence[int],
    window_strides: Sequence[int],
    padding: Sequence[tuple[int, int]],
    base_dilation: Sequence[int] = (),
    window_dilation: Sequence[int] = (),
) -> Array | None:
    ones = (1,) * signal.ndim
    columns = (
        window_dimensions,
        window_strides,
        padding,
        base_dilation or ones,
        window_dilation or ones,
    )
    axes = [Axis(*values) for values in zip(signal.shape, *columns, strict=True)]
    if not jnp.issubdtype(signal.dtype, jnp.floating) or any(
        axis.outputs < 1 or (axis.taps > _MOST_SLICES and not _tiles(axis)) for axis in axes
    ):
        return None
    for place, axis in reversed(list(enumerate(axes))):  # of equal maxima, the first then wins
        if axis.taps > _FEW_TAPS and _tiles(axis):
            whole = axis.spread(signal, place, fill, axis.outputs * axis.taps)
            folded = *whole.shape[:place], axis.outputs, axis.taps, *whole.shape[place + 1 :]
            signal = along(barrier(whole).reshape(folded), place + 1)
        elif axis != (axis.length, 1, 1, (0, 0), 1, 1):
            signal = reduce(of_two, axis.under_each_tap(signal, place, fill))
    return barrier(signal)


def _tiles(axis: Axis) -> bool:
    """Whether its windows lie end to end."""
    return axis.dilation == 1 and (axis.stride == axis.taps or axis.outputs == 1)


@jax.custom_jvp
def _greater(left: Array, right: Array) -> Array:
    """`jnp.maximum` would share the gradient between equals, where pooling gives it to one."""
    return jnp.maximum(left, right)


@_greater.defjvp
def _greater_jvp(pair: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    return _greater(*pair), jnp.where(pair[0] >= pair[1], *tangents)


@partial(jax.custom_jvp, nondiff_argnums=(1,))
def _greatest(values: Array, axis: int) -> Array:
    return values.max(axis)


@_greatest.defjvp
def _greatest_jvp(axis: int, primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    (values,), (tangent,) = primals, tangents
    greatest = _greatest(values, axis)
    places = jax.lax.broadcasted_iota(jnp.float32, values.shape, axis)
    winners = jnp.where(values == jnp.expand_dims(greatest, axis), places, jnp.inf)
    return greatest, jnp.where(places == winners.min(axis, keepdims=True), tangent, 0).sum(axis)
