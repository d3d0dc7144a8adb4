import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clusterlab.core import auto_cluster
from clusterlab.core.checks import InputError, TooFewRowsError
from harness.planted import CLEAR, HARD, NO_GROUPS, blobs, moons, planted, rings, structureless
from harness.samples import load, zscore


def agreement(classes, labels):
    return adjusted_rand_score(classes[classes >= 0], labels[classes >= 0])


@pytest.mark.parametrize("name", CLEAR)
def test_clear_groups_are_found_and_called_distinct(name):
    X, classes = planted(CLEAR[name], 500, seed=0)
    result = auto_cluster(X)
    assert result.verdict == "distinct"
    assert agreement(classes, result.labels) > 0.95
    assert np.array_equal(result.predict(X), result.labels)


@pytest.mark.parametrize("name", ["touching blobs", "50 blobs", "moons among outliers", "dense and sparse"])
def test_hard_groups_are_found(name):
    X, classes = planted(HARD[name], 1500, seed=0)
    assert agreement(classes, auto_cluster(X).labels) > 0.85


@pytest.mark.parametrize("kind", NO_GROUPS)
def test_a_table_without_groups_is_cut_fairly_and_not_called_distinct(kind):
    result = auto_cluster(structureless(kind, 300, 3, seed=0))
    assert result.verdict != "distinct"
    assert result.n_clusters >= 2
    assert result.labels.min() == 0
    assert result.sizes[0] < 0.9 * 300


@pytest.mark.parametrize(("name", "n_columns"), [("iris", 4), ("wine", 13), ("penguins", 4)])
def test_the_classic_tables_give_their_three_kinds(name, n_columns):
    X, classes = load(name)
    result = auto_cluster(zscore(X[:, :n_columns]))
    assert (result.n_clusters, result.verdict) == (3, "distinct")
    assert agreement(classes, result.labels) > 0.85


def test_evenly_spaced_spiral_arms_are_told_apart_by_their_narrow_cracks():
    along = np.linspace(0.2, 1, 100)
    arms = [along * np.exp(1j * (8.5 * along + 2 * np.pi * arm / 3)) for arm in range(3)]
    result = auto_cluster(np.concatenate(arms).view(float).reshape(-1, 2))
    assert result.family == "shapes"
    assert agreement(np.arange(300) // 100, result.labels) == 1


def test_groups_that_lie_across_a_long_cloud_are_not_cut_along_it():
    rng = np.random.default_rng(0)
    classes = np.arange(400) % 2
    X = (
        rng.normal(size=(400, 1))
        + rng.normal(0, 0.08, (400, 5))
        + np.outer(classes, [0.3, -0.3, 0.3, -0.3, 0])
    )
    assert agreement(classes, auto_cluster(X).labels) > 0.95


def test_a_dense_group_inside_a_wide_one_is_found_but_not_called_distinct():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(0, 0.2, (300, 2)), rng.normal(1.5, 2, (300, 2))])
    result = auto_cluster(X)
    assert (result.reason, result.verdict) == ("overlapping", "slices")
    assert agreement(np.arange(600) // 300, result.labels) > 0.8


@pytest.mark.parametrize("make", [blobs(3, 2, 7), rings], ids=["blobs", "rings"])
def test_noise_columns_are_dropped_unless_that_is_undone(make):
    X, classes = planted(make, 600, seed=1, noise_columns=12)
    result = auto_cluster(X)
    assert result.feature_weights.tolist() == [1, 1] + [0] * 12
    assert agreement(classes, result.labels) > 0.95
    assert auto_cluster(X, select_columns=False).feature_weights is None


def test_unrelated_measurements_all_count_in_slices():
    X = np.column_stack(
        [structureless("correlated", 300, 2, seed=0), structureless("normal", 300, 2, seed=1)]
    )
    assert auto_cluster(X).feature_weights is None


def test_a_random_flag_does_not_become_the_answer():
    flag = np.random.default_rng(5).random(400) < 0.5
    for X in (planted(blobs(2, 3, 7), 400, seed=2)[0], structureless("normal", 400, 3, seed=2)):
        result = auto_cluster(zscore(np.column_stack([X, flag])))
        assert result.feature_weights[-1] == 0
        assert abs(adjusted_rand_score(flag, result.labels)) < 0.05


def test_columns_flagged_as_categorical_are_no_evidence_of_a_gap():
    X = np.column_stack([planted(blobs(2, 1, 9), 300, seed=0)[0], structureless("normal", 300, 2, seed=1)])
    assert auto_cluster(X).verdict == "distinct"
    for select in (True, False):
        result = auto_cluster(X, categorical=np.array([True, False, False]), select_columns=select)
        assert result.verdict != "distinct"


def test_a_rating_given_twice_does_not_fake_groups():
    rating = np.random.default_rng(0).integers(1, 6, size=1000)
    assert auto_cluster(np.column_stack([rating, 120 - 20 * rating])).verdict != "distinct"


def test_a_small_true_group_is_found():
    classes = (np.arange(1000) < 50).astype(int)
    X = np.random.default_rng(0).normal(size=(1000, 3)) + 6 * classes[:, None]
    assert agreement(classes, auto_cluster(zscore(X)).labels) == 1


def test_gaps_filled_with_the_median_do_not_fake_groups():
    X = structureless("normal", 1000, 2, seed=0)
    X[:250, 0] = np.median(X[:, 0])
    assert auto_cluster(X).verdict != "distinct"


@pytest.mark.parametrize("n_typos", [1, 15])
def test_typos_neither_hide_groups_nor_become_one(n_typos):
    X, classes = planted(blobs(3, 3, 7), 1000, seed=3)
    slips = np.random.default_rng(0).uniform(100, 1000, n_typos)
    X[:n_typos, 0] += slips
    assert agreement(classes, auto_cluster(zscore(X)).labels) > 0.93
    plain = structureless("normal", 1000, 3, seed=3)
    plain[:n_typos, 0] += slips
    result = auto_cluster(zscore(plain))
    assert result.verdict != "distinct"
    assert result.sizes.min() > 100


@pytest.mark.parametrize("make", [blobs(4, 3, 7), moons], ids=["blobs", "moons"])
def test_row_order_and_units_change_nothing(make):
    X = planted(make, 400, seed=4)[0]
    order = np.random.default_rng(0).permutation(len(X))
    changed = X[order] * np.geomspace(1e-3, 1e4, X.shape[1]) + 1.7e9 * np.eye(X.shape[1])[-1]
    assert adjusted_rand_score(auto_cluster(X).labels[order], auto_cluster(changed).labels) == 1


def test_a_long_table_is_searched_on_a_sample_and_every_row_is_assigned():
    X, classes = planted(moons, 30_000, seed=0)
    shares = []
    result = auto_cluster(X, progress=shares.append)
    assert result.sample_size == 8000
    assert agreement(classes, result.labels) > 0.99
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_wide_table():
    X, classes = planted(blobs(3, 200, 14), 150, seed=0, noise_columns=300)
    assert agreement(classes, auto_cluster(X).labels) > 0.95
    assert auto_cluster(structureless("normal", 60, 500, seed=0)).verdict == "none"


@pytest.mark.parametrize(
    ("X", "n_clusters", "family"),
    [
        (planted(rings, 400, seed=0)[0], 2, "shapes"),
        (planted(blobs(4, 3, 6, stretch=5), 400, seed=0)[0], 4, "mixture"),
        (structureless("correlated", 400, 3, seed=0), 3, "kmeans"),
    ],
)
def test_a_given_count_gets_the_method_that_suits_it(X, n_clusters, family):
    result = auto_cluster(X, n_clusters)
    assert (result.family, result.n_clusters, result.reason) == (family, n_clusters, "count_given")


@pytest.mark.parametrize("family", ["any", "kmeans", "mixture", "shapes"])
@pytest.mark.parametrize("n_clusters", [1, 7, 25])
def test_a_given_count_is_met_exactly_even_with_few_distinct_rows(family, n_clusters):
    X = np.random.default_rng(0).integers(5, size=(300, 2)).astype(float)
    result = auto_cluster(X, n_clusters, family=family)
    assert len(np.unique(result.labels)) == result.n_clusters == n_clusters


@pytest.mark.parametrize(
    "X", [zscore(load("iris")[0]), planted(moons, 300, 0)[0], structureless("uniform", 200, 2, 0)]
)
def test_the_answer_and_its_alternatives_can_be_asked_for_again(X):
    result = auto_cluster(X)
    assert np.array_equal(auto_cluster(X, result.n_clusters, family=result.family).labels, result.labels)
    assert result.alternatives
    for other in result.alternatives:
        again = auto_cluster(X, other.n_clusters, family=other.family)
        assert (again.family, again.n_clusters) == (other.family, other.n_clusters)
        assert (
            np.sign(other.n_clusters - result.n_clusters)
            == {"coarser": -1, "other": 0, "finer": 1}[other.relation]
        )


@pytest.mark.parametrize("n_rows", [2, 3, 5, 12, 30])
@pytest.mark.parametrize("n_columns", [1, 40])
def test_tiny_tables_get_two_clusters_or_more(n_rows, n_columns):
    result = auto_cluster(structureless("normal", n_rows, n_columns, seed=0))
    assert result.n_clusters >= 2
    assert result.sizes.all()
    assert result.verdict != "distinct"


def test_equal_rows_are_one_cluster_and_one_odd_row_makes_two():
    X = np.ones((20_000, 2))
    assert (auto_cluster(X).n_clusters, auto_cluster(X).verdict) == (1, "none")
    X[123] = 2
    assert auto_cluster(X).sizes.tolist() == [19_999, 1]


def test_bad_options_are_refused():
    X = np.eye(3)
    with pytest.raises(InputError, match="family"):
        auto_cluster(X, family="best")
    with pytest.raises(InputError, match="categorical"):
        auto_cluster(X, categorical=np.array([True]))
    with pytest.raises(TooFewRowsError):
        auto_cluster(X, 4)


@pytest.mark.parametrize("seed", range(4))
def test_groups_of_unequal_width_in_many_columns_are_not_lumped_into_shapes(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(5, size=1500)
    centers = 7 * np.eye(10)[:5] + np.outer([0, 0, 0, 1, 1], np.full(10, 4))
    X = centers[groups] + rng.normal(size=(1500, 10)) * np.array([0.5, 1.5, 0.9, 1.4, 0.7])[groups, None]
    assert adjusted_rand_score(groups, auto_cluster(X).labels) > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_logged_counts_fake_no_gaps(seed):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=1000)
    X = np.column_stack([np.log1p(rng.poisson(np.exp(0.5 + 0.9 * size))), size + rng.normal(size=1000)])
    assert auto_cluster(X).verdict != "distinct"


@pytest.mark.parametrize("seed", range(4))
def test_deep_dips_divide_a_graph_cluster_that_lies_on_a_curved_sheet(seed):
    rng = np.random.default_rng(seed)
    classes = np.arange(900) % 3
    traits = rng.normal(size=(900, 2)) + np.array([[0, 0], [4.5, 0], [0, 20]])[classes]
    X = np.column_stack([traits, traits[:, 0] ** 2 / 10]) @ rng.normal(size=(3, 10))
    assert agreement(classes, auto_cluster(X + rng.normal(0, 0.02, X.shape)).labels) > 0.9


def test_a_column_with_one_group_on_its_floor_may_still_part_the_others():
    classes = np.arange(900) % 3
    centers = np.array([[0, 0, 0, 0, 0], [8, 8, 8, 0, 0], [8, 8, 14, 0, 0]])
    X = centers[classes] + np.random.default_rng(0).normal(size=(900, 5))
    X[:, 2], X[:, 4] = np.maximum(X[:, 2], 2), X[:, 3] + X[:, 4]
    result = auto_cluster(X)
    assert result.verdict == "distinct"
    assert agreement(classes, result.labels) > 0.95


def test_rankings_are_not_distinct_when_their_columns_are_logged():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(1000, 1)) * rng.normal(0, 3, 8) + rng.normal(size=(1000, 8))
    ranks = scores.argsort(axis=1).argsort(axis=1) + 1.0
    ranks[:, ::2] = np.log(ranks[:, ::2])
    result = auto_cluster(zscore(ranks))
    assert result.ladder.search.sample.ranked.all()
    assert result.verdict != "distinct"


def test_a_tight_group_within_a_wide_one_is_found_in_many_unrelated_columns():
    rng = np.random.default_rng(0)
    classes = np.arange(1000) % 2
    result = auto_cluster(rng.normal(size=(1000, 20)) * (1 + classes[:, None]))
    assert result.reason == "overlapping"
    assert agreement(classes, result.labels) > 0.8


@pytest.mark.parametrize(("n_groups", "size", "n_columns", "spread"), [(14, 40, 8, 4), (10, 25, 40, 1.5)])
def test_many_small_clear_groups_in_many_columns_are_all_found(n_groups, size, n_columns, spread):
    rng, groups = np.random.default_rng(7), np.arange(n_groups).repeat(size)
    X = spread * rng.normal(size=(n_groups, n_columns))[groups] + rng.normal(size=(len(groups), n_columns))
    result = auto_cluster(X)
    assert (result.verdict, result.n_clusters) == ("distinct", n_groups)
    assert adjusted_rand_score(groups, result.labels) > 0.98


@pytest.mark.parametrize("seed", [1, 3])
def test_a_long_tailed_cloud_of_related_columns_is_not_cut_into_a_core_and_a_tail(seed):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(500, 12)) + 0.3 * rng.normal(size=(500, 1))) * rng.lognormal(0, 0.45, (500, 1))
    assert auto_cluster(X).reason == "silhouette"
