"""Exact nearest neighbours in JAX.

Sorting every distance costs more than computing it. So references are taken in small groups: the
k nearest lie in the k groups with the smallest minima, and only those are measured. Euclidean
minima come from a matrix product. A query for which its rounding may have hidden a nearer
reference is searched again without it.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh

from jaxfault.common.arrays import Bools, Floats, Ints, padded_size
from jaxfault.engine.compiling import Compiled
from jaxfault.engine.device import current_compute
from jaxfault.engine.lockstep import together
from jaxfault.engine.stacks import each_fit, placed, stacked, within_memory

Distance = Literal["euclidean", "manhattan", "chebyshev", "chi-square"]

_TILE = 2048  # references whose distances to a block of queries fit a core's cache
_QUERY_BLOCK = 128
_STACK_QUERIES = 2**16  # of all a stack's fits, in one call
_SPARE_GROUPS = 3  # so that a near tie seldom calls for a second search
_FAR = 1e38

_Problem = tuple[Floats, Floats]
"""One fit's references and queries."""


def exact_search(
    references: Floats, queries: Floats, k: int, distance: Distance = "euclidean"
) -> tuple[Floats, Ints]:
    """Distances and indices, (queries, k) each, nearest first."""
    static = current_compute().mesh(), k, distance, references.shape[1]
    return together(_search_each, static, (references, queries))


def _search_each(
    mesh: Mesh | None, k: int, distance: Distance, _width: int, problems: Sequence[_Problem]
) -> list[tuple[Floats, Ints]]:
    def scan(distance: Distance | None, problems: Sequence[_Problem]) -> list[Any]:
        return within_memory(mesh, partial(_scan, mesh, k, distance, block), problems)

    block = int(np.clip(_STACK_QUERIES // len(problems), 128, 2048)) if mesh else _QUERY_BLOCK
    if distance != "euclidean":
        return [found[:2] for found in scan(distance, problems)]
    # Centred, the product's rounding error follows the spread of the points, not their size.
    centres = [references.mean(axis=0) for references, _ in problems]
    found = scan(None, [(r - c, q - c) for (r, q), c in zip(problems, centres, strict=True)])
    if not all(sure.all() for *_, sure in found):
        # The sure fits come along with no queries, so that the stack keeps its compiled width.
        unsure = [(r, q[~own[2]]) for (r, q), own in zip(problems, found, strict=True)]
        for (distances, indices, sure), again in zip(found, scan(distance, unsure), strict=True):
            distances[~sure], indices[~sure], _ = again
    return [each[:2] for each in found]


def _scan(
    mesh: Mesh | None, k: int, distance: Distance | None, block: int, problems: Sequence[_Problem]
) -> list[tuple[Floats, Ints, Bools]]:
    """`_search` of each block of queries. No `distance` means Euclidean, ranked by the product."""
    most, longest = (max(map(len, side)) for side in zip(*problems, strict=True))
    capacity = -(-most // _TILE) * _TILE if mesh or most > _TILE else padded_size(most)
    width, fits = problems[0][0].shape[1], []
    for references, queries in problems:
        # A last column holds what each reference adds to its rank, whatever the query.
        points, count = np.zeros((capacity, width + 1), np.float32), len(references)
        points[:count, :-1], points[count:, -1] = references, _FAR
        if distance is None:
            points[:count, -1] = np.einsum("nd,nd->n", references, references)
        padded = np.zeros((max(1, -(-longest // block)), block, width), np.float32)
        padded.reshape(-1, width)[: len(queries)] = queries
        fits.append(((points, np.int32(count)), padded))
    own, blocks = stacked(mesh, fits)
    own, blocks = placed(mesh, own), blocks.swapaxes(0, 1)
    taken = 5 if k <= 5 else 1 << (k - 1).bit_length()  # a sweep over k compiles few programs
    search = Compiled(_search_stack, (mesh, distance, taken)).executable(*own, blocks[0])
    found = jax.device_get([search(*own, each) for each in blocks])
    distances, indices, floors = (np.concatenate(part, axis=1) for part in zip(*found, strict=True))
    columns = distances[..., :k], indices[..., :k], distances[..., k - 1] <= floors
    return [
        (near[: len(queries)], places[: len(queries)], sure[: len(queries)])
        for (_, queries), near, places, sure in zip(problems, *columns, strict=False)
    ]


def _search_stack(mesh: Mesh | None, distance: Distance | None, k: int, *fits: Array) -> Any:
    return each_fit(mesh, partial(_search, distance, k), (), fits)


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
    distance: Distance | None, k: int, references: Array, count: Array, queries: Array
) -> tuple[Array, Array, Array]:
    """Distances, indices, and how near to each query a reference passed over might be."""
    capacity, width = references.shape
    # Larger groups leave fewer minima to search, but more candidates to measure again.
    group = int(np.clip(2 ** round(np.log2(4 * capacity / (k * width)) / 2), 1, 64))
    factors = jnp.concatenate([-2 * queries.T, jnp.ones((1, len(queries)))])

    def group_minima(tile: Array) -> Array:
        if distance:
            ranking = tile[:, -1:] + _between(distance, tile[:, None, :-1], queries[None])
        else:
            ranking = tile @ factors  # the squared distance, less the query's own squared length
        return ranking.reshape(-1, group, len(queries)).min(axis=1)

    minima = jax.lax.map(group_minima, references.reshape(-1, min(capacity, _TILE), width))
    taken = min(k + _SPARE_GROUPS, capacity // group)
    best, worst = _least_rows(minima.reshape(-1, len(queries)), taken)
    candidates = (best[:, :, None] * group + jnp.arange(group)[None, None]).reshape(len(best), -1)
    points = references.reshape(-1, group, width)[best, :, :-1].reshape(len(best), -1, width - 1)
    distances = _between(distance or "euclidean", points, queries[:, None])
    nearness, places = jax.lax.top_k(-jnp.where(candidates < count, distances, jnp.inf), k)
    floors = worst if distance else _least_distance(worst, queries)
    return -nearness, jnp.take_along_axis(candidates, places, axis=1), floors


def _least_rows(values: Array, count: int) -> tuple[Array, Array]:
    """The rows of each column's `count` least values, in their order; and the greatest of those.

    A pass for each takes all the columns at once, where `top_k` would take them one by one.
    """
    rows = jnp.arange(len(values), dtype=jnp.float32)[:, None]

    def take_least(left: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        least = left.min(axis=0)
        row = jnp.where(left == least[None], rows, jnp.inf).min(axis=0)
        return jnp.where(rows == row[None], jnp.inf, left), (row, least)

    finite = jnp.where(values < _FAR, values, _FAR)
    _, (taken, least) = jax.lax.scan(take_least, finite, length=count)
    return jnp.sort(taken.T.astype(jnp.int32)), least[-1]


def _least_distance(rank: Array, queries: Array) -> Array:
    """Of a reference that the product ranked so, allowing for rounding in its n terms.

    They sum to no more than (|reference| + |query|)², and their errors grow as √n.
    """
    squared_length = (queries**2).sum(axis=1)
    terms = 8 * squared_length + 2 * jnp.abs(rank + squared_length)
    rounding = np.finfo(np.float32).eps * np.sqrt(queries.shape[1] + 1) * terms
    return jnp.sqrt(jnp.maximum(rank + squared_length - rounding, 0))
