import numpy as np
import pytest
from sklearn import preprocessing

from clusterlab.core.checks import InputError
from clusterlab.core.scaling import scale_columns, soft_exp, soft_log, soft_log_slope

X = np.random.default_rng(0).lognormal(size=(101, 4))


@pytest.mark.parametrize(
    ("method", "oracle"),
    [
        ("zscore", preprocessing.scale),
        ("minmax", preprocessing.minmax_scale),
        ("robust", preprocessing.robust_scale),
        ("none", np.copy),
    ],
)
def test_scalings_match_scikit_learn(method, oracle):
    np.testing.assert_allclose(scale_columns(X, method=method), oracle(X), atol=1e-12)


@pytest.mark.parametrize("method", ["zscore", "minmax", "robust"])
def test_units_and_offsets_do_not_matter_and_constants_become_zero(method):
    expected = scale_columns(X, method=method)
    np.testing.assert_allclose(scale_columns(X * 1e-170, method=method), expected, atol=1e-12)
    np.testing.assert_allclose(scale_columns(X + 1.7e9, method=method), expected, atol=1e-5)
    assert not scale_columns(np.full((7, 1), 0.1), method=method).any()


def test_robust_scaling_of_a_mostly_constant_column_uses_its_deviation():
    column = np.array([[0.0]] * 9 + [[500.0]])
    assert scale_columns(column, method="robust").std() == pytest.approx(1)


def test_unknown_scaling_is_refused():
    with pytest.raises(InputError, match="method"):
        scale_columns(X, method="unit")


def test_soft_log_is_a_log_above_its_knee_with_an_inverse_and_a_slope():
    values = np.array([-900, -2, -0.5, 0, 0.3, 2, 2.5, 1e6])
    logs = soft_log(values, 2)
    np.testing.assert_allclose(logs[-3:], 1 + np.log(values[-3:] / 2))
    assert (np.diff(logs) > 0).all()
    np.testing.assert_allclose(soft_exp(logs, 2), values)
    slopes = (soft_log(values + 1e-4, 2) - soft_log(values - 1e-4, 2)) / 2e-4
    np.testing.assert_allclose(soft_log_slope(values, 2), slopes, rtol=1e-4)
