from datetime import datetime, timedelta

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from clusterlab.dashboard.columns.interpret import read_table
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.pipeline import prepare
from clusterlab.dashboard.preprocessing.preparation import Preparation
from harness.samples import DATA, load, zscore
from tests.preprocessing.building import spending_groups, table_of

N = 500
rng = np.random.default_rng(1)
X, Y, Z = rng.normal(50, 10, (3, N))
MONEY = rng.lognormal(5, 1, N)


def prepared(table, **choices):
    return prepare(table, Preparation(**choices))


def with_cells(values, rows, cells):
    changed = np.array(values, dtype=float)
    changed[rows] = cells
    return changed


def is_logged(values):
    return prepare(table_of(amount=values)).fitted.encoders[0].log_knee is not None


@pytest.mark.parametrize("name", ["iris", "wine", "penguins"])
def test_tidy_tables_come_through_as_z_scores(name):
    features = prepare(read_table((DATA / f"{name}.csv").read_bytes(), f"{name}.csv"))
    numbers = load(name)[0][features.object_of_row >= 0, : len(features.names)]
    np.testing.assert_allclose(features.matrix, zscore(numbers), atol=1e-9)
    assert features.matrix.flags.c_contiguous
    assert features.objects is None


@pytest.mark.parametrize("seed", range(5))
def test_planted_spending_groups_are_recovered(seed):
    table, groups, typos = spending_groups(seed)
    features = prepare(table)
    assert features.names == ("food", "travel", "clothes")
    assert set(np.flatnonzero(features.clipped)) == set(typos)
    labels = KMeans(3, n_init=3, random_state=0).fit_predict(features.matrix)
    assert adjusted_rand_score(groups, labels) > 0.9


def test_units_and_row_order_change_nothing():
    columns = {
        "a": with_cells(MONEY, 3, 1e9),
        "b": with_cells(X, [5, 6], [np.nan, 900]),
        "c": MONEY[::-1] - 20,
    }
    order = rng.permutation(N)
    other = {name: values[order] * 1e-4 for name, values in columns.items()}
    np.testing.assert_allclose(
        prepare(table_of(other)).matrix, prepare(table_of(columns)).matrix[order], atol=1e-9
    )


def test_no_scaling_leaves_values_as_they_are():
    money = with_cells(MONEY, 0, 1e9)
    features = prepared(table_of(a=money, b=X), scale="none")
    np.testing.assert_array_equal(features.matrix, np.c_[money, X])
    assert features.steps == ()


@pytest.mark.parametrize(
    ("values", "logged"),
    [
        (MONEY, True),
        (-MONEY, True),
        (np.r_[MONEY, rng.normal(30_000, 500, 15)], True),
        (MONEY * (rng.random(N) < 0.8), True),
        (MONEY * rng.choice([-1, 1], N, p=[0.04, 0.96]), True),
        (MONEY**2 * rng.choice([-1, 1], N), True),
        (MONEY * (rng.random(N) < 0.3), False),
        (np.r_[rng.normal(10, 2, 400), rng.normal(200, 2, 100)], False),
        (np.r_[rng.normal(10, 2, 475), rng.normal(200, 5, 25)], False),
        (with_cells(X, [0, 1, 2], 1e6), False),
        (rng.uniform(0, 1, N), False),
        (rng.poisson(2, N), False),
        (rng.standard_t(4, N), False),
    ],
)
def test_which_columns_are_logged(values, logged):
    assert is_logged(values) == logged


def test_a_chosen_log_is_the_ordinary_one_for_positive_values():
    features = prepared(table_of(a=X, b=MONEY), logs={"a": True, "b": False}, tame_extremes=False)
    np.testing.assert_allclose(features.matrix, zscore(np.c_[np.log(X), MONEY]), atol=0.02)


def test_typos_are_pulled_in_but_kept_in_the_values():
    typed = with_cells(X, [3, 4, 9], [5000, 1e12, -700])
    features = prepare(table_of(a=typed, b=Y))
    rest = np.delete(X, [3, 4, 9])
    assert np.flatnonzero(features.clipped).tolist() == [3, 4, 9]
    np.testing.assert_allclose(features.matrix, zscore(np.c_[typed.clip(rest.min(), rest.max()), Y]))
    np.testing.assert_array_equal(features.values["a"], typed)


@pytest.mark.parametrize(
    "values",
    [
        np.r_[X, rng.normal(500, 10, 13)],
        np.r_[X[:60], 500, 503, 498],
        rng.normal(size=50_000),
        rng.exponential(size=5000),
        rng.poisson(0.3, 2000),
    ],
)
def test_small_groups_and_ordinary_tails_are_left_alone(values):
    assert not prepare(table_of(amount=values)).clipped.any()


@pytest.mark.parametrize(
    ("values", "code", "count", "noticed"),
    [
        (X, -999, 1, True),
        (X, 9999, 40, True),
        (MONEY * 5, -200, 100, True),
        (with_cells(X, -1, 50_000), 9999, 5, True),
        (rng.integers(1, 6, N), 99, 9, True),
        (rng.integers(18, 80, N), -1, 9, True),
        (rng.normal(0, 150, N).round(), -200, 3, False),
        (rng.integers(0, 1500, N), 999, 3, False),
        (rng.integers(0, 30, N), -1, 9, False),
        (rng.choice([99, 149, 199], N), 999, 50, False),
    ],
)
def test_missing_codes_must_stand_apart(values, code, count, noticed):
    table = table_of(amount=with_cells(values, slice(count), code), b=Y)
    features = prepare(table)
    assert features.values["amount"].null_count() == features.imputed.sum() == count * noticed
    assert not prepared(table, missing_codes=False).imputed.any()


def test_missing_values_are_imputed_or_their_rows_left_out():
    a = with_cells(X, [0, 1, 2], np.nan)
    table = table_of(
        a=a, b=with_cells(Y, [1, 2], np.nan), c=with_cells(Z, [1, 2], np.nan), d=with_cells(X + Y, 2, np.nan)
    )
    features = prepared(table, scale="none")
    assert features.matrix[0, 0] == pytest.approx(X[0], abs=X.std() / 5)  # d - b tells it
    assert features.left_out[:4].to_list() == [
        None,
        "missing values in nearly all features",
        "no value in any feature",
        None,
    ]
    assert features.object_of_row[:4].tolist() == [0, -1, -1, 1]
    assert np.flatnonzero(features.imputed).tolist() == [0]
    dropped = prepared(table, gaps="drop")
    assert dropped.left_out[0] == "a missing value in a feature"
    np.testing.assert_allclose(dropped.matrix, zscore(np.c_[X, Y, Z, X + Y][3:]))


@pytest.mark.parametrize("n_levels", [2, 7, 150])
def test_a_category_column_weighs_as_one_column(n_levels):
    table = table_of(a=X, kind=[f"k{i}" for i in rng.integers(0, n_levels, N)])
    features = prepared(table, roles={"kind": "feature"})
    assert features.categorical.tolist() == [False] + [True] * min(n_levels, 21)
    assert set(features.sources[1:]) == {"kind"}
    assert features.matrix[:, 1:].var(axis=0).sum() == pytest.approx(1)


def test_a_chosen_code_counts_as_categories_and_a_flag_is_marked():
    table = table_of(a=X, region=rng.integers(1, 4, N), smokes=rng.integers(0, 2, N))
    features = prepared(table, roles={"region": "feature", "smokes": "feature"})
    assert set(features.names) == {"a", "region = 1", "region = 2", "region = 3", "smokes"}
    assert features.categorical.tolist() == [False, True, True, True, True]


def test_weights_multiply_scaled_columns_and_zero_removes_one():
    features = prepared(table_of(a=X, b=Y, c=Z), weights={"a": 3, "c": 0})
    np.testing.assert_allclose(features.matrix, zscore(np.c_[X, Y]) * [3, 1])
    assert features.roles["c"].role == "describe"


@pytest.mark.parametrize("scale", ["zscore", "minmax", "robust", "none"])
def test_matrix_rows_map_back_to_own_units(scale):
    days = [datetime(2024, 1, 1) + timedelta(int(day)) for day in rng.integers(0, 900, N)]
    kinds = rng.choice(["a", "b", "c"], N).tolist()
    table = table_of(money=MONEY, day=days, kind=kinds)
    features = prepared(table, scale=scale, roles={"day": "feature", "kind": "feature"}, weights={"money": 2})
    back = features.fitted.to_units(features.matrix)
    np.testing.assert_allclose(back["money"], MONEY)
    assert back["day"].to_list() == days
    assert back["kind"].to_list() == kinds


def test_reduction_drops_repeated_columns():
    features = prepared(table_of(a=X, b=Y, again=2 * X), reduce=True)
    assert len(features.names) == 2
    assert "b" in features.names
    assert [found.role for found in features.roles.values()].count("feature") == 2


def test_each_undo_removes_its_step():
    table = table_of(
        id=np.arange(N),
        money=MONEY,
        a=with_cells(X, [0, 1, 2], [-999, 4000, np.nan]),
        a_err=Y / 50,
        b=Z,
        kind=rng.choice(["p", "q"], N),
        sparse=with_cells(Y, slice(400), np.nan),
        label=rng.choice(["r", "s"], N),
    )
    steps = prepared(table, weights={"b": 2}).steps
    assert len(steps) == 11
    for step in steps:
        assert step.text not in [other.text for other in prepare(table, step.undo).steps]


@pytest.mark.parametrize(
    ("columns", "choices", "message"),
    [
        ({"a": [1.0], "b": [2.0]}, {}, "1 row"),
        ({"a": [1, 1, 1], "b": ["x", "x", "x"]}, {}, "constant"),
        ({"name": ["a", "b", "c"]}, {}, "No column can be clustered"),
        ({"name": ["a", "b", "c"]}, {"roles": {"name": "feature"}}, "no two rows share"),
        ({"a": [1.5, 2, None, None], "b": [None, None, 3.5, 4]}, {"gaps": "drop"}, "Impute missing"),
        ({"a": X * 1e200}, {"scale": "none"}, "too large"),
        ({"a": X}, {"weights": {"a": -1}}, "0 or more"),
        ({"a": X, "b": ["x"] * N}, {"group_by": "b"}, "one object"),
        ({"a": X, "b": ["x"] * N}, {"error_of": {"b": "a"}}, "columns of numbers"),
    ],
)
def test_refusals(columns, choices, message):
    with pytest.raises(UserError, match=message):
        prepare(table_of(columns), Preparation(**choices))
