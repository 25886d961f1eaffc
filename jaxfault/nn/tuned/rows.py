"""Signals as matrices, (channels, positions × batch), with the batch running fastest.

A shift by one position is then a shift by `batch` columns, and a convolution is a matrix product.
Under `vmap` that becomes a batched product, where `lax.conv` would become a grouped convolution,
many times slower. Every other step is a pass along whole rows, which XLA vectorises well.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxfault.engine.rewriting.axes import barrier

_Pair = tuple[Array, Array]


def to_phases(windows: Array, phases: int) -> Array:
    """(batch, samples) to (phases, samples / phases × batch): neighbouring samples as rows."""
    # One transposition of all three axes would be slower.
    positions = barrier(transposed(barrier(windows)).reshape(-1, phases * len(windows)))
    return jnp.stack([phase.ravel() for phase in barrier(jnp.split(positions, phases, axis=1))])


def padded(rows: Array, before: int, after: int) -> Array:
    """With so many columns of zeros at each end; a negative number cuts columns off."""
    return jax.lax.pad(rows, 0.0, [(0, 0, 0)] * (rows.ndim - 1) + [(before, after, 0)])


def shifted(rows: Array, columns: int) -> Array:
    return padded(rows, columns, -columns)


def pairs(signal: Array, batch: int) -> _Pair:
    """The even positions and the odd. A last one without a partner is dropped."""
    whole = signal[:, : signal.shape[1] // (2 * batch) * 2 * batch]
    even, odd = barrier(jnp.split(barrier(barrier(whole).reshape(-1, 2 * batch)), 2, axis=1))
    return barrier((even.reshape(len(signal), -1), odd.reshape(len(signal), -1)))


def transposed(array: Array, *axes: int) -> Array:
    """Moved in memory, where XLA would leave a view for each user to stride through."""
    view = array.transpose(axes or None)
    return barrier(view.ravel()).reshape(view.shape)


def affine(matrix: Array, bias: Array, rows: Array) -> Array:
    longer = with_ones(rows)
    biases = padded(bias[:, None], 0, len(longer) - len(rows) - 1)
    return product(jnp.concatenate([matrix, biases], axis=1), longer)


def with_ones(rows: Array) -> Array:
    """One row of ones for a bias to ride on, and as many more as fill a vector's width."""
    spare = 4 - len(rows) if len(rows) < 4 else 8 - len(rows) % 8
    return jnp.concatenate([rows, jnp.ones((spare, rows.shape[1]))])


@jax.custom_vjp
def product(left: Array, right: Array) -> Array:
    """`left @ right`, with gradients in the forms that a CPU computes fastest."""
    return left @ right


def _product_backward(saved: _Pair, cotangent: Array) -> _Pair:
    # XLA's fast kernel reads its left side in place, row by row, and repacks its right side. So
    # the left must not be a transposed view, and the right should be the smaller.
    left, right = saved
    for_left = (
        cotangent @ right.T if len(cotangent) >= len(right) else barrier(right @ cotangent.T).T
    )
    return for_left, transposed(left) @ cotangent


product.defvjp(lambda left, right: (left @ right, (left, right)), _product_backward)


@jax.custom_vjp
def dense_product(kernel: Array, rows: Array) -> Array:
    """`rows.T @ kernel`, for a kernel so large that it must never be transposed."""
    return transposed(rows) @ kernel


def _dense_product_backward(saved: _Pair, cotangent: Array) -> _Pair:
    kernel, rows = saved
    return rows @ cotangent, kernel @ cotangent.T


dense_product.defvjp(lambda *both: (dense_product(*both), both), _dense_product_backward)


@jax.custom_vjp
def rectified_max(left: Array, right: Array, shared: Array) -> Array:
    """Max-pooling and a ReLU, of `shared + left` and `shared + right`.

    `reduce_window` would have a slow gradient, and on a GPU an unrepeatable one.
    """
    return barrier(jnp.maximum(jnp.maximum(left, right) + shared, 0))


def _rectified_max_forward(left: Array, right: Array, shared: Array) -> tuple[Array, Any]:
    pooled = rectified_max(left, right, shared)
    return pooled, (pooled, left >= right, shared)


def _rectified_max_backward(saved: Any, cotangent: Array) -> tuple[Array, Array, Array]:
    pooled, left_won, shared = saved
    cotangent = barrier(jnp.where(pooled > 0, cotangent, 0))
    for_shared = (
        cotangent if shared.shape == cotangent.shape else cotangent.sum(axis=1, keepdims=True)
    )
    return jnp.where(left_won, cotangent, 0), jnp.where(left_won, 0, cotangent), for_shared


rectified_max.defvjp(_rectified_max_forward, _rectified_max_backward)
