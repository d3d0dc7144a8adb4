import numpy as np
import pytest
import skfuzzy
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from clusterlab.core.checks import InputError
from clusterlab.core.methods.fuzzy import default_fuzzifier, fuzzy_cmeans
from clusterlab.core.methods.fuzzy.rough import rough_fuzzy_cmeans
from clusterlab.core.metrics.external import match_clusters
from clusterlab.core.metrics.internal import partition_coefficient, partition_entropy, xie_beni
from harness.matrices import make_matrix
from harness.samples import LABELLED, load, zscore

LINE = np.array([[0], [1], [4.8], [9], [10]])
IRIS = load("iris")[0]


def squares(X, centers):
    return ((X[:, None] - centers) ** 2).sum(axis=2)


def test_iris_matches_the_ppclust_vignette():
    result = fuzzy_cmeans(IRIS, 3, m=2)
    assert result.objective == pytest.approx(60.50571, abs=5e-6)
    assert partition_coefficient(result.memberships) == pytest.approx(0.7833975, abs=5e-7)
    assert partition_entropy(result.memberships) == pytest.approx(0.3954916, abs=5e-7)
    assert result.sizes.tolist() == [60, 50, 40]
    assert result.centers[1] == pytest.approx([5.003966, 3.414089, 1.482816, 0.2535463], abs=1e-6)


@pytest.mark.parametrize(
    ("method", "options", "expected"),
    [
        (fuzzy_cmeans, {}, [1.048075, 9.050213]),
        (rough_fuzzy_cmeans, {"published": True}, [1.933333, 7.933333]),
        (rough_fuzzy_cmeans, {}, [1.483187, 9.378856]),
    ],
)
def test_one_step_by_hand(method, options, expected):
    result = method(LINE, 2, init=[[0], [10]], max_iter=1, **options)
    assert np.sort(result.centers.ravel()) == pytest.approx(expected, abs=1e-6)
    assert result.n_iter == 1


@pytest.mark.parametrize("method", [fuzzy_cmeans, rough_fuzzy_cmeans])
def test_a_run_cut_short_says_so(method):
    assert not method(IRIS, 3, init="random", max_iter=2).converged


@pytest.mark.parametrize(("m", "n_rows"), [(1.2, 500), (2, 500), (3, 500), (1.2, 15_000), (2, 15_000)])
def test_agrees_with_scikit_fuzzy(m, n_rows):
    X = make_matrix("blobs", n_rows, 4, 3) / 3
    result = fuzzy_cmeans(X, 3, m=m)
    centers, memberships, _, _, costs, _, coefficient = skfuzzy.cmeans(X.T, 3, m, 1e-8, 500, seed=0)
    order = squares(result.centers, centers).argmin(axis=1)
    assert result.converged
    np.testing.assert_allclose(result.centers, centers[order], atol=1e-4)
    np.testing.assert_allclose(result.memberships, memberships[order].T, atol=1e-4)
    assert result.objective == pytest.approx(costs[-1], rel=1e-5)
    assert partition_coefficient(result.memberships) == pytest.approx(coefficient, abs=1e-5)


def test_acceleration_reaches_the_same_answer_sooner_and_never_climbs():
    X = zscore(load("haberman")[0])
    plain, fast = (fuzzy_cmeans(X, 2, init="random", accelerate=flag) for flag in (False, True))
    np.testing.assert_allclose(fast.centers, plain.centers, atol=1e-4)
    assert fast.n_iter < plain.n_iter / 2
    assert np.diff(fast.history).max() < 1e-9
    assert len(fast.center_history) == len(fast.history) + 1 == fast.n_iter + 1


def test_default_fuzzifier():
    assert default_fuzzifier(178, 13) == pytest.approx(1.313711, abs=1e-6)
    assert default_fuzzifier(1000, 2) == 2


@pytest.mark.parametrize("name", LABELLED)
def test_default_converges_without_collapsing(name):
    X, classes = load(name)
    result = fuzzy_cmeans(zscore(X), classes.max() + 1)
    gaps = squares(result.centers, result.centers)[np.triu_indices(result.n_clusters, 1)]
    assert result.converged
    assert not result.caveats
    assert gaps.min() > 0.05**2 * X.shape[1]


def test_a_given_m_is_kept_and_its_collapse_reported():
    X = make_matrix("overlapping", 300, 60, 3)
    result = fuzzy_cmeans(X, 3, m=2)
    assert (result.chosen["m"], result.caveats) == (2, ("collapsed",))
    assert partition_coefficient(result.memberships) == pytest.approx(1 / 3, abs=1e-3)
    assert partition_coefficient(fuzzy_cmeans(X, 3).memberships) > 0.6


def test_the_default_m_is_lowered_when_centres_merge():
    X = zscore(load("balance")[0])
    assert fuzzy_cmeans(X, 3).chosen["m"] < default_fuzzifier(*X.shape)


def test_a_row_on_a_centre_belongs_to_it_alone():
    result = fuzzy_cmeans([[0.0], [0], [0], [5], [5]], 2)
    np.testing.assert_allclose(result.memberships, [[1, 0]] * 3 + [[0, 1]] * 2, atol=1e-12)
    assert result.converged


@pytest.mark.parametrize("name", LABELLED)
def test_rough_fuzzy_converges_from_every_start(name):
    X, classes = load(name)
    starts = [{}, *({"init": "random", "seed": seed} for seed in range(3))]
    assert all(rough_fuzzy_cmeans(zscore(X), classes.max() + 1, **start).converged for start in starts)


def test_rough_fuzzy_needs_under_half_the_plain_iterations():
    counts = []
    for X, classes in map(load, LABELLED):
        for seed in range(2):
            options = {"X": zscore(X), "n_clusters": classes.max() + 1, "init": "random", "seed": seed}
            rough, plain = rough_fuzzy_cmeans(**options), fuzzy_cmeans(**options, m=2, accelerate=False)
            assert sorted(rough.center_history[0].tolist()) == sorted(plain.center_history[0].tolist())
            counts.append((rough.n_iter, plain.n_iter))
    rough_mean, plain_mean = np.mean(counts, axis=0)
    assert rough_mean <= plain_mean / 2


def test_the_published_form_reports_its_cycle():
    result = rough_fuzzy_cmeans(zscore(load("wine")[0]), 3, published=True, init="random")
    assert (result.caveats, result.converged) == (("cycled",), False)
    assert result.n_iter < 100


def test_full_suppression_is_k_means():
    start = IRIS[[0, 60, 120]]
    result = rough_fuzzy_cmeans(IRIS, 3, suppression=0, init=start)
    peer = KMeans(3, init=start, n_init=1, tol=0).fit(IRIS)
    assert adjusted_rand_score(result.labels, peer.labels_) == 1
    assert result.objective == pytest.approx(peer.inertia_)


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_boundary_rows_follow_the_rule_and_hold_the_mistakes(name):
    X, classes = load(name)
    result = rough_fuzzy_cmeans(zscore(X), 3)
    distances = squares(zscore(X), result.centers)
    reach = 0.2 * squares(result.centers, result.centers)[result.labels]
    touched = (distances - distances.min(axis=1, keepdims=True) <= reach).sum(axis=1)
    assert np.array_equal(result.boundary, touched > 1)
    right = match_clusters(result.labels, classes)[result.labels] == classes
    assert right[~result.boundary].mean() > right[result.boundary].mean() + 0.1


def test_xie_beni_follows_its_formula():
    result = fuzzy_cmeans(IRIS, 3, m=2)
    gap = np.sort(squares(result.centers, result.centers), axis=1)[:, 1].min()
    assert xie_beni(IRIS, result.centers, result.memberships) == pytest.approx(60.50571 / (150 * gap))
    assert xie_beni(IRIS, np.zeros((3, 4)), result.memberships) == np.inf
    assert np.isnan(xie_beni(IRIS, IRIS[:1], np.ones((150, 1))))


def test_crisp_memberships_score_perfectly():
    assert (partition_coefficient(np.eye(3)), partition_entropy(np.eye(3))) == (1, 0)


@pytest.mark.parametrize(
    "options",
    [{"m": 1}, {"m": np.nan}, {"init": "best"}, {"init": IRIS[:2]}, {"suppression": 2}, {"tol": -1}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        rough_fuzzy_cmeans(IRIS, 3, **options)
