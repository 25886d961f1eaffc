"""Approximate nearest neighbours, on pynndescent's graph."""

from functools import partial

import numpy as np

from jaxfault.common.arrays import Floats, Ints
from jaxfault.common.stopwatch import stage
from jaxfault.methods.neighbors.exact import Distance, exact_search

# Latent spaces are separate clusters, and queries from another condition fall between them. With
# pynndescent's 30 edges and a search for k alone, many of their neighbours are missed.
_GRAPH_DEGREE = 60
SEARCH_WIDTH = 0.2


class ApproximateIndex:
    def __init__(self, references: Floats, distance: Distance, k: int) -> None:
        with stage("compilation"):
            from pynndescent import NNDescent  # many seconds, so only when it is wanted

        self._exact = partial(exact_search, references, distance=distance)
        # Duplicates tie the graph in knots, so it holds each point once and we count the copies.
        points, owner, self._copies = np.unique(
            references, axis=0, return_inverse=True, return_counts=True
        )
        self._by_point = np.argsort(owner.ravel(), kind="stable")
        degree = max(_GRAPH_DEGREE, k)
        self._graph = None
        if len(points) > 2 * degree:
            self._graph = NNDescent(points, distance, n_neighbors=degree, random_state=0)
            self._graph.prepare()

    def search(self, queries: Floats, k: int, width: float = SEARCH_WIDTH) -> tuple[Floats, Ints]:
        """Distances and indices, (queries, k) each. A larger `width` is slower and surer."""
        if self._graph is None:
            return self._exact(queries, k)
        found = self._graph.query(queries, max(_GRAPH_DEGREE, k), epsilon=width)
        points, distances = (columns[:, :k] for columns in found)
        # A neighbour that was not found comes back as a valid index at an infinite distance.
        lost = ~np.isfinite(distances).all(axis=1) | (points < 0).any(axis=1)
        distances, indices = self._with_copies(distances, points)
        if lost.any():
            distances[lost], indices[lost] = self._exact(queries[lost], k)
        return distances, indices

    def recall(self, queries: Floats, distances: Floats) -> float:
        """The share of the neighbours found that are as near as the true k-th."""
        true_distances, _ = self._exact(queries, distances.shape[1])
        return float(np.mean(distances <= true_distances[:, -1:] * (1 + 1e-4)))

    def _with_copies(self, distances: Floats, points: Ints) -> tuple[Floats, Ints]:
        """The first k references, when each distinct point stands for all its copies."""
        ends = np.cumsum(self._copies[points], axis=1)
        slots = np.arange(points.shape[1])
        column = (ends[:, None, :] <= slots[None, :, None]).sum(axis=2)
        point = np.take_along_axis(points, column, axis=1)
        from_end = np.take_along_axis(ends, column, axis=1) - slots
        indices = self._by_point[np.cumsum(self._copies)[point] - from_end]
        return np.take_along_axis(distances, column, axis=1), indices
