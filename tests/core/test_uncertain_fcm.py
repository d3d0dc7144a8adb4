from itertools import product

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clusterlab.core.generate import paper_objects, planted_objects
from clusterlab.core.methods.fuzzy import fuzzy_cmeans
from clusterlab.core.methods.fuzzy.ufcm import iufcm, ufcm, uk_means
from clusterlab.core.methods.kmeans import kmeans
from clusterlab.core.uncertain import UncertainObjects
from harness.measures import extra_megabytes

LINE = UncertainObjects.from_errors([[0], [1], [4.8], [9], [10]], [[0], [0], [0], [2], [0]])


@pytest.mark.parametrize(
    ("method", "expected"), [(ufcm, [1.058364, 9.052212]), (iufcm, [0.605809, 9.430860])]
)
def test_one_step_by_hand(method, expected):
    result = method(LINE, 2, init=[[0], [10]], max_iter=1)
    assert np.sort(result.centers.ravel()) == pytest.approx(expected, abs=1e-6)


def test_beta_and_the_objective_of_iufcm():
    result = iufcm(LINE, 2)
    assert result.chosen["beta"] == pytest.approx(0.0609518, abs=1e-7)
    saturated = 1 - np.exp(-result.chosen["beta"] * (LINE.values - result.centers.T) ** 2)
    assert result.objective == pytest.approx((result.memberships**2 * saturated).sum())


@pytest.mark.parametrize("init", ["k-means", "random"])
@pytest.mark.parametrize("method", [uk_means, ufcm])
def test_sample_by_sample_equals_the_closed_form(method, init):
    rng = np.random.default_rng(0)
    ids = rng.integers(1500, size=20_000)
    samples = planted_objects(1500, error=0)[0].values[ids] + rng.normal(0, 2, (len(ids), 4))
    samples[::17, 1] = np.nan
    objects = UncertainObjects.from_samples(samples, rng.random(len(ids)), ids=ids)
    closed, summed = (method(objects, 3, by_sample=flag, init=init) for flag in (False, True))
    assert np.array_equal(closed.labels, summed.labels)
    np.testing.assert_allclose(closed.centers, summed.centers, atol=1e-8)
    assert closed.objective == pytest.approx(summed.objective, rel=1e-10)


def test_summing_never_holds_objects_by_samples_by_clusters():
    objects = paper_objects(1000, n_samples=200)
    whole = 1000 * 200 * 40 * 8 / 1e6
    assert extra_megabytes(lambda: ufcm(objects, 40, by_sample=True, init="random", max_iter=1)) < whole / 5


def test_uk_means_is_k_means_on_the_centroids():
    objects = paper_objects(400, box=30)
    start = objects.values[:5]
    for ours, plain in (
        (uk_means(objects, 5, seed=3), kmeans(objects.values, 5, seed=3)),
        (uk_means(objects, 5, init=start), kmeans(objects.values, 5, init=start, tol=0)),
    ):
        assert np.array_equal(ours.labels, plain.labels)
        assert ours.objective == pytest.approx(plain.objective + objects.spreads.sum())
        np.testing.assert_array_equal(ours.memberships, np.eye(5)[ours.labels])


def test_ufcm_without_errors_is_fuzzy_c_means_and_spread_flattens_it():
    objects = planted_objects(300, error=1)[0]
    exact, spread = ufcm(objects.values, 3), ufcm(objects, 3)
    np.testing.assert_allclose(exact.memberships, fuzzy_cmeans(objects.values, 3).memberships, atol=1e-9)
    assert spread.memberships.max(axis=1).mean() < exact.memberships.max(axis=1).mean() - 0.05
    np.testing.assert_allclose(spread.rule.assign_objects(objects)[1], spread.memberships)


@pytest.mark.parametrize("method", [uk_means, ufcm, iufcm])
def test_predict_takes_objects(method):
    objects = planted_objects(200)[0]
    result = method(objects, 3)
    assert np.array_equal(result.predict(objects), result.labels)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_columns", [2, 4, 8])
def test_iufcm_withstands_a_fifth_of_outliers(n_columns, seed):
    objects, groups = planted_objects(n_columns=n_columns, error=0.2, outliers=0.2, seed=seed)
    assert adjusted_rand_score(groups[groups >= 0], iufcm(objects, 3).labels[groups >= 0]) > 0.9


def expected_distance(first, second):
    """The paper's equation 8, over every pair of samples."""
    return sum(p * q * ((x - y) ** 2).sum() for x, p in first for y, q in second)


def mean_object(objects, shares):
    """The weighted mean of independent objects: one sample for each way of drawing from them all."""
    return [
        (shares @ np.array([x for x, _ in draw]), np.prod([p for _, p in draw])) for draw in product(*objects)
    ]


@pytest.mark.parametrize("by_sample", [False, True])
@pytest.mark.parametrize("m", [1.5, 2.0])
def test_published_ufcm_follows_centres_that_are_spelled_out_as_samples(m, by_sample):
    rng = np.random.default_rng(0)
    samples = (
        rng.normal(size=(6, 2, 2)) * rng.uniform(0.2, 2, (6, 1, 1)) + 3 * (np.arange(6) % 2)[:, None, None]
    )
    weights = rng.dirichlet([2, 2], 6)
    spelled = [list(zip(*own, strict=True)) for own in zip(samples, weights, strict=True)]
    centers = spelled[:2]
    for step in range(4):
        ED = np.array([[expected_distance(own, center) for center in centers] for own in spelled])
        u = 1 / ((ED[:, :, None] / ED[:, None]) ** (1 / (m - 1))).sum(axis=2)
        if step < 3:
            centers = [mean_object(spelled, column / column.sum()) for column in u.T**m]

    objects = UncertainObjects.from_samples(samples, weights)
    result = ufcm(objects, 2, m=m, published=True, by_sample=by_sample, init=objects.values[:2], max_iter=3)
    centroids = np.array([sum(p * x for x, p in center) for center in centers])
    order = [np.abs(centroids - center).sum(axis=1).argmin() for center in result.centers]
    np.testing.assert_allclose(result.centers, centroids[order])
    np.testing.assert_allclose(result.memberships, u[:, order])
    assert result.objective == pytest.approx((u**m * ED).sum())
    assert result.rule.center_spreads == pytest.approx(
        [expected_distance(*[centers[i]] * 2) / 2 for i in order]
    )


def test_a_vague_centre_loses_a_row_that_is_nearer_to_it():
    values = np.array([[0.0]] * 3 + [[100.0]] * 2)
    result = ufcm(UncertainObjects.from_errors(values, values / 5), 2, published=True)
    just_past_halfway = [[result.centers.mean() + 0.1]]
    assert result.predict(just_past_halfway).tolist() == [0]
    assert result.rule.inner.assign(np.array(just_past_halfway)).tolist() == [1]


def test_without_errors_the_published_centres_are_points():
    X = planted_objects(300)[0].values
    published, plain = ufcm(X, 3, published=True, init="random"), ufcm(X, 3, accelerate=False, init="random")
    assert published.converged
    assert not published.rule.center_spreads.any()
    np.testing.assert_allclose(published.memberships, plain.memberships, atol=1e-9)


def test_published_centres_take_memory_in_proportion_to_the_objects():
    objects = planted_objects(20_000)[0]
    assert extra_megabytes(lambda: ufcm(objects, 3, published=True, init="random", max_iter=2)) < 10
