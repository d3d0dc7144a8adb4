import numpy as np
import pytest
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab
from sklearn.metrics import adjusted_rand_score, mutual_info_score
from sklearn.naive_bayes import BernoulliNB

from clusterlab.core import latent_classes
from clusterlab.core.discrete import Dependence, find_variables


def test_memberships_are_those_of_naive_bayes_on_the_true_classes():
    rng, classes = np.random.default_rng(0), (np.arange(6000) % 3 == 0).astype(int)
    X = (rng.random((6000, 8)) < np.where(classes[:, None], 0.8, 0.25)).astype(float)
    result = latent_classes(X)
    assert np.abs(result.memberships - BernoulliNB().fit(X, classes).predict_proba(X)).mean() < 0.01


def test_every_kind_of_column_counts_and_unrelated_ones_have_no_say():
    rng, classes = np.random.default_rng(0), np.arange(900) % 3
    category = np.where(rng.random(900) < 0.9, classes, rng.integers(3, size=900))
    ratings = np.clip(np.round(rng.normal(1 + 2 * classes[:, None], 0.8, (900, 2))), 1, 5)
    wide = rng.normal(0, 1 + 4 * (classes == 1))
    X = np.column_stack([np.eye(3)[category], ratings, wide, rng.normal(size=900), rng.integers(2, size=900)])
    result = latent_classes(X)
    assert adjusted_rand_score(classes, result.labels) > 0.85
    assert result.feature_weights.tolist() == [1] * 6 + [0, 0]
    assert np.array_equal(result.predict(X), result.labels)


def test_one_hot_columns_are_one_variable_whose_average_row_is_missing():
    X = np.vstack([np.eye(3)[[0, 1, 2, 0]], [0.5, 0.25, 0.25]])
    (variable,) = find_variables(X, np.ones(3, bool))
    assert variable.codes(X).tolist() == [0, 1, 2, 0, -1]


def test_dependence_is_measured_as_the_libraries_do():
    rng = np.random.default_rng(0)
    a = rng.integers(4, size=800)
    b = np.where(rng.random(800) < 0.3, a % 3, rng.integers(3, size=800))
    found = Dependence(np.column_stack([a, b, a // 2, rng.integers(3, size=800)]))
    assert found.information[0, 1] == pytest.approx(mutual_info_score(a, b))
    assert found.chi_squares[0, 1] == pytest.approx(
        chi2_contingency(np.histogram2d(a, b, (4, 3))[0]).statistic
    )
    assert found.is_repeat.tolist() == [False, False, True, False]
    assert found.is_related.tolist() == [True, True, False, False]


def test_the_dependence_of_many_variables_with_missing_cells_agrees_with_their_cross_tables():
    rng = np.random.default_rng(0)
    codes = rng.integers(rng.integers(2, 7, 90), size=(2000, 90))  # more levels than one strip holds
    codes[:1000, 80] = codes[:1000, 3] % 2
    codes[rng.random(codes.shape) < 0.1] = -1
    found = Dependence(codes)
    for first, second in [(3, 80), (80, 3), (0, 1), (89, 50), (32, 33)]:
        a, b = codes[(codes[:, [first, second]] >= 0).all(axis=1)][:, [first, second]].T
        expected = chi2_contingency(crosstab(a, b).count, correction=False).statistic
        assert found.chi_squares[first, second] == pytest.approx(expected, rel=1e-3)
        assert found.information[first, second] == pytest.approx(mutual_info_score(a, b), abs=1e-5)


def test_sixteen_sharp_classes_are_counted():
    rng = np.random.default_rng(0)
    classes = rng.integers(16, size=1600)
    X = ((rng.random((16, 80)) < 0.5)[classes] ^ (rng.random((1600, 80)) < 0.1)).astype(float)
    result = latent_classes(X)
    assert (result.n_clusters, result.caveats) == (16, ())
    assert adjusted_rand_score(classes, result.labels) > 0.99
