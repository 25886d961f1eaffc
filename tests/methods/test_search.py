import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from jaxfault.methods.decisions.vote import vote
from jaxfault.methods.neighbors.approximate import ApproximateIndex
from jaxfault.methods.neighbors.search import approximate_pays, nearest
from jaxfault.profiling.workloads import latents


def chi_square(a, b):
    return np.sum((a - b) ** 2 / (np.abs(a) + np.abs(b)))


@pytest.mark.parametrize(
    ("distance", "references", "width", "k"),
    [
        ("euclidean", 1100, 20, 5),
        ("euclidean", 5000, 20, 30),
        ("euclidean", 300, 512, 1),
        ("euclidean", 7, 1, 7),
        ("manhattan", 2500, 20, 5),
        ("chebyshev", 300, 20, 9),
        ("chi-square", 100, 20, 5),
    ],
)
def test_exact_search_equals_scikit_learn(distance, references, width, k):
    rng = np.random.default_rng(references)
    # Far from the origin, where distances from a matrix product alone lose every digit.
    points, queries = (rng.random((n, width), np.float32) + 300 for n in (references, 131))
    metric = chi_square if distance == "chi-square" else distance
    oracle = NearestNeighbors(n_neighbors=k, metric=metric, algorithm="brute")
    distances, indices = oracle.fit(points.astype(float)).kneighbors(queries.astype(float))
    found = nearest(points, queries, k, distance, "exact")
    np.testing.assert_allclose(found.distances, distances, rtol=1e-4, atol=1e-7)
    untied = (np.diff(distances, axis=1) > 1e-5 * distances[:, 1:]).all(axis=1)
    assert untied.mean() > 0.8
    np.testing.assert_array_equal(
        np.sort(found.indices[untied, :-1]), np.sort(indices[untied, :-1])
    )


def test_the_vote_equals_scikit_learns_ties_included():
    rng = np.random.default_rng(0)
    points, queries, labels = latents(rng, 1100), latents(rng, 500), rng.integers(4, size=1100)
    oracle = KNeighborsClassifier(5).fit(points, labels)
    shares = vote(labels[nearest(points, queries, 5).indices], 4)
    np.testing.assert_array_equal(shares, oracle.predict_proba(queries))
    np.testing.assert_array_equal(shares.argmax(axis=1), oracle.predict(queries))


def test_fewer_references_than_k_all_vote():
    points = np.float32([[0], [1]])
    assert nearest(points, points[:1], 5).indices.tolist() == [[0, 1]]


@pytest.mark.parametrize(("width", "outlier"), [(1, 0), (2, 0), (20, 1e7)])
def test_exact_search_is_exact_where_a_product_rounds_neighbours_away(width, outlier):
    rng = np.random.default_rng(0)
    points, queries = (
        np.float32(rng.integers(4, size=(n, 1)) + rng.normal(0, 0.003, (n, width)))
        for n in (6000, 300)
    )
    points[0] += outlier
    oracle = NearestNeighbors(n_neighbors=5, algorithm="kd_tree").fit(points.astype(float))
    distances, _ = oracle.kneighbors(queries.astype(float))
    np.testing.assert_allclose(nearest(points, queries, 5).distances, distances, rtol=1e-3)


def test_equal_references_are_taken_in_order():
    points = np.ones((3000, 4), np.float32)
    assert nearest(points, points[:1], 5).indices.tolist() == [[0, 1, 2, 3, 4]]


def test_distances_that_overflow_still_give_distinct_references():
    points = np.random.default_rng(0).normal(size=(300, 4)).astype(np.float32)
    (indices,) = nearest(points, np.float32([[3e38, -3e38, 3e38, 0]]), 5).indices
    assert len(set(indices) & set(range(300))) == 5


def test_auto_takes_the_graph_only_for_a_search_large_enough_to_repay_it():
    assert not approximate_pays(55_800, 18_600, 20)
    assert approximate_pays(2_000_000, 1_000_000, 20)


@pytest.mark.slow
def test_approximate_search_has_high_recall_and_survives_duplicates_and_lost_neighbours():
    rng = np.random.default_rng(0)
    points, queries = latents(rng, 3000), latents(rng, 500)
    points[:1000] = points[1000:1010].repeat(100, axis=0)
    found, exact = (nearest(points, queries, 5, search=search) for search in ("approx", "exact"))
    assert found.recall >= 0.98
    assert np.isclose(found.distances, exact.distances, rtol=1e-3).mean() >= 0.98
    actual = np.linalg.norm(points[found.indices] - queries[:, None], axis=2)
    np.testing.assert_allclose(actual, found.distances, rtol=1e-3)
    assert all(len(set(row)) == 5 for row in found.indices)

    index = ApproximateIndex(points, "euclidean", 5)
    index._graph.query = lambda q, k, epsilon: (
        np.zeros((len(q), k), int),
        np.full((len(q), k), np.inf),
    )
    np.testing.assert_array_equal(index.search(queries, 5)[1], exact.indices)
