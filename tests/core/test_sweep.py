import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from clusterlab.core.checks import InputError, TooFewRowsError
from clusterlab.core.methods.kmeans import kmeans
from clusterlab.core.methods.kmeans.sweep import sweep_k


def planted(n_rows, n_groups):
    return 12 * np.eye(6)[np.arange(n_rows) % n_groups] + np.random.default_rng(0).normal(size=(n_rows, 6))


def test_a_small_table_gets_the_same_fits_as_kmeans():
    X = planted(400, 4)
    sweep = sweep_k(X, seed=2)
    assert (sweep.best_k, sweep.best_at_edge, sweep.sample_size) == (4, False, None)
    for i, k in enumerate(sweep.ks):
        fit = kmeans(X, k, seed=2)
        np.testing.assert_array_equal(sweep.centers[i], fit.centers)
        assert sweep.inertias[i] == fit.objective
        assert sweep.silhouettes[i] == pytest.approx(silhouette_score(X, fit.labels))


@pytest.mark.parametrize("far", [0, 1e12])
def test_a_large_table_is_sampled_but_its_inertias_are_of_all_rows(far):
    X = planted(60_000, 4)
    X[5, 0] += far
    shares = []
    sweep = sweep_k(X, range(3, 7), progress=shares.append)
    assert (sweep.best_k, sweep.sample_size) == (5 if far else 4, 5000)
    assert (np.diff(shares) >= -1e-12).all()
    for k, centers, inertia in zip(sweep.ks, sweep.centers, sweep.inertias, strict=True):
        assert inertia == pytest.approx(((X[:, None] - centers) ** 2).sum(axis=2).min(axis=1).sum(), 1e-4)
        assert inertia <= 1.005 * kmeans(X, k).objective


@pytest.mark.parametrize(("ks", "at_edge"), [([2, 3, 4], True), ([4, 5], True), ([3, 4, 5], False)])
def test_the_edge_of_the_range_is_flagged(ks, at_edge):
    assert sweep_k(planted(300, 4), ks).best_at_edge == at_edge


def test_two_clusters_are_no_edge_and_one_has_no_silhouette():
    sweep = sweep_k(planted(300, 2), [3, 1, 2])
    assert (sweep.ks, sweep.best_k, sweep.best_at_edge) == ((1, 2, 3), 2, False)
    assert np.isnan(sweep.silhouettes[0])


@pytest.mark.parametrize("n_rows", [30, 90_000])
def test_impossible_ks_are_dropped(n_rows):
    X = (np.arange(n_rows) % 2)[:, None] * 10.0
    X[0] = 0.1
    assert sweep_k(X).ks == (2, 3)


def test_no_possible_k():
    with pytest.raises(TooFewRowsError):
        sweep_k(np.ones((5, 2)))
    with pytest.raises(InputError, match="ks"):
        sweep_k(np.eye(3), [])


def test_a_large_wide_table_is_swept_as_well_as_scikit_learn_fits_it():
    rng = np.random.default_rng(3)
    X = 1e6 + rng.normal(size=(4000, 800)) + 0.3 * rng.normal(size=(5, 800))[rng.integers(5, size=4000)]
    sweep = sweep_k(X, range(2, 8))
    assert sweep.best_k == 5
    assert sweep.inertias[3] == pytest.approx(KMeans(5, n_init=3, random_state=0).fit(X).inertia_, rel=1e-3)
