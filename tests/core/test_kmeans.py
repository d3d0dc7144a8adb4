import numpy as np
import pytest
from sklearn.cluster import KMeans

from clusterlab.core.checks import InputError, TooFewRowsError
from clusterlab.core.distances import Points
from clusterlab.core.methods.kmeans import kmeans
from clusterlab.core.methods.kmeans.lloyd import draw_rows, weighted_sample
from harness.matrices import SHAPES, make_matrix
from harness.measures import extra_megabytes
from harness.samples import load, zscore


def inertia(X, labels):
    parts = (X[labels == label] for label in np.unique(labels))
    return sum((part - part[0]).var(axis=0).sum() * len(part) for part in parts)


def assert_sound(X, fit):
    np.testing.assert_array_equal(fit.labels, fit.predict(X))
    assert fit.sizes.min() > 0
    assert fit.objective == pytest.approx(((X - fit.centers[fit.labels]) ** 2).sum(), rel=1e-7, abs=0)
    assert len(fit.history) == fit.n_iter == len(fit.center_history) - 1
    assert fit.history[-1] == fit.objective
    assert (np.diff(fit.history) <= 1e-12 * fit.history[:-1]).all()
    np.testing.assert_array_equal(fit.center_history[-1], fit.centers)


def planted(n_rows, n_groups=4):
    """Groups of unit spread, twelve apart along their own axes."""
    rng = np.random.default_rng(0)
    groups = rng.integers(n_groups, size=n_rows)
    return 12 * np.eye(n_groups)[groups] + rng.standard_normal((n_rows, n_groups)), groups


@pytest.mark.parametrize("seed", range(10))
def test_iris_reference(seed):
    fit = kmeans(load("iris")[0], 3, seed=seed)
    assert fit.objective == pytest.approx(78.851441, abs=1e-6)
    assert fit.sizes.tolist() == [62, 50, 38]
    assert fit.converged


@pytest.mark.parametrize("options", [{}, {"tol": 0}, {"tol": 1e-2}, {"max_iter": 3}])
@pytest.mark.parametrize("shape", SHAPES)
def test_given_centres_agree_with_scikit_learn(shape, options):
    X = make_matrix(shape, 3000, 5)
    fit, peer = kmeans(X, 6, init=X[:6], **options), KMeans(6, init=X[:6], n_init=1, **options).fit(X)
    np.testing.assert_allclose(fit.centers[fit.labels], peer.cluster_centers_[peer.labels_], atol=1e-10)
    assert fit.objective == pytest.approx(peer.inertia_, rel=1e-12)
    assert fit.n_iter == peer.n_iter_
    assert_sound(X, fit)


def test_a_centre_without_rows_is_moved_as_scikit_learn_moves_it():
    X = load("iris")[0]
    start = np.array([X[0], X[100], [50.0] * 4])
    assert kmeans(X, 3, init=start).objective == pytest.approx(KMeans(3, init=start).fit(X).inertia_)


def test_random_rows_give_the_plain_algorithm_step_by_step():
    X = make_matrix("overlapping", 300, 2)
    fit = kmeans(X, 4, init="random", n_init=1)
    assert all((center == X).all(axis=1).any() for center in fit.center_history[0])
    for before, after in zip(fit.center_history, fit.center_history[1:], strict=False):
        labels = ((X[:, None] - before) ** 2).sum(axis=2).argmin(axis=1)
        np.testing.assert_allclose(after, [X[labels == i].mean(axis=0) for i in range(4)], atol=1e-12)
    assert kmeans(X, 4, init="random", n_init=10).objective <= fit.objective


@pytest.mark.parametrize("table", [*SHAPES, "wine", "glass", "vowel"])
def test_the_search_matches_ten_starts_of_scikit_learn(table):
    close = 0
    for seed in range(20):
        X = make_matrix(table, 150, 4, seed=seed) if table in SHAPES else zscore(load(table)[0])
        close += (
            kmeans(X, 5, seed=seed).objective
            <= 1.001 * KMeans(5, n_init=10, random_state=seed).fit(X).inertia_
        )
    assert close >= 19


@pytest.mark.parametrize("shape", SHAPES)
def test_the_search_on_samples_matches_scikit_learn(shape):
    X = make_matrix(shape, 15_000, 6)
    fit = kmeans(X, 5)
    assert fit.objective <= 1.001 * KMeans(5, n_init=10, random_state=0).fit(X).inertia_
    assert_sound(X, fit)


def test_swaps_find_every_one_of_many_groups():
    rng = np.random.default_rng(0)
    groups = rng.integers(64, size=6000)
    X = np.column_stack(np.divmod(groups, 8)) * 7 + rng.standard_normal((6000, 2))
    assert kmeans(X, 64).objective <= inertia(X, groups)


@pytest.mark.parametrize("n_rows", [400, 20_000])
@pytest.mark.parametrize(
    "trap", ["timestamp", "constant", "far groups", "outlier", "outliers", "huge", "tiny"]
)
def test_traps(trap, n_rows):
    X, groups = planted(n_rows)
    if trap == "timestamp":
        X[:, 0] += 1.7e9
    elif trap == "constant":
        X = np.column_stack([X, np.full(n_rows, 1.7e18)])
    elif trap == "far groups":
        X[::2] += 3e7
        groups[::2] += 4
    elif trap == "outlier":
        X[0, 1], groups[0] = 1e12, 4
    elif trap == "outliers":
        X[:3, 0], groups[:3] = [1e6, -1e12, 1e30], [4, 5, 6]
    else:
        X *= 1e30 if trap == "huge" else 1e-30
    fit = kmeans(X, groups.max() + 1)
    assert fit.objective == pytest.approx(inertia(X, groups), rel=1e-6, abs=0)
    assert_sound(X, fit)


def test_an_outlier_does_not_end_plain_lloyd_early():
    X = make_matrix("overlapping", 1000, 3)
    with_outlier = np.vstack([[1e12] * 3, X])
    alone = kmeans(X, 4, init=X[:4], tol=0).objective
    assert kmeans(with_outlier, 5, init=with_outlier[:5], tol=1e-7).objective == pytest.approx(alone, 1e-4)


def test_twenty_far_rows_among_a_million():
    X, _ = planted(1_000_000)
    X[np.arange(20) * 49_999] += 400
    fit = kmeans(X, 5)
    assert fit.sizes[-1] == 20
    assert_sound(X, fit)


@pytest.mark.parametrize("seed", range(3))
def test_badly_served_rows_that_no_sample_favours(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((200_000, 2))
    X[:, 0] += rng.choice([-300, 300], len(X))
    X[:3] = 0
    assert kmeans(X, 3, seed=seed).sizes[-1] == 3


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("n_clusters", [1, 2, 5, 9])
@pytest.mark.parametrize("n_rows", [60, 30_000])
def test_ties_and_duplicates(n_rows, n_clusters, init):
    X = np.column_stack(np.divmod(np.arange(n_rows) % 9, 3)).astype(float)
    fit = kmeans(X, n_clusters, init=init, n_init=3)
    assert_sound(X, fit)
    assert (fit.objective < 1e-20) == (n_clusters == 9)


def test_rare_distinct_rows_each_get_a_cluster():
    X = np.zeros((50_000, 2))
    X[:4, 0] = [1e-3, 1, 2, 1e3]
    assert kmeans(X, 5).sizes.tolist() == [49_996, 1, 1, 1, 1]
    with pytest.raises(TooFewRowsError):
        kmeans(X, 6)


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("max_iter", [1, 2, 3, 8])
@pytest.mark.parametrize("n_rows", [500, 8000])
def test_max_iter_bounds_the_whole_run(n_rows, max_iter, init):
    X = make_matrix("uniform", n_rows, 6)
    fit = kmeans(X, 8, init=init, max_iter=max_iter)
    assert fit.n_iter <= max_iter
    assert max_iter > 3 or not fit.converged
    assert_sound(X, fit)


def test_small_tables_end_with_centres_at_their_means():
    X = zscore(load("glass")[0])
    fit = kmeans(X, 6)
    np.testing.assert_allclose(fit.centers, [X[fit.labels == i].mean(axis=0) for i in range(6)], atol=1e-12)


@pytest.mark.parametrize("scale", [1, 1e-40, 1e40])
@pytest.mark.parametrize("n_rows", [200, 10_000])
def test_weights_count_as_repeated_rows(n_rows, scale):
    X, _ = planted(n_rows)
    counts = np.random.default_rng(1).integers(4, size=n_rows)
    fit, repeated = kmeans(X, 4, weights=counts * scale), kmeans(np.repeat(X, counts, axis=0), 4)
    assert fit.objective / scale == pytest.approx(repeated.objective)
    np.testing.assert_allclose(fit.centers[fit.labels], repeated.centers[repeated.predict(X)], atol=1e-9)


def test_the_seed_fixes_the_result_whatever_the_memory_layout():
    X = make_matrix("uniform", 4000, 5)
    np.testing.assert_array_equal(kmeans(X, 6, seed=3).labels, kmeans(np.asfortranarray(X), 6, seed=3).labels)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_progress_rises_to_one(init):
    shares = []
    kmeans(make_matrix("log-normal", 30_000, 4), 6, init=init, n_init=3, progress=shares.append)
    assert len(shares) > 10
    assert (np.diff([0, *shares]) >= -1e-12).all()
    assert shares[-1] == 1


@pytest.mark.parametrize("shape", ["blobs", "log-normal"])
def test_extra_memory_is_at_most_twice_the_input(shape):
    X = make_matrix(shape, 200_000, 8)
    assert extra_megabytes(lambda: kmeans(X, 5)) <= 2 * X.nbytes / 1e6


@pytest.mark.parametrize(
    "options",
    [
        {"init": "best"},
        {"init": [[0, 0]]},
        {"init": [[0], [1]]},
        {"n_init": 0},
        {"max_iter": 0},
        {"tol": -1},
        {"tol": "small"},
        {"weights": [1, 1]},
        {"weights": [1, -1, 1]},
        {"weights": [1, np.nan, 1]},
        {"weights": [0, 0, 0]},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        kmeans([[0, 0], [1, 1], [2, 2]], 2, **options)


def test_rows_are_drawn_by_their_chances_on_any_scale():
    chances = np.array([[0, 1e30, 3e30, 0], [1e-30, 0, 0, 1e-30]])
    drawn = draw_rows(chances, 20_000, np.random.default_rng(0))
    shares = [np.bincount(rows, minlength=4) / 20_000 for rows in drawn]
    np.testing.assert_allclose(shares, [[0, 0.25, 0.75, 0], [0.5, 0, 0, 0.5]], atol=0.01)


def test_a_weighted_sample_stands_for_a_heavy_tailed_table():
    X = make_matrix("log-normal", 100_000, 3) ** 2
    sample = weighted_sample(Points(X), 5000, np.random.default_rng(0))
    assert sample.weights.sum() == pytest.approx(len(X), rel=0.02)
    assert sample.total_squares == pytest.approx(X.var(axis=0).sum() * len(X), rel=0.02)
