import numpy as np
import pytest
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from clusterlab.core.checks import InputError
from clusterlab.core.generate import planted_objects, with_uncertainty
from clusterlab.core.methods import error_mixture
from clusterlab.core.methods.error_mixture import error_aware_mixture
from clusterlab.core.metrics.external import match_clusters
from clusterlab.core.uncertain import UncertainObjects
from harness.samples import zscore

every_form = pytest.mark.parametrize(
    "form", [{"variances": v, "tails": t} for v in ("shared", "per-cluster") for t in ("normal", "heavy")]
)


def gain_over_k_means(objects, groups, result):
    plain = KMeans(result.n_clusters, n_init=5, random_state=0).fit_predict(objects.values)
    return adjusted_rand_score(groups, result.labels) - adjusted_rand_score(groups, plain)


def with_gaps(objects):
    gaps = np.random.default_rng(0).random(objects.values.shape) < 0.1
    return UncertainObjects.from_errors(np.where(gaps, np.nan, objects.values), np.sqrt(objects.variances))


@pytest.mark.parametrize("seed", range(3))
def test_unequal_errors_gain_over_k_means_with_calibrated_probabilities(seed):
    objects, groups = planted_objects(2000, seed=seed)
    result = error_aware_mixture(objects, 3)
    assert gain_over_k_means(objects, groups, result) >= 0.2
    sure, right = (
        result.memberships.max(axis=1),
        match_clusters(result.labels, groups)[result.labels] == groups,
    )
    assert np.abs(np.bincount((10 * sure).astype(int), sure - right)).sum() / len(sure) < 0.05
    assert result.rule.variances.mean() == pytest.approx(1, abs=0.2)


@every_form
def test_the_likelihood_never_falls(form):
    objects = with_gaps(planted_objects(300, outliers=0.05)[0])
    result = error_aware_mixture(objects, 4, tol=1e-9, **form)
    assert result.n_iter > 5
    assert np.diff(result.history).max() < 1e-8


@every_form
def test_likelihood_and_memberships_agree_with_scipy(form):
    objects = with_gaps(planted_objects(60, error=0.5)[0])
    result = error_aware_mixture(objects, 2, **form)
    variances, densities = np.broadcast_to(result.rule.variances, (2, 4)), np.empty((60, 2))
    for row, cluster in np.ndindex(60, 2):
        seen = ~objects.missing[row]
        model = result.centers[cluster, seen], np.diag((variances[cluster] + objects.variances[row])[seen])
        law = (
            stats.multivariate_t(*model, df=4)
            if form["tails"] == "heavy"
            else stats.multivariate_normal(*model)
        )
        densities[row, cluster] = result.rule.shares[cluster] * law.pdf(objects.values[row, seen])
    assert result.objective == pytest.approx(-np.log(densities.sum(axis=1)).sum())
    np.testing.assert_allclose(result.memberships, densities / densities.sum(axis=1)[:, None], atol=1e-9)
    assert np.array_equal(result.predict(objects), result.labels)


def test_without_errors_it_is_a_diagonal_gaussian_mixture():
    X = planted_objects(separation=4, error=0)[0].values
    result = error_aware_mixture(X, 3, variances="per-cluster", tails="normal", tol=1e-12)
    peer = GaussianMixture(
        3, covariance_type="diag", tol=1e-12, reg_covar=0, max_iter=999, random_state=0
    ).fit(X)
    assert result.chosen["bic"] == pytest.approx(peer.bic(X))
    np.testing.assert_allclose(np.sort(result.centers, axis=0), np.sort(peer.means_, axis=0), atol=1e-4)


def test_changing_only_the_errors_changes_the_result():
    objects = planted_objects()[0]
    shuffled = UncertainObjects.from_errors(objects.values, np.sqrt(objects.variances)[::-1])
    first, second = (error_aware_mixture(each, 3).labels for each in (objects, shuffled))
    assert adjusted_rand_score(first, second) < 0.8


def test_an_object_with_no_values_gets_the_clusters_shares():
    result = error_aware_mixture(planted_objects()[0], 3)
    blank = UncertainObjects.from_errors(np.full((1, 4), np.nan), 1)
    np.testing.assert_allclose(result.rule.assign_objects(blank)[1][0], result.rule.shares)


@pytest.mark.parametrize("seed", range(3))
def test_two_replicates_are_enough(seed):
    rng = np.random.default_rng(seed)
    truth, groups = planted_objects(error=0, seed=seed)
    noise = 2 * 5 ** rng.uniform(-1, 1, (600, 1, 4)) * rng.standard_normal((600, 2, 4))
    objects = UncertainObjects.from_replicates(
        (truth.values[:, None] + noise).reshape(-1, 4), np.arange(1200) // 2
    )
    result = error_aware_mixture(objects)
    assert result.n_clusters == 3
    assert gain_over_k_means(objects, groups, result) > 0


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 1},
        {"n_clusters": 3},
        {"n_clusters": 8, "error": 0.5},
        {"n_clusters": 3, "n_objects": 30, "error": 0.3},
        {"n_clusters": 3, "n_objects": 72, "n_columns": 77, "error": 0.5, "separation": 12},
    ],
)
def test_bic_finds_the_planted_count(options):
    assert error_aware_mixture(planted_objects(**options)[0]).n_clusters == options["n_clusters"]


def test_one_slanted_group_with_small_errors_is_not_sliced():
    rng = np.random.default_rng(1)
    X = rng.normal(0, 0.4, (600, 5)) + rng.standard_normal((600, 1))
    assert error_aware_mixture(with_uncertainty(X, error=0.05)).n_clusters == 1


@pytest.mark.parametrize("n_clusters", [2, 3, 4, 5, 6, None])
def test_a_tight_group_is_isolated_from_a_wide_skewed_field(n_clusters):
    rng = np.random.default_rng(0)
    field = rng.standard_t(3, (5700, 3)) * np.where(rng.random((5700, 1)) < 0.25, 4, 1)
    field[:, 0] = rng.lognormal(0, 0.9, 5700)
    X = np.vstack([rng.normal([0.8, -0.9, -0.4], 0.03, (300, 3)), field])
    errors = 0.08 * rng.lognormal(0, 0.6, (6000, 1)) * np.ones(3)
    X += errors * rng.standard_normal(X.shape)
    labels = error_aware_mixture(
        UncertainObjects.from_errors(zscore(X), errors / X.std(axis=0)), n_clusters
    ).labels
    found = labels == np.bincount(labels[:300]).argmax()
    assert found[:300].mean() > 0.7
    assert found[:300].sum() / found.sum() > 0.7


def test_a_long_table_is_fitted_on_a_stated_sample(monkeypatch):
    objects = planted_objects(8000)[0]
    whole = error_aware_mixture(objects, 3)
    monkeypatch.setattr(error_mixture, "FIT_ROWS", 4000)
    sampled = error_aware_mixture(objects, 3)
    assert (whole.sample_size, sampled.sample_size) == (None, 4000)
    assert sampled.objective == pytest.approx(whole.objective, rel=0.01)
    assert adjusted_rand_score(whole.labels, sampled.labels) > 0.95


@pytest.mark.parametrize(
    "options", [{"variances": "full"}, {"tails": "fat"}, {"max_iter": 0}, {"n_clusters": 0}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        error_aware_mixture(np.eye(3), **options)
