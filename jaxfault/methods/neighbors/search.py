"""Finding neighbours by whichever search was asked for, or is cheaper."""

from typing import NamedTuple

import jax

from jaxfault.common.arrays import Floats, Ints
from jaxfault.common.choices import Search
from jaxfault.methods.neighbors.approximate import ApproximateIndex
from jaxfault.methods.neighbors.exact import Distance, exact_search

_RECALL_QUERIES = 5000


class Neighbors(NamedTuple):
    distances: Floats
    indices: Ints
    recall: float | None = None
    """Against exact search, where the search was approximate."""


def nearest(
    references: Floats,
    queries: Floats,
    k: int,
    distance: Distance = "euclidean",
    search: Search = "auto",
) -> Neighbors:
    """Each query's `k` nearest references, nearest first; all of them if there are fewer."""
    k = min(k, len(references))
    if search == "auto":
        pays = distance != "chi-square" and approximate_pays(len(queries), *references.shape)
        search = "approx" if pays else "exact"
    if search == "exact":
        return Neighbors(*exact_search(references, queries, k, distance))
    index = ApproximateIndex(references, distance, k)
    distances, indices = index.search(queries, k)
    sample = slice(None, None, -(-len(queries) // _RECALL_QUERIES))
    return Neighbors(distances, indices, index.recall(queries[sample], distances[sample]))


def approximate_pays(queries: int, references: int, width: int) -> bool:
    """Whether the graph is the cheaper, counting its start-up and its building.

    The constants are one core's seconds, from `jaxfault profile neighbors` at a width of 20. They
    are fixed, so that a run's results do not depend on how busy the machine was.
    """
    if jax.default_backend() != "cpu":
        return False
    exact = queries * references * (1e-10 + 1.5e-11 * width)
    approximate = 2 + (references * 6e-5 + queries * 3.5e-5) * (1 + width / 100)
    return approximate < exact
