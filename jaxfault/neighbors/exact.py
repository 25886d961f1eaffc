"""Exact nearest neighbours in JAX.

Sorting every distance costs more than computing it. So references are taken in small groups: the
k nearest lie in the k groups with the smallest minima, and only those are measured.
"""

from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxfault.arrays import Floats, Ints, padded_size
from jaxfault.compiling import Compiled

Distance = Literal["euclidean", "manhattan", "chebyshev", "chi-square"]

_TILE = 2048  # references whose distances to a block of queries fit a core's cache
_QUERY_BLOCK = {"cpu": 128}
_GPU_QUERY_BLOCK = 2048
# Euclidean minima come from a matrix product, whose rounding can swap near ties.
_SPARE_GROUPS = 3
_FAR = 1e38


class ExactIndex:
    def __init__(self, references: Floats, distance: Distance = "euclidean") -> None:
        self._count, self._distance = len(references), distance
        capacity = padded_size(self._count)
        if capacity > _TILE:
            capacity = -(-self._count // _TILE) * _TILE
        # Centred, the product's rounding error follows the spread of the points, not their size.
        self._centre = references.mean(axis=0) * (distance == "euclidean")
        # A last column holds what each reference adds to its rank, whatever the query.
        padded = np.zeros((capacity, references.shape[1] + 1), np.float32)
        padded[: self._count, :-1], padded[self._count :, -1] = references - self._centre, _FAR
        if distance == "euclidean":
            padded[:, -1] += np.einsum("nd,nd->n", padded[:, :-1], padded[:, :-1])
        self._references = jax.device_put(padded)

    def search(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        """Distances and indices, (queries, k) each, nearest first."""
        size = _QUERY_BLOCK.get(self._references.device.platform, _GPU_QUERY_BLOCK)
        padded = np.zeros((-(-len(queries) // size) * size, queries.shape[1]), np.float32)
        padded[: len(queries)] = queries - self._centre
        shared = self._references, np.int32(self._count)
        most = 5 if k <= 5 else 1 << (k - 1).bit_length()  # a sweep over k compiles few programs
        search = Compiled(_search, (self._distance, most)).executable(*shared, padded[:size])
        found = [search(*shared, block) for block in padded.reshape(-1, size, padded.shape[1])]
        distances, indices = (
            np.concatenate(part)[: len(queries), :k] for part in zip(*found, strict=True)
        )
        return distances, indices


def _between(distance: Distance, left: Array, right: Array) -> Array:
    gap = jnp.abs(left - right)
    if distance == "euclidean":
        return jnp.sqrt((gap**2).sum(axis=-1))
    if distance == "manhattan":
        return gap.sum(axis=-1)
    if distance == "chebyshev":
        return gap.max(axis=-1)
    return jnp.where(gap > 0, gap**2 / (jnp.abs(left) + jnp.abs(right)), 0).sum(axis=-1)


def _search(
    distance: Distance, k: int, references: Array, count: Array, queries: Array
) -> tuple[Array, Array]:
    capacity, width = references.shape
    # Larger groups leave fewer minima to search, but more candidates to measure again.
    group = int(np.clip(2 ** round(np.log2(4 * capacity / (k * width)) / 2), 1, 64))
    factors = jnp.concatenate([-2 * queries.T, jnp.ones((1, len(queries)))])

    def group_minima(tile: Array) -> Array:
        if distance == "euclidean":
            ranking = tile @ factors  # the squared distance, less the query's own squared length
        else:
            ranking = tile[:, -1:] + _between(distance, tile[:, None, :-1], queries[None])
        return ranking.reshape(-1, group, len(queries)).min(axis=1)

    minima = jax.lax.map(group_minima, references.reshape(-1, min(capacity, _TILE), width))
    best = _least_rows(minima.reshape(-1, len(queries)), min(k + _SPARE_GROUPS, capacity // group))
    candidates = (best[:, :, None] * group + jnp.arange(group)[None, None]).reshape(len(best), -1)
    points = references.reshape(-1, group, width)[best, :, :-1].reshape(len(best), -1, width - 1)
    distances = jnp.where(candidates < count, _between(distance, points, queries[:, None]), jnp.inf)
    nearness, places = jax.lax.top_k(-distances, k)
    return -nearness, jnp.take_along_axis(candidates, places, axis=1)


def _least_rows(values: Array, count: int) -> Array:
    """(columns, count): the rows of each column's least values, in the order that they stand.

    A pass for each takes all the columns at once, where `top_k` would take them one by one.
    """
    rows = jnp.arange(len(values), dtype=jnp.float32)[:, None]

    def take_least(left: Array, _: None) -> tuple[Array, Array]:
        row = jnp.where(left == left.min(axis=0)[None], rows, jnp.inf).min(axis=0)
        return jnp.where(rows == row[None], jnp.inf, left), row

    _, taken = jax.lax.scan(take_least, jnp.where(values < _FAR, values, _FAR), length=count)
    return jnp.sort(taken.T.astype(jnp.int32))
