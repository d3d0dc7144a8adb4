import numpy as np
import pytest
from sklearn.cluster import DBSCAN, KMeans

from clusterlab.core import judge
from clusterlab.core.auto.dips import Dips
from clusterlab.core.checks import InputError
from harness.planted import blobs, moons, planted, rings, structureless


def cut(X, n_clusters):
    return KMeans(n_clusters, n_init=4, random_state=0).fit_predict(X)


@pytest.mark.parametrize("make", [blobs(4, 3, 7), moons, rings], ids=["blobs", "moons", "rings"])
def test_true_groups_are_distinct_among_noise_columns_too(make):
    X, classes = planted(make, 600, seed=0, noise_columns=5)
    assert judge(X, classes) == "distinct"


def test_joining_groups_keeps_them_distinct_but_cutting_one_does_not():
    X, classes = planted(blobs(4, 3, 8), 800, seed=0)
    assert judge(X, classes // 2) == "distinct"
    assert judge(X, cut(X, 5)) != "distinct"


@pytest.mark.parametrize("noise_columns", [0, 5])
@pytest.mark.parametrize("name", ["moons", "rings"])
def test_a_straight_cut_through_shapes_is_not_distinct(name, noise_columns):
    X = planted({"moons": moons, "rings": rings}[name], 1000, seed=0, noise_columns=noise_columns)[0]
    assert judge(X, cut(X[:, :2], 2)) != "distinct"


def test_one_long_cloud_gives_slices_and_a_round_one_nothing():
    long, round_ = structureless("correlated", 500, 4, seed=0), structureless("normal", 500, 6, seed=0)
    assert judge(long, cut(long, 2)) == "slices"
    assert judge(round_, cut(round_, 3)) == "none"


def test_random_labels_are_nothing_even_where_there_are_groups():
    X = planted(blobs(2, 2, 8), 400, seed=0)[0]
    assert judge(X, np.random.default_rng(9).integers(2, size=len(X))) == "none"


@pytest.mark.parametrize("shape", [(40, 30), (60, 500), (200, 100)])
def test_labels_fitted_to_a_wide_table_do_not_flatter_a_gap(shape):
    X = structureless("normal", *shape, seed=0)
    assert judge(X, cut(X, 2)) == "none"


def test_the_tiles_of_an_evenly_filled_box_are_not_distinct():
    X = structureless("uniform", 2500, 6, seed=8)
    assert judge(X, cut(X, 8)) != "distinct"


def test_leaving_rows_out_as_noise_does_not_dig_a_gap():
    X = structureless("uniform", 1000, 2, seed=0)
    assert judge(X, np.where(np.abs(X[:, 0]) < 0.5, -1, X[:, 0] > 0)) != "distinct"


def test_density_clusters_with_noise_can_be_distinct():
    X = planted(moons, 800, seed=0)[0]
    labels = DBSCAN(eps=0.18, min_samples=8).fit_predict(X)
    assert labels.min() == -1
    assert judge(X, labels) == "distinct"


@pytest.mark.parametrize("labels", [np.zeros(300, int), np.full(300, -1), (np.arange(300) < 3).astype(int)])
def test_one_cluster_or_a_few_far_rows_are_no_grouping(labels):
    assert judge(structureless("far rows", 300, 3, seed=0), labels) == "none"


def test_the_separation_is_the_distance_over_the_summed_deviations():
    rng = np.random.default_rng(0)
    classes = np.arange(4000) % 2
    X = rng.normal(size=(4000, 3)) + np.outer(classes, [3, 4, 0])
    assert Dips(X, classes).separations == pytest.approx([2.5], abs=0.06)


def test_each_row_is_placed_by_a_line_that_was_fitted_without_it():
    X = np.random.default_rng(0).normal(size=(60, 40))
    assert Dips(X, np.arange(60) % 2).depths[0] < 2
    assert Dips(X + 2 * (np.arange(60) % 2)[:, None], np.arange(60) % 2).depths[0] > 4


def test_a_narrow_crack_in_an_even_bar_is_a_dip():
    rng = np.random.default_rng(0)
    sides = np.arange(600) % 2
    even, cracked = (rng.uniform(start, 1, (600, 1)) * (2 * sides[:, None] - 1) for start in (0, 0.06))
    assert Dips(even, sides).depths[0] < 2.5 < 3.3 < Dips(cracked, sides).depths[0]


def test_labels_must_fit_the_rows():
    with pytest.raises(InputError, match="labels"):
        judge(np.eye(3), [0, 1])
