from datetime import datetime

import numpy as np
import pytest

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.pipeline import apply_preparation, prepare
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.saved.conversion import live
from clusterlab.dashboard.saved.schema import SavedFittedPreparation
from tests.preprocessing.building import table_of

N = 300
rng = np.random.default_rng(3)
COLUMNS = {
    "name": np.array([f"person-{i}" for i in range(N)]),
    "Total Spend": np.r_[1e9, rng.lognormal(5, 1, N - 1)],
    "age": np.r_[40, np.nan, -999, rng.normal(40, 9, N - 3)],
    "age_err": rng.uniform(0.5, 1, N),
    "plan": rng.choice(["01", "02", "Gold"], N),
    "region": rng.integers(1, 4, N),
}
FIRST = prepare(table_of(COLUMNS), Preparation(roles={"plan": "feature", "region": "feature"}))


def applied(rows=slice(None), **changes):
    columns = {name: values[rows] for name, values in COLUMNS.items()}
    return apply_preparation(FIRST.fitted, table_of(columns | changes))


@pytest.mark.parametrize("rows", [slice(None), slice(0, 1), slice(1, 2), slice(2, 3), slice(100, 140)])
def test_any_part_of_the_first_table_gives_its_own_rows(rows):
    part = applied(rows)
    np.testing.assert_array_equal(part.matrix, FIRST.matrix[rows])
    np.testing.assert_array_equal(part.objects.variances, FIRST.objects.variances[rows])
    np.testing.assert_array_equal(part.clipped, FIRST.clipped[rows])
    np.testing.assert_array_equal(part.imputed, FIRST.imputed[rows])


def test_the_fit_survives_json_and_holds_no_identifier():
    saved = SavedFittedPreparation.model_validate(FIRST.fitted).model_dump_json().encode()
    assert live(SavedFittedPreparation.model_validate_json(saved)) == FIRST.fitted
    assert b"person" not in saved
    assert len(saved) < 2000


def test_columns_match_in_any_order_case_and_spacing():
    renamed = {name.upper().replace(" ", "_"): values for name, values in reversed(COLUMNS.items())}
    new = apply_preparation(FIRST.fitted, table_of(renamed, extra=np.arange(N)))
    np.testing.assert_array_equal(new.matrix, FIRST.matrix)
    assert new.names == FIRST.names
    assert new.sources[0] == "TOTAL_SPEND"
    assert new.roles["NAME"].role == "identifier"


def test_missing_and_ambiguous_columns_are_named():
    with pytest.raises(UserError, match='lack "Total Spend" and "region"'):
        apply_preparation(FIRST.fitted, table_of(age=[1.0], plan=["01"]))
    with pytest.raises(UserError, match='"AGE" and "Age" could each be "age"'):
        apply_preparation(FIRST.fitted, table_of(AGE=[1.0], Age=[2.0]))


def test_categories_match_as_numbers_or_text_and_unseen_ones_are_flagged():
    rows = slice(3, 6)
    expected = applied(rows, plan=["01", "02", "01"], region=[1, 2, 3]).matrix
    np.testing.assert_array_equal(applied(rows, plan=[1, 2, 1], region=["01", "2", "3.0"]).matrix, expected)
    new = applied(rows, plan=[" gold", "Silver", None])
    assert new.unseen.tolist() == [False, True, False]
    assert new.imputed.tolist() == [False, False, True]


def test_numbers_that_arrive_as_text():
    rows = slice(3, 6)
    new = applied(rows, age=["31", " 45.5", "unknown"])
    np.testing.assert_array_equal(new.matrix, applied(rows, age=[31, 45.5, None]).matrix)
    assert "unknown" in new.steps[0].text
    for wrong in (["young", "old", "31"], [datetime(2024, 1, 1)] * 3):
        with pytest.raises(UserError, match='"age" held numbers'):
            applied(rows, age=wrong)


def test_a_new_typo_is_pulled_in_and_flagged():
    new = applied(slice(3, 5), age=[4000, 41])
    assert new.clipped.tolist() == [True, False]
    assert new.matrix[0, 1] == FIRST.matrix[:, 1].max()


@pytest.mark.parametrize("n_rows", [0, 2])
def test_no_usable_row_gives_an_empty_matrix(n_rows):
    new = apply_preparation(FIRST.fitted, table_of({name: [None] * n_rows for name in COLUMNS}))
    assert new.matrix.shape == (0, len(FIRST.names))
    assert new.object_of_row.tolist() == [-1] * n_rows
