"""Any convolution, brought down to one along a single axis, with channels last and no groups."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxfault.engine.rewriting.axes import Axis
from jaxfault.engine.rewriting.products import along_one_axis


def convolve(
    signal: Array,
    kernel: Array,
    *,
    dimension_numbers: Any,
    feature_group_count: int,
    batch_group_count: int,
    **params: Any,
) -> Array | None:
    """`lax.conv_general_dilated`, from its parameters as a trace holds them."""
    of_signal, of_kernel, of_result = dimension_numbers
    signal = signal.transpose(of_signal[0], *of_signal[2:], of_signal[1])
    kernel = kernel.transpose(*of_kernel[2:], of_kernel[1], of_kernel[0])
    keys = "window_strides", "padding", "lhs_dilation", "rhs_dilation"
    each = zip(signal.shape[1:-1], kernel.shape[:-2], *(params[key] for key in keys), strict=True)
    axes = [Axis(*values) for values in each]
    dtype = params["preferred_element_type"] or signal.dtype
    signal, kernel, real = (
        signal.astype(dtype),
        kernel.astype(dtype),
        jnp.issubdtype(dtype, jnp.floating),
    )
    if not (real and signal.size and axes and all(axis.outputs > 0 for axis in axes)):
        return None
    if batch_group_count > 1:
        parts = signal.reshape(batch_group_count, -1, *signal.shape[1:])
        result = _in_groups(axes, jnp.moveaxis(parts, 0, -2), kernel)
    elif feature_group_count > 1:
        parts = signal.reshape(*signal.shape[:-1], feature_group_count, -1)
        result = _in_groups(axes, parts, kernel)
    else:
        result = _ungrouped(axes, signal, kernel)
    places = of_result[0], *of_result[2:], of_result[1]
    return jnp.moveaxis(result, range(result.ndim), places)


def _in_groups(axes: Sequence[Axis], parts: Array, kernel: Array) -> Array:
    """`parts` has the groups on its last axis but one."""
    groups, width = parts.shape[-2:]
    if width == 1 and math.prod(kernel.shape[:-2]) <= math.prod(axis.outputs for axis in axes):
        return _depthwise(axes, jnp.repeat(parts[..., 0], kernel.shape[-1] // groups, -1), kernel)
    kernels = kernel.reshape(*kernel.shape[:-1], groups, -1)
    result = jax.vmap(partial(_ungrouped, axes), -2, -2)(parts, kernels)
    return result.reshape(*result.shape[:-2], -1)


def _depthwise(axes: Sequence[Axis], signal: Array, kernel: Array) -> Array:
    """Each channel by itself: too little work for a product, so it is a weighted sum of shifts."""
    shifts = [signal]
    for place, axis in enumerate(axes, 1):
        shifts = [shift for each in shifts for shift in axis.under_each_tap(each, place, 0)]
    taps = product(*map(range, kernel.shape[:-2]))
    weights = (jnp.broadcast_to(kernel[tap][0], shifts[0].shape) for tap in taps)
    return reduce(jnp.add, map(jnp.multiply, shifts, weights))


def _ungrouped(axes: Sequence[Axis], signal: Array, kernel: Array) -> Array:
    """The first axis's taps become more channels, and its positions more of the batch."""
    first, *rest = axes
    if not rest:
        return along_one_axis(first, signal, kernel)
    rows = jnp.concatenate(first.under_each_tap(signal, 1, 0), axis=-1)
    wider = jnp.moveaxis(kernel, 0, -3).reshape(*kernel.shape[1:-2], -1, kernel.shape[-1])
    result = _ungrouped(rest, rows.reshape(-1, *rows.shape[2:]), wider)
    return result.reshape(len(signal), -1, *result.shape[1:])
