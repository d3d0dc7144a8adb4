from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from clusterlab.dashboard.columns.interpret import read_table
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.preprocessing.roles import assign_roles
from harness.samples import DATA, LABELLED
from tests.preprocessing.building import column_of, table_of

N = 300
rng = np.random.default_rng(0)
X, Y = rng.normal(50, 10, (2, N))
SMALL = rng.uniform(0.5, 2, N)
DAYS = [date(2024, 1, 1) + timedelta(i) for i in range(N)]


def roles_of(table, **choices):
    return {name: found.role for name, found in assign_roles(table, Preparation(**choices)).items()}


def whole(low, high):
    return rng.integers(low, high + 1, N)


def distinct(low, high):
    return low + rng.choice(high - low, N, replace=False)


ID_NAMES = ["CustomerID", "customerid", "Kundennummer", "id_cliente", "Invoice No.", "编号", "Número", "user"]
CASES = [
    *[(name, distinct(1, 10**6), "identifier") for name in ID_NAMES],
    ("patient_id", whole(1, 90), "identifier"),
    ("a", np.arange(N), "identifier"),
    ("a", rng.permutation(N) + 700, "identifier"),
    ("a", distinct(1, 3 * N), "identifier"),
    ("a", distinct(10**9, 9 * 10**9), "identifier"),
    ("a", [f"row {i}" for i in range(N)], "identifier"),
    ("a", np.sort(X), "feature"),
    ("a", np.sort(distinct(9000, 200_000)), "feature"),
    ("income", distinct(100_000, 999_999), "feature"),
    *[(name, whole(1, 5), "feature") for name in ["q1", "rating", "product", "paid", "number of stores"]],
    *[(name, whole(0, 12), "feature") for name in ["store_visits", "drinks_per_day", "class_size", "NO"]],
    ("store", whole(5, 900), "feature"),
    ("systolic", whole(110, 149), "feature"),
    ("sodium", rng.normal(140, 1.5, N).round(), "feature"),
    ("a", rng.choice([100, 250, 500], N), "feature"),
    ("years", whole(0, 40), "feature"),
    ("ID", X, "feature"),
    ("target", X, "feature"),
    *[
        (name, whole(1, 6), "describe")
        for name in ["region", "store_id", "Store No", "tipo_cliente", "month"]
    ],
    ("zip", rng.choice(distinct(10_000, 99_999)[:120], N), "describe"),
    ("Calling Code", whole(1, 400), "describe"),
    ("a", rng.choice([101, 205, 317, 422], N), "describe"),
    ("a", whole(101, 105), "describe"),
    ("year", np.arange(1700, 1700 + N), "describe"),
    ("built", whole(1950, 2020), "describe"),
    ("order_hour", whole(0, 23), "describe"),
    ("timestamp", distinct(1_700_000_000, 1_710_000_000), "describe"),
    ("a", whole(0, 1), "describe"),
    ("a", rng.choice(["red", "green"], N), "describe"),
    ("a", DAYS, "describe"),
    ("a", np.r_[np.zeros(N - 3), 4, 5, 9], "describe"),
    ("a", np.full(N, 3.5), "ignored"),
    ("a", [None] * N, "ignored"),
    ("a", np.where(np.arange(N) < 100, X, np.nan), "ignored"),
    ("a", np.where(np.arange(N) < 100, X, -999), "ignored"),
    ("Species", rng.choice(["a", "b", "c"], N), "class"),
    ("true_label", whole(0, 3), "class"),
    ("class", ["a", "b", "c"] + [None] * (N - 3), "class"),
]


@pytest.mark.parametrize(("name", "values", "role"), CASES, ids=[f"{c[0]}-{c[2]}" for c in CASES])
def test_suggested_role(name, values, role):
    assert roles_of(table_of({"x": X, name: values, "y": Y})) == {"x": "feature", name: role, "y": "feature"}


def test_digits_with_leading_zeros_are_no_measurement():
    padded = replace(column_of("a", [412, 7, 93, 1500]), code_like=True)
    assert roles_of(table_of(x=X[:4], a=padded))["a"] == "identifier"


def test_long_numbers_in_the_first_column_are_ids_only_if_they_are_spread_evenly():
    places = np.r_[distinct(200_000, 220_000)[:150], distinct(700_000, 720_000)[:150]]
    assert roles_of(table_of(a=places, y=Y))["a"] == "feature"
    assert roles_of(table_of(a=distinct(100_000, 999_999), y=Y))["a"] == "identifier"


def test_a_table_of_four_rows():
    table = table_of(n=[1, 2, 3, 4], item=list("abcd"), width=[20, 21, 22, 23], orders=[3, 2, 3, 2])
    assert list(roles_of(table).values()) == ["identifier", "identifier", "feature", "feature"]


def test_a_class_at_the_edge_of_a_table_without_header():
    codes = whole(1, 3)
    assert roles_of(table_of(a=X, b=Y, c=codes, header_row=0))["c"] == "class"
    assert roles_of(table_of(a=np.sort(codes), b=X, c=Y, header_row=0))["a"] == "class"
    assert roles_of(table_of(a=X, b=Y, c=codes))["c"] == "feature"
    assert roles_of(table_of(a=whole(1, 5), b=whole(1, 5), c=whole(1, 5), header_row=0))["c"] == "feature"


def test_there_is_at_most_one_class():
    table = table_of({"x": X, "class": whole(1, 4), "label": whole(1, 3)})
    assert list(roles_of(table).values()) == ["feature", "class", "describe"]
    assert list(roles_of(table, roles={"label": "class"}).values()) == ["feature", "describe", "class"]
    with pytest.raises(UserError, match="Only one"):
        roles_of(table, roles={"label": "class", "x": "class"})


def test_categories_are_features_when_nothing_else_is_there():
    table = table_of(id=np.arange(N), colour=rng.choice(["a", "b", "c"], N), smokes=whole(0, 1), day=DAYS)
    assert list(roles_of(table).values()) == ["identifier", "feature", "feature", "describe"]
    assert roles_of(table_of(id=np.arange(N), day=DAYS))["day"] == "feature"


@pytest.mark.parametrize("name", LABELLED)
def test_bundled_tables_have_their_class_last_and_no_errors(name):
    roles = list(roles_of(read_table((DATA / f"{name}.csv").read_bytes(), f"{name}.csv")).values())
    assert roles[-1] == "class"
    table = pl.read_csv(DATA / f"{name}.csv", infer_schema=False)
    assert {role for role, cells in zip(roles[:-1], table, strict=False) if cells.n_unique() > 1} <= {
        "feature",
        "describe",
    }
    if name == "breast_cancer":
        assert roles.count("feature") == 30


def pairs_of(table, **choices):
    found = assign_roles(table, Preparation(**choices))
    return {name: assignment.error_of for name, assignment in found.items() if assignment.role == "error"}


@pytest.mark.parametrize(
    ("value", "error"),
    [
        *[
            ("x", name)
            for name in ["x_err", "x_sd", "e_x", "x error", "dx", "sigma_x", "xErr", "X (SE)", "x +/-"]
        ],
        ("BP-RP", "e_BP-RP"),
        ("pmRA", "e_pmRA"),
        ("pmRA", "pmra_error"),
        ("Mass (kg)", "Mass error (kg)"),
        ("mass_kg", "mass_sd_kg"),
        ("mass_kg", "mass_sd"),
        ("mass_mean", "mass_sd"),
        ("mass", "mass_err_pct"),
        ("flux", "error"),
    ],
)
def test_errors_pair_by_name(value, error):
    assert pairs_of(table_of({"y": Y, value: X, error: SMALL})) == {error: value}


@pytest.mark.parametrize(
    "columns",
    [
        {"x": X, "z_err": SMALL},
        {"x": X, "dx": Y - 50},
        {"x": X, "x_error": Y * 1000},
        {"rain": X, "drain": SMALL},
        {"temp": X, "temp_min": X - SMALL, "temp_max": X + SMALL},
        {"temp_low": X - SMALL, "temp_high": X + SMALL},
        {"open": X, "high": X + SMALL, "low": X - SMALL},
        {"ap_hi": X + 40, "ap_lo": X},
        {"size_mean": X, "size_se": SMALL, "size_worst": X + 5},
    ],
    ids=" ".join,
)
def test_measurements_that_only_resemble_errors_stay_features(columns):
    assert set(roles_of(table_of(columns)).values()) == {"feature"}


def test_low_and_high_columns():
    ends = {"x_low": X - SMALL, "x_high": X + SMALL}
    assert pairs_of(table_of(ends, x=X)) == {"x_low": "x", "x_high": "x"}
    assert pairs_of(table_of(ends)) == {"x_high": "x_low"}
    assert pairs_of(table_of(x=X, lower=X - SMALL, upper=X + SMALL)) == {"lower": "x", "upper": "x"}


def test_an_error_column_is_no_feature_even_if_its_partner_is_none():
    table = table_of(x=X, x_err=SMALL, y=Y, z=[None] * N, z_err=SMALL)
    found = roles_of(table, roles={"x": "ignored"})
    assert [name for name in found if found[name] == "feature"] == ["y"]


def test_chosen_pairs_replace_suggested_ones():
    table = table_of(x=X, x_err=SMALL, y=Y, wobble=SMALL)
    assert pairs_of(table, error_of={"wobble": "x"}) == {"wobble": "x"}
    assert pairs_of(table, error_of={"x_err": "y"}) == {"x_err": "y"}
    assert pairs_of(table, roles={"x_err": "feature"}) == {}


@pytest.mark.parametrize(
    "choices",
    [
        {"roles": {"nope": "feature"}},
        {"error_of": {"x": "nope"}},
        {"logs": {"nope": True}},
        {"weights": {"nope": 2}},
        {"group_by": "nope"},
        {"sample_weight": "nope"},
        {"scale": "nope"},
        {"roles": {"x": "nope"}},
    ],
)
def test_unknown_names_are_refused(choices):
    with pytest.raises(UserError, match="nope"):
        roles_of(table_of(x=X, y=Y), **choices)
