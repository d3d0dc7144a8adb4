"""What every method in the catalogue promises."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from clusterlab.core import InputError
from clusterlab.dashboard.analysis.methods import METHODS
from tests.tables_made import blobs

pytestmark = pytest.mark.parametrize("method", METHODS.values(), ids=list(METHODS))


def fit(method, X, groups, k=3, **more):
    known = np.where(np.arange(len(X)) % 4 == 0, groups, -1)
    return method.fit(X, n_clusters=k, n_iter=30, known=known, **more)


def assert_sound(result, X):
    assert result.labels.shape == (len(X),)
    assert result.labels.min() >= -1
    assert result.labels.max() < result.n_clusters
    assert result.centers.shape == (result.n_clusters, X.shape[1])
    assert np.isfinite(result.centers).all()
    assert np.isfinite(result.objective)
    assert (np.diff(result.sizes) <= 0).all()
    if result.memberships is not None:
        np.testing.assert_allclose(result.memberships.sum(axis=1), 1, atol=1e-4)
    unpinned = slice(None) if result.contradicted is None else ~result.contradicted
    np.testing.assert_array_equal(result.predict(X)[unpinned], result.labels[unpinned])


def test_finds_plain_groups_and_leaves_its_input_alone(method):
    X, groups = blobs()
    X.flags.writeable = False
    result = fit(method, X, groups)
    assert_sound(result, X)
    assert adjusted_rand_score(groups, result.labels) > 0.85
    assert not result.labels.flags.writeable


def test_one_seed_gives_one_result(method):
    X = np.random.default_rng(1).normal(size=(90, 3))
    first, second = (fit(method, X, np.arange(90) % 3, seed=7) for _ in range(2))
    np.testing.assert_array_equal(first.labels, second.labels)
    np.testing.assert_array_equal(first.centers, second.centers)


def test_new_rows_are_assigned_one_by_one_as_together(method):
    result, (new, groups) = fit(method, *blobs()), blobs(seed=1)
    together = result.predict(new)
    assert [result.predict(row[None])[0] for row in new[::10]] == together[::10].tolist()
    assert adjusted_rand_score(groups[together >= 0], together[together >= 0]) > 0.85


AWKWARD = {
    "duplicates": lambda X: np.repeat(X[::10], 10, axis=0),
    "a constant column": lambda X: np.column_stack([X, np.full(len(X), 7.0)]),
    "one column": lambda X: X[:, :1] + 2 * X[:, 1:2],
    "more columns than rows": lambda X: X @ np.random.default_rng(0).normal(size=(3, 150)),
    "a column near 1.7e9": lambda X: X + np.array([1.7e9, 0, 0]),
    "an outlier at 1e12": lambda X: np.vstack([X[:-1], np.full(3, 1e12)]),
    "three distinct rows": lambda X: np.repeat(X[[0, 70, 110]], [60, 40, 20], axis=0),
}


@pytest.mark.parametrize("change", AWKWARD.values(), ids=list(AWKWARD))
def test_is_sound_on_awkward_tables(method, change):
    X, groups = blobs()
    X = change(X)
    assert_sound(fit(method, X, groups), X)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_refuses_missing_values_and_infinities(method, bad):
    X, groups = blobs()
    X[3, 1] = bad
    with pytest.raises(InputError):
        fit(method, X, groups)


def test_reports_progress_and_can_be_stopped(method):
    shares = []
    fit(method, *blobs(), progress=shares.append)
    assert shares
    assert all(0 <= share <= 1 + 1e-9 for share in shares)

    def stop(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(method, *blobs(), progress=stop)


def test_a_run_cut_short_says_so(method):
    X = np.random.default_rng(2).random((600, 5))
    result = fit(method, X, np.arange(600) % 3, k=8, max_iter=1, tol=0.0, n_init=1)
    assert result.converged == ("max_iter" not in method.accepts) or method.key == "search"


def test_every_default_is_within_its_own_control(method):
    for option in method.options.values():
        for value in {option.default, *(() if option.is_relative else option.sweep_values)} - {None}:
            assert option.checked(value) == value


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_data_frame_is_matched_by_its_column_names(method, frame):
    X, groups = blobs()
    table = frame(dict(zip("abc", X.T, strict=True)))
    result = fit(method, table, groups)
    np.testing.assert_array_equal(result.predict(table[["c", "b", "a"]]), result.predict(X))
    with pytest.raises(InputError, match="'b'"):
        result.predict(frame(dict(zip("axc", X.T, strict=True))))


def test_its_settings_are_its_function_s(method):
    assert method.options.keys() - method.accepts.keys() <= {"label_share"}
