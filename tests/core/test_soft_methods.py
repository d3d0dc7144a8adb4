"""What every method that grades its answer must do on awkward tables."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clusterlab.core.methods.error_mixture import error_aware_mixture
from clusterlab.core.methods.fuzzy import fuzzy_cmeans
from clusterlab.core.methods.fuzzy.rough import rough_fuzzy_cmeans
from clusterlab.core.methods.fuzzy.ufcm import iufcm, ufcm, uk_means
from tests.core.awkward import TABLES

pytestmark = pytest.mark.parametrize(
    "method", [fuzzy_cmeans, rough_fuzzy_cmeans, uk_means, ufcm, iufcm, error_aware_mixture]
)
FEW = {
    "three distinct rows": np.repeat(np.eye(3), [3500, 2, 1], axis=0),
    "three rows": np.array([[0.0, 1], [1, 5], [7, 2]]),
}


@pytest.mark.parametrize("name", TABLES | FEW)
def test_awkward_tables(method, name):
    X = (TABLES | FEW)[name]
    shares = []
    result = method(X, 3, progress=shares.append)
    assert result.converged is True
    assert result.sizes.min() > 0
    assert np.array_equal(result.predict(X), result.labels)
    np.testing.assert_allclose(result.memberships.sum(axis=1), 1)
    np.testing.assert_allclose(result.rule.memberships(X), result.memberships, atol=1e-6)
    assert 0 <= min(shares) <= max(shares) <= 1


@pytest.mark.parametrize("X", [np.ones((5, 2)), np.ones((1, 3)), np.arange(12.0).reshape(6, 2)])
def test_one_cluster(method, X):
    result = method(X, 1)
    assert result.converged is True
    np.testing.assert_allclose(result.centers[0], X.mean(axis=0), atol=1e-3)
    np.testing.assert_allclose(result.memberships, 1)


@pytest.mark.parametrize("n_rows", [400, 20_000])
@pytest.mark.parametrize("trap", ["timestamps", "far groups", "outlier", "far rows"])
def test_groups_survive_what_drowns_rounding(method, trap, n_rows):
    groups = np.arange(n_rows) % 2
    X = np.random.default_rng(0).standard_normal((n_rows, 3)) + 10 * groups[:, None]
    far, shift = {
        "timestamps": (slice(None), 1.7e9),
        "far groups": (slice(n_rows // 2), 3e7),
        "outlier": (slice(1), 1e12),
        "far rows": (slice(0, 12, 2), 1e4),
    }[trap]
    X[far, 0] += shift
    if trap != "timestamps":
        groups[far] += 2
    result = method(X, len(set(groups)))
    assert not result.caveats
    if method is iufcm and trap in ("outlier", "far rows"):
        # It may ignore outliers by design, but they must not blur the rest.
        assert (X[groups < 2] - result.centers[result.labels[groups < 2]]).std() < 1.05
    else:
        assert adjusted_rand_score(groups, result.labels) == 1
