import numpy as np
import pytest

from clusterlab.core.imputation import Imputer, fit_imputer


@pytest.mark.parametrize("n_columns", [3, 12, 80])
def test_a_missing_cell_takes_its_conditional_mean(n_columns):
    rng = np.random.default_rng(0)
    loadings, means, units = (
        rng.normal(size=(n_columns, 2)),
        rng.normal(size=n_columns),
        1 + rng.random(n_columns),
    )
    X, missing = rng.normal(size=(40, n_columns)), rng.random((40, n_columns)) < 0.3
    covariance = (loadings @ loadings.T + np.eye(n_columns)) * np.outer(units, units)
    expected = X.copy()
    for row, lacks in zip(expected, missing, strict=True):
        known = np.linalg.solve(covariance[~lacks][:, ~lacks], (row - means)[~lacks])
        row[lacks] = means[lacks] + covariance[lacks][:, ~lacks] @ known
    Imputer(np.arange(n_columns), means, units, loadings).fill(X, missing)
    np.testing.assert_allclose(X, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("shape", "strength", "most"), [((500, 8), 2, 0.6), ((40, 600), 2, 0.6), ((300, 20), 0, 1.1)]
)
def test_related_columns_beat_the_median_and_unrelated_ones_lose_little(shape, strength, most):
    rng = np.random.default_rng(1)
    true = rng.normal(size=shape) + strength * rng.normal(size=(shape[0], 2)) @ rng.normal(size=(2, shape[1]))
    missing = rng.random(shape) < 0.2
    X = np.where(missing, np.median(true, axis=0), true)
    error = np.std((X - true)[missing])
    fit_imputer(X, missing, np.arange(shape[1])).fill(X, missing)
    assert np.std((X - true)[missing]) < most * error
    assert (true == X)[~missing].all()
