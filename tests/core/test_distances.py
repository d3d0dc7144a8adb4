import numpy as np
import pytest
from scipy.spatial.distance import cdist

from clusterlab.core.distances import Points, smallest, squared_distances


def awkward(name):
    X = np.random.default_rng(0).standard_normal((3000, 4))
    if name == "offset":
        X[:, 0] += 1.7e9
    elif name == "far groups":
        X[::2] += 3e7
    elif name == "outlier":
        X[7] = 1e12
    elif name == "grid":
        X = np.round(X)
    return X * {"huge": 1e30, "tiny": 1e-30}.get(name, 1)


AWKWARD = ["plain", "offset", "far groups", "outlier", "grid", "huge", "tiny"]


@pytest.mark.parametrize("name", AWKWARD)
def test_precise_distances_keep_their_digits(name):
    X = awkward(name)
    np.testing.assert_allclose(squared_distances(X[:20], X), cdist(X[:20], X, "sqeuclidean"), rtol=1e-6)


@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize("name", AWKWARD)
def test_nearest_is_exact_in_either_precision(name, precise):
    X = awkward(name)
    truth = cdist(X[:12], X, "sqeuclidean")
    labels, _ = Points(X, precise=precise).nearest(X[:12])
    np.testing.assert_array_equal(truth[labels, np.arange(len(X))], truth.min(axis=0))


def test_ties_depend_neither_on_other_rows_nor_on_the_order_of_centres():
    X = awkward("grid")
    centers = np.unique(X[:10], axis=0)
    labels = Points(X).nearest(centers)[0]
    np.testing.assert_array_equal(Points(X[:50] * 1.0, precise=True).nearest(centers)[0], labels[:50])
    np.testing.assert_array_equal(len(centers) - 1 - Points(X).nearest(centers[::-1])[0], labels)


def test_nearest_among_more_centres_than_a_byte_can_count():
    X = awkward("plain")
    np.testing.assert_array_equal(Points(X).nearest(X[:600])[0], cdist(X, X[:600]).argmin(axis=1))


def test_centres_beyond_float32_are_still_told_apart():
    centers = np.array([[3e25], [-2e25]])
    assert Points(np.array([[0.0], [1.0]])).nearest(centers)[0].tolist() == [1, 1]


def test_total_squares_is_about_the_weighted_mean():
    X, weights = np.exp(awkward("plain")), np.arange(3000.0) % 3
    repeated = np.repeat(X, weights.astype(int), axis=0)
    assert Points(X, weights=weights).total_squares == pytest.approx(repeated.var(axis=0).sum() * 3000, 1e-5)


def test_points_turn_precise_only_for_tight_clusters():
    points = Points(awkward("far groups"))
    assert points.resolves(points.total_squares / 10)
    assert not points.resolves(12_000)
    points.sharpen()
    assert points.resolves(12_000)
    assert points.data.dtype == np.float64


def test_smallest_agrees_with_argmin():
    block = np.random.default_rng(0).random((3, 7, 500), dtype=np.float32)
    index, value = smallest(block.copy())
    np.testing.assert_array_equal(index, block.argmin(axis=1))
    np.testing.assert_allclose(value, block.min(axis=1), rtol=1e-5)
