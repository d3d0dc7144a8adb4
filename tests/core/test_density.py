import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from clusterlab.core.checks import InputError
from clusterlab.core.methods.density import dbscan, hdbscan, k_distances, suggest_radius
from harness.matrices import make_matrix
from harness.samples import load, zscore
from tests.core.awkward import TABLES, TIED, UNTIED, same_partition


def assert_is_dbscan(X, eps, min_samples):
    """Cores and noise are scikit-learn's. Its border rows depend on row order; ours join the nearest."""
    result = dbscan(X, eps=eps, min_samples=min_samples)
    peer = DBSCAN(eps, min_samples=min_samples, algorithm="kd_tree").fit(X)
    core = peer.core_sample_indices_
    assert same_partition(result.labels[core], peer.labels_[core])
    np.testing.assert_array_equal(result.labels < 0, peer.labels_ < 0)
    np.testing.assert_array_equal(result.predict(X), result.labels)
    for row in np.setdiff1d(np.flatnonzero(peer.labels_ >= 0), core):
        assert result.labels[row] == result.labels[core[cdist(X[[row]], X[core]).argmin()]]


@pytest.mark.parametrize("min_samples", [1, 5, 25])
@pytest.mark.parametrize("name", TABLES)
def test_dbscan_is_scikit_learns(name, min_samples):
    X = TABLES[name]
    assert_is_dbscan(X, 1.001 * np.quantile(k_distances(X, max(min_samples, 9)), 0.5), min_samples)


@pytest.mark.parametrize(
    ("X", "eps"),
    [
        (load("iris")[0], 0.5),
        (load("iris")[0], 0.3),
        (TIED["ratings"], 1.0),
        (make_matrix("uniform", 6000, 2), 0.015),
        (make_matrix("overlapping", 5000, 7), 1.4),
    ],
)
def test_dbscan_with_pairs_exactly_at_the_radius_and_on_long_tables(X, eps):
    assert_is_dbscan(X, eps, 5)


def test_k_distances_count_the_row_itself():
    X = TIED["copies"]
    np.testing.assert_allclose(k_distances(X, 6), np.sort(np.sort(cdist(X, X))[:, 5]))


@pytest.mark.parametrize("method", [dbscan, hdbscan])
def test_defaults_find_two_moons_and_leave_out_a_far_row(method):
    X, moons = make_moons(1000, noise=0.05, random_state=0)
    result = method(np.vstack([X, [1e12, 0]]))
    assert (result.n_clusters, result.labels[-1]) == (2, -1)
    assert adjusted_rand_score(moons, result.labels[:-1]) > 0.9
    assert result.predict([[0, 1], [50, 50]]).tolist() == [result.labels[moons.argmin()], -1]


def test_the_radius_in_use_is_the_suggested_one():
    X = UNTIED["groups"]
    assert dbscan(X).chosen["eps"] == suggest_radius(k_distances(X))


@pytest.mark.parametrize("method", [dbscan, hdbscan])
@pytest.mark.parametrize("X", [np.eye(4), np.zeros((1, 4))])
def test_everything_may_be_noise(method, X):
    result = method(X)
    assert result.centers.shape == (0, 4)
    assert set(result.labels) == set(result.predict(X)) == {-1}


@pytest.mark.parametrize("method", [dbscan, hdbscan])
def test_piles_of_copies_are_clusters(method):
    assert method(np.eye(3).repeat([30, 20, 10], axis=0)).sizes.tolist() == [30, 20, 10]


@pytest.mark.parametrize(
    ("method", "options"), [(dbscan, {}), (dbscan, {"eps": 0.06}), (hdbscan, {"min_cluster_size": 60})]
)
def test_a_sample_gives_nearly_the_whole_tables_answer(method, options):
    X = make_moons(10_000, noise=0.05, random_state=0)[0]
    result = method(X, max_rows=1000, **options)
    assert result.sample_size == 1000
    whole = method(X, **options).labels
    placed = (result.labels >= 0) & (whole >= 0)
    assert adjusted_rand_score(result.labels[placed], whole[placed]) > 0.99
    assert np.mean(result.labels < 0) == pytest.approx(np.mean(whole < 0), abs=0.03)


@pytest.mark.parametrize("name", UNTIED)
def test_hdbscan_is_scikit_learns_when_no_edges_tie(name):
    X = UNTIED[name]
    peer = HDBSCAN(8, min_samples=1, algorithm="kd_tree", copy=True)
    assert same_partition(hdbscan(X, min_cluster_size=8, min_samples=1).labels, peer.fit_predict(X))


@pytest.mark.parametrize("size", [5, 15])
@pytest.mark.parametrize(
    "X",
    [
        load("iris")[0],
        zscore(load("wine")[0]),
        make_matrix("blobs", 900, 2),
        make_matrix("blobs", 300, 3).repeat(2, axis=0),
    ],
    ids=["iris", "wine", "blobs", "copies"],
)
def test_hdbscan_differs_from_scikit_learn_only_in_rows_on_tied_edges(X, size):
    result, expected = hdbscan(X, min_cluster_size=size), HDBSCAN(size, copy=True).fit_predict(X)
    assert result.n_clusters == expected.max() + 1
    assert adjusted_rand_score(result.labels, expected) > 0.95


@pytest.mark.parametrize("size", [2, 5, 20])
@pytest.mark.parametrize("name", TIED)
def test_hdbscan_keeps_copies_together(name, size):
    result = hdbscan(TIED[name], min_cluster_size=size)
    np.testing.assert_array_equal(result.predict(TIED[name]), result.labels)
    assert (result.sizes >= size).all()


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (dbscan, {"eps": 0}),
        (dbscan, {"eps": np.nan}),
        (dbscan, {"min_samples": 0}),
        (hdbscan, {"min_cluster_size": 1}),
    ],
)
def test_bad_options_are_refused(method, options):
    with pytest.raises(InputError, match=next(iter(options))):
        method(UNTIED["groups"], **options)
