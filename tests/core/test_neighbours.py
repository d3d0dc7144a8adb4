import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, squareform

from clusterlab.core.neighbors import core_squares, nearest_neighbors, nearest_row
from clusterlab.core.neighbors.linkage import connected
from clusterlab.core.neighbors.nearest_row import NearestRow
from clusterlab.core.neighbors.spanning_tree import spanning_tree
from harness.matrices import make_matrix
from tests.core.awkward import TABLES

# Long enough that cells are pruned.
LONG = {
    "long blobs": make_matrix("blobs", 2600, 4, 12),
    "long skewed": make_matrix("log-normal", 2600, 2).round(2),
    "long far groups": make_matrix("uniform", 1200, 3) + 3e7 * (np.arange(1200) % 2)[:, None],
}
EVERY = TABLES | LONG


@pytest.mark.parametrize("name", EVERY)
def test_neighbours_are_exact_and_ties_go_to_the_lower_row(name):
    X = EVERY[name]
    squares = cdist(X, X, "sqeuclidean")
    np.fill_diagonal(squares, np.inf)
    found, distances = nearest_neighbors(X, 7)
    np.testing.assert_allclose(distances**2, np.sort(squares)[:, :7], rtol=1e-12)
    np.testing.assert_allclose(distances**2, np.take_along_axis(squares, found, axis=1), rtol=1e-12)
    if name == "ratings":
        np.testing.assert_array_equal(found, squares.argsort(kind="stable")[:, :7])


def test_a_short_table_gives_the_neighbours_it_has():
    assert nearest_neighbors(np.array([[0.0], [1], [3]]), 10)[0].tolist() == [[1, 2], [0, 2], [1, 0]]
    assert nearest_neighbors(np.zeros((1, 2)), 10)[0].shape == (1, 0)


@pytest.mark.parametrize(
    ("name", "min_samples"),
    [(name, count) for name in EVERY for count in (1, 6)] + [("copies", 50), ("groups", 50)],
)
def test_spanning_tree_is_minimal(name, min_samples):
    X = EVERY[name]
    reach = cdist(X, X)
    cores = np.partition(reach, min_samples - 1)[:, min_samples - 1]
    reach = np.maximum(reach, np.maximum.outer(cores, cores))
    tree = spanning_tree(X, min_samples=min_samples)
    np.testing.assert_allclose(np.sqrt(core_squares(X, min_samples)), cores, rtol=1e-12)
    np.testing.assert_allclose(tree.lengths, linkage(squareform(reach, checks=False))[:, 2], rtol=1e-12)
    np.testing.assert_allclose(tree.lengths, reach[*tree.edges.T], rtol=1e-12)
    assert not connected(len(X), *tree.edges.T).any()


def test_nearest_row_breaks_ties_the_same_way_whatever_rows_come_along():
    rng = np.random.default_rng(0)
    kept, new = rng.integers(0, 60, (3000, 2)) * 2.0, rng.integers(0, 120, (900, 2)) * 1.0
    rule = NearestRow(kept, rng.integers(5, size=3000))
    expected = rule.labels[cdist(new, kept).argmin(axis=1)]
    np.testing.assert_array_equal(rule.assign(new), expected)
    assert [rule.assign(row[None])[0] for row in new[:10]] == expected[:10].tolist()


def test_nearest_row_calls_noise_what_is_beyond_reach_or_nearest_to_noise():
    rule = NearestRow(np.array([[0.0], [10], [20]]), np.array([0, 1, -1]), np.array([1.0, 3, 3]))
    new = np.array([[1.0], [2], [12], [19], [1e60]])
    assert rule.assign(new).tolist() == [0, -1, 1, -1, -1]
    assert rule.reordered(np.array([1, 0])).assign(new).tolist() == [1, -1, 0, -1, -1]


@pytest.mark.parametrize("n_columns", [3, 8])
@pytest.mark.parametrize("reach", [None, 1.8, np.linspace(0.5, 3, 900)])
@pytest.mark.parametrize(("gap", "digits"), [(4, 9), (40, 9), (3e7, 9), (1, 0)])
def test_quick_looks_at_many_rows_give_the_nearest_row_s_label(n_columns, reach, gap, digits, monkeypatch):
    groups = np.arange(3000) % 4
    X = np.random.default_rng(0).normal(size=(3000, n_columns)) + gap * np.eye(4, n_columns)[groups]
    X = X.round(digits) + 1e6
    X[-1] = 1e60
    distances = cdist(X, X[:900])
    nearest = distances.argmin(axis=1)
    is_near = distances.min(axis=1) <= np.broadcast_to(np.inf if reach is None else reach, 900)[nearest]
    monkeypatch.setattr(nearest_row, "MANY_ROWS", 1000)
    labels = NearestRow(X[:900], groups[:900] - 1, reach).assign(X)
    np.testing.assert_array_equal(labels, np.where(is_near, groups[nearest] - 1, -1))
