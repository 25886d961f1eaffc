"""Signals as matrices, (channels, positions × batch), with the batch running fastest.

A shift by one position is then a shift by `batch` columns, and a convolution is a matrix product.
Under `vmap` that becomes a batched product, where `lax.conv` would become a grouped convolution,
many times slower. Every other step is a pass along whole rows, which XLA vectorises well.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

_Pair = tuple[Array, Array]


def to_phases(windows: Array, phases: int) -> Array:
    """(batch, samples) to (phases, samples / phases × batch): neighbouring samples as rows."""
    return settled(windows.reshape(len(windows), -1, phases).transpose(2, 1, 0).reshape(phases, -1))


def padded(rows: Array, before: int, after: int) -> Array:
    """With so many columns of zeros at each end; a negative number cuts columns off."""
    return jax.lax.pad(rows, 0.0, [(0, 0, 0)] * (rows.ndim - 1) + [(before, after, 0)])


def shifted(rows: Array, columns: int) -> Array:
    return padded(rows, columns, -columns)


def pairs(signal: Array, batch: int) -> _Pair:
    """The even positions and the odd. A last one without a partner is dropped."""
    whole = signal[:, : signal.shape[1] // (2 * batch) * 2 * batch]
    even, odd = jnp.split(settled(whole).reshape(-1, 2 * batch), 2, axis=1)
    return settled(even).reshape(len(signal), -1), settled(odd).reshape(len(signal), -1)


def settled(array: Array) -> Array:
    """The same values, computed once and laid out in memory as their shape says; the gradient too.

    Otherwise XLA works a cheap step out again inside each of its users, or leaves a transposition
    to them, and the loops that result do not vectorise.
    """
    flat: Array = jax.lax.optimization_barrier(array.ravel())
    return flat.reshape(array.shape)


def affine(matrix: Array, bias: Array, rows: Array) -> Array:
    """The bias rides on rows of ones, which also round their number up to a vector's width."""
    spare = 4 - len(rows) if len(rows) < 4 else 8 - len(rows) % 8
    matrix = jnp.concatenate([matrix, padded(bias[:, None], 0, spare - 1)], axis=1)
    return product(matrix, jnp.concatenate([rows, jnp.ones((spare, rows.shape[1]))]))


@jax.custom_vjp
def product(left: Array, right: Array) -> Array:
    """`left @ right`, with gradients in the forms that a CPU computes fastest."""
    return left @ right


def _product_backward(saved: _Pair, slope: Array) -> _Pair:
    # XLA's fast kernel reads its left side in place, row by row, and repacks its right side. So
    # the left must not be a transposed view, and the right should be the smaller.
    left, right = saved
    for_left = slope @ right.T if len(slope) >= len(right) else settled(right @ slope.T).T
    return for_left, settled(left.T) @ slope


product.defvjp(lambda left, right: (left @ right, (left, right)), _product_backward)


@jax.custom_vjp
def dense_product(kernel: Array, rows: Array) -> Array:
    """`rows.T @ kernel`, for a kernel so large that it must never be transposed."""
    return settled(rows.T) @ kernel


def _dense_product_backward(saved: _Pair, slope: Array) -> _Pair:
    kernel, rows = saved
    return rows @ slope, kernel @ slope.T


dense_product.defvjp(lambda *both: (dense_product(*both), both), _dense_product_backward)


@jax.custom_vjp
def rectified_max(left: Array, right: Array, shared: Array) -> Array:
    """Max-pooling and a ReLU, of `shared + left` and `shared + right`.

    `reduce_window` would have a slow gradient, and on a GPU an unrepeatable one.
    """
    return settled(jnp.maximum(jnp.maximum(left, right) + shared, 0))


def _rectified_max_forward(left: Array, right: Array, shared: Array) -> tuple[Array, Any]:
    pooled = rectified_max(left, right, shared)
    return pooled, (pooled, left >= right, shared)


def _rectified_max_backward(saved: Any, slope: Array) -> tuple[Array, Array, Array]:
    pooled, left_won, shared = saved
    slope = settled(jnp.where(pooled > 0, slope, 0))
    for_shared = slope if shared.shape == slope.shape else slope.sum(axis=1, keepdims=True)
    return jnp.where(left_won, slope, 0), jnp.where(left_won, 0, slope), for_shared


rectified_max.defvjp(_rectified_max_forward, _rectified_max_backward)
