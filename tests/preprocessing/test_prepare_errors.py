"""Error columns, replicates and weighted samples on their way into uncertain objects."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from clusterlab.dashboard.preprocessing.pipeline import apply_preparation, prepare
from clusterlab.dashboard.preprocessing.preparation import NO_GROUPING, Grouping, Preparation
from clusterlab.dashboard.preprocessing.roles import suggest_grouping
from tests.preprocessing.building import column_of, table_of

N = 200
rng = np.random.default_rng(2)
X, Y = rng.normal(50, 10, (2, N))
E = rng.uniform(0.5, 2, N)


def errors_of(columns, **choices):
    features = prepare(table_of(columns), Preparation(**choices))
    np.testing.assert_array_equal(features.objects.values, features.matrix)
    return np.sqrt(features.objects.variances)


@pytest.mark.parametrize(
    ("columns", "choices"),
    [
        ({"x": X, "x_err": E}, {}),
        ({"x": X, "x_err": E}, {"error_kind": "se"}),
        ({"x": X, "x_err": 1.96 * E}, {"error_kind": "ci95"}),
        ({"x": X, "x_ci95": 1.96 * E}, {}),
        ({"x": X, "x_err (%)": 100 * E / X}, {}),
        ({"x": X, "x_low": X - E / 2, "x_high": X + 1.5 * E}, {}),
        ({"x": X, "x_err_low": -E / 2, "x_err_high": 1.5 * E}, {}),
        ({"x": X, "x_minus": E / 2, "x_plus": 1.5 * E}, {}),
        ({"x": X, "x_sd": E, "x_low": X - 2 * E, "x_high": X + 2 * E}, {}),
        ({"x_low": X - E, "x_high": X + E}, {}),
        ({"x": X, "p": X - E, "q": X + E}, {"error_of": {"p": "x", "q": "x"}}),
        ({"x": X, "p": E / 2, "q": 1.5 * E}, {"error_of": {"p": "x", "q": "x"}}),
        ({"x": replace(column_of("x", X), errors=pl.Series(E))}, {}),
    ],
)
def test_every_way_of_giving_errors_gives_the_same(columns, choices):
    errors = errors_of({**columns, "y": Y}, **choices)
    np.testing.assert_allclose(errors, np.c_[E / X.std(), np.zeros(N)], rtol=1e-4)


def test_errors_follow_a_log_and_a_weight():
    money = np.exp(rng.uniform(2, 8, N))
    errors = errors_of({"x": money, "x_err": money / 10}, weights={"x": 2})
    np.testing.assert_allclose(errors, 2 * 0.1 / np.log(money).std())


def test_zero_blank_and_negative_errors_and_gaps():
    given, values = np.r_[0, np.nan, -1, 1, E[4:]], np.r_[X[:3], np.nan, X[4:]]
    errors = errors_of({"x": values, "x_err": given, "y": Y}, scale="none")
    typical = np.median(np.r_[0, E[4:]])
    np.testing.assert_allclose(errors[:4, 0], [0, typical, typical, np.inf])


def test_errors_can_be_switched_off_and_new_rows_need_none():
    table = table_of(x=X, x_err=E)
    without = prepare(table, Preparation(use_errors=False))
    assert (without.objects, without.names) == (None, ("x",))
    new = apply_preparation(prepare(table).fitted, table_of(X=X[:3]))
    np.testing.assert_allclose(np.sqrt(new.objects.variances), np.median(E) / X.std())


READINGS = rng.normal(0, 5, (20, 1, 2)) + rng.normal(0, 1, (20, 10, 2))
NAMES = [f"m_{mouse}_{reading}" for mouse in range(20) for reading in range(10)]
BY_MOUSE = Preparation(group_by="name", group_cut="_", scale="none")


def mice(readings=READINGS, names=NAMES):
    x, y = readings.reshape(-1, 2).T
    return table_of(name=names, x=x, y=y)


def test_replicates_are_offered_but_not_applied():
    assert suggest_grouping(mice()) == Grouping("name", "_", n_objects=20)
    assert (
        suggest_grouping(table_of(x=READINGS[..., 0].ravel(), subject=np.arange(20).repeat(10) + 1)) is None
    )
    assert len(prepare(mice()).matrix) == N


def test_rows_that_share_a_prefix_but_no_likeness_are_no_replicates():
    assert suggest_grouping(table_of(name=NAMES, x=X, y=Y)) is None


def test_replicates_give_means_and_standard_errors_from_the_readings_they_have():
    readings = READINGS.copy()
    readings[0, :4, 0] = np.nan
    features = prepare(mice(readings), BY_MOUSE)
    counts = (~np.isnan(readings)).sum(axis=1)
    np.testing.assert_allclose(features.matrix, np.nanmean(readings, axis=1))
    np.testing.assert_allclose(features.objects.variances, np.nanvar(readings, axis=1, ddof=1) / counts)
    np.testing.assert_array_equal(features.object_of_row, np.arange(20).repeat(10))


def test_a_row_without_an_id_is_left_out():
    features = prepare(mice(names=[None, *NAMES[1:]]), BY_MOUSE)
    assert (features.left_out[0], features.object_of_row[0]) == ("no ID to group it by", -1)


def test_a_new_single_reading_takes_the_stored_pooled_variance():
    new = apply_preparation(prepare(mice(), BY_MOUSE).fitted, table_of(name=["a_1"], x=[1.0], y=[2.0]))
    np.testing.assert_allclose(new.objects.variances[0], READINGS.var(axis=1, ddof=1).mean(axis=0))


def test_the_long_form_of_weighted_samples_groups_itself():
    weights = rng.dirichlet(np.ones(10), 20)
    x, y = READINGS.reshape(-1, 2).T
    table = table_of(object=np.arange(20).repeat(10) + 1, weight=weights.ravel(), x=x, y=y)
    features = prepare(table, Preparation(scale="none"))
    np.testing.assert_allclose(features.matrix, (weights[..., None] * READINGS).sum(axis=1))
    assert features.objects.samples.shape == (N, 2)
    assert len(prepare(table, Preparation(group_by=NO_GROUPING)).matrix) == N


def test_objects_with_a_body_weight_are_not_taken_for_samples():
    assert prepare(table_of(object=np.arange(20).repeat(10), weight=X, y=Y)).names == ("weight", "y")
