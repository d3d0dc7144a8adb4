"""The answer with no settings, on tables with every kind of column; and what the user can ask of it."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import clusterlab
from clusterlab.core import UncertainObjects, auto_cluster
from clusterlab.dashboard.analysis.answer import analyse
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.samples import SAMPLES
from clusterlab.dashboard.api import analysis_of
from harness.planted import planted, rings
from harness.samples import DATA
from harness.tables import KINDS, TRAPS, with_groups, without_groups
from tests.saved.building import command


def agreement(groups, result):
    return adjusted_rand_score(groups, np.asarray(result.labels, dtype=float))


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("kind", [*KINDS, *TRAPS])
def test_traits_ranks_repeats_floors_and_gaps_make_no_distinct_groups(kind, seed):
    assert clusterlab.cluster(without_groups(kind, 300, 6, seed)).verdict != "distinct"


@pytest.mark.parametrize("kind", KINDS)
def test_clear_groups_are_found_beside_an_unrelated_number(kind):
    table, groups = with_groups(kind, 300, 12, 3, seed=0)
    result = clusterlab.cluster(table.assign(age=np.random.default_rng(1).integers(18, 80, 300)))
    assert result.verdict == "distinct"
    assert agreement(groups, result) > 0.9


def test_a_few_categories_do_not_split_groups_that_the_measurements_show():
    result = clusterlab.cluster(DATA / "penguins.csv")
    assert (len(result.names), result.verdict) == (3, "distinct")


@pytest.mark.parametrize(("n_rows", "n_far"), [(300, 6), (3000, 15), (10, 5)])
@pytest.mark.parametrize("method", ["auto", "kmeans"])
def test_a_small_far_group_is_a_group(n_rows, n_far, method):
    X = np.random.default_rng(0).normal(size=(n_rows, 2))
    X[:n_far] += 30
    result = clusterlab.cluster(pd.DataFrame(X, columns=["a", "b"]), method=method)
    assert result.verdict == "distinct"
    assert agreement(np.arange(n_rows) < n_far, result) == 1


def test_groups_within_groups_are_levels_that_the_command_gives_again(tmp_path):
    rng, groups = np.random.default_rng(0), np.arange(900) % 6
    X = rng.normal(size=(900, 12)) + 7 * np.eye(12)[groups] + 25 * np.eye(12)[6 + groups // 2]
    pd.DataFrame(X).add_prefix("x").to_csv(path := tmp_path / "a.csv", index=False)
    answer = json.loads(command("run", path, "--json").stdout)
    levels = {level["k"]: level for level in answer["levels"]}
    assert answer["k"] == 6
    assert len(levels) <= 6
    assert [k for k, level in levels.items() if level["default"]] == [6]
    for k, level in levels.items():
        again = json.loads(command("run", path, "--k", k, "--json").stdout)
        assert (again["k"], again["verdict"], again["levels"]) == (k, level["verdict"], answer["levels"])
    assert agreement(groups // 2, clusterlab.cluster(path, k=3)) == 1


def test_one_long_cloud_has_a_level_of_usable_segments():
    levels = clusterlab.cluster(without_groups("skewed", 800, 4, seed=2)).levels
    assert any(4 <= level["k"] <= 7 and level["verdict"] == "slices" for level in levels)


@pytest.mark.parametrize("sample", sorted(SAMPLES))
def test_the_verdict_agrees_with_the_cards(sample):
    analysis = analyse(SAMPLES[sample].open(), Recipe())
    scores = np.array([card.stability for card in analysis.cards])
    if analysis.verdict.kind == "distinct":
        assert scores.min() >= 0.6
    else:
        assert (np.mean(scores >= 0.75) >= 0.5 and len(scores) > 1) == (analysis.verdict.kind == "slices")


def test_a_finer_level_carries_the_name_along():
    workspace = SAMPLES["iris"].open()
    coarse = analyse(workspace, Recipe(parameters={"n_clusters": 2}))
    coarse.rename(0, "Large")
    assert sorted(name.split(":")[0] == "Large" for name in analyse(workspace, Recipe()).names) == [0, 1, 1]


@pytest.mark.parametrize(
    "choices",
    [{"weights": {"other": 10}}, {"scale": "none"}, {"roles": {"kind": "feature"}, "weights": {"kind": 5}}],
)
def test_the_user_s_weights_scaling_and_columns_shape_the_answer(choices):
    table, groups = with_groups("numbers", 300, 5, 2, seed=0)
    other = np.random.default_rng(1).normal(0, 500, 300)
    table = table.assign(other=other, kind=np.where(np.arange(300) % 2, "left", "right"))
    assert agreement(groups, clusterlab.cluster(table)) > 0.95
    wanted = table["kind"] if "roles" in choices else other > 0
    assert agreement(wanted, clusterlab.cluster(table, **choices)) > 0.7


def test_one_column_that_alone_makes_the_split_is_named():
    table = without_groups("numbers", 400, 3, seed=0)
    table = table.assign(price=np.random.default_rng(1).normal(size=400) + 9 * (np.arange(400) % 2))
    assert any('"price" alone' in note for note in clusterlab.cluster(table).notes)


def test_columns_of_one_unit_are_scaled_together_until_that_is_undone():
    rng, groups = np.random.default_rng(0), np.arange(40) % 2
    genes = rng.normal(size=(40, 2000)) * np.where(np.arange(2000) < 150, 1, 0.5)
    genes[:, :150] += np.outer(groups, rng.choice([-1.2, 1.2], 150))
    genes[:, -3:] += 3 * (np.arange(40) < 20)[:, None]  # as the genes of one sex do
    table = pd.DataFrame(genes).add_prefix("g")
    result = clusterlab.cluster(table)
    assert agreement(groups, result) == 1
    assert any("one factor" in note for note in result.notes)
    assert not any("one factor" in note for note in clusterlab.cluster(table, shared_unit=False).notes)


def test_rings_stay_whole_when_they_are_turned_through_many_columns():
    X, groups = planted(rings, 800, seed=0)
    rng = np.random.default_rng(0)
    wide = X @ np.linalg.qr(rng.normal(size=(8, 2))).Q.T + rng.normal(0, 0.01, (800, 8))
    assert agreement(groups, auto_cluster(wide)) > 0.95


def test_with_errors_idle_columns_are_dropped_and_new_rows_are_scored_alike(tmp_path):
    rng, groups = np.random.default_rng(0), np.arange(400) % 3
    errors = rng.uniform(0.1, 0.6, (400, 5))
    X = rng.normal(size=(400, 5)) + errors * rng.normal(size=(400, 5))
    X[:, :2] += 7 * np.column_stack([groups, groups == 1])
    table = pd.DataFrame(np.hstack([X, errors]), columns=[*"abcde", *(f"{name}_err" for name in "abcde")])
    result = clusterlab.cluster(table)
    assert (result.verdict, len(result.levels) > 1) == ("distinct", True)
    assert agreement(groups, result) > 0.95
    result.save(tmp_path / "a.clusterlab", with_data=True)
    assert clusterlab.load(tmp_path / "a.clusterlab").predict(table.assign(e=100)).equals(result.labels)
    objects = UncertainObjects(X, errors**2, (errors**2).sum(axis=1))
    assert auto_cluster(objects).feature_weights.tolist() == [1, 1, 0, 0, 0]


def wide_table(kind, n_rows, n_columns, n_groups):
    rng = np.random.default_rng(3)
    groups, shape = rng.integers(n_groups, size=n_rows), (n_rows, n_columns)
    if kind == "flags":
        values = rng.random(shape) < 0.3 * rng.random((n_groups, n_columns))[groups]
    elif kind == "sparse counts":
        values = rng.poisson(0.03 + 0.6 * (rng.random((n_groups, n_columns)) < 0.15)[groups])
    elif kind == "genotypes":
        values = rng.binomial(2, rng.uniform(0.3, 0.7, (n_groups, n_columns))[groups])
    elif kind == "flags on two traits":
        traits = rng.normal(size=(n_rows, 2)) @ rng.normal(size=(2, n_columns))
        values = traits + rng.normal(size=shape) > rng.normal(size=n_columns)
    else:
        values = rng.normal(size=shape)
    return pl.DataFrame(values.astype(float), orient="row"), groups


@pytest.mark.parametrize(
    ("kind", "n_rows", "n_columns"),
    [("flags", 1500, 250), ("genotypes", 300, 700), ("sparse counts", 2000, 120)],
)
def test_groups_that_show_only_slightly_in_each_of_many_columns_are_found(kind, n_rows, n_columns):
    table, groups = wide_table(kind, n_rows, n_columns, 4)
    analysis = analysis_of(table, Recipe())
    assert analysis.verdict.kind == "distinct"
    assert adjusted_rand_score(groups, analysis.clustering.labels) > 0.85


def test_many_flags_that_follow_traits_are_all_used_but_not_distinct():
    analysis = analysis_of(wide_table("flags on two traits", 500, 400, 1)[0], Recipe())
    assert analysis.verdict.kind != "distinct"
    assert len(analysis.used_columns) > 350


def test_the_first_rows_of_wide_noise_are_no_segment():
    assert analysis_of(wide_table("numbers", 60, 2000, 1)[0], Recipe()).verdict.kind == "none"


def test_rows_that_lack_measurements_stay_in_their_groups_and_score_alike_once_saved(tmp_path):
    rng = np.random.default_rng(5)
    groups = rng.integers(3, size=600)
    values = rng.normal(size=(600, 6)) + 5 * groups[:, None]
    table = pd.DataFrame(values, columns=list("abcdef")).mask(rng.random(values.shape) < 0.3)
    table = table[is_usable := table.notna().sum(axis=1) > 1]
    result = clusterlab.cluster(table)
    assert agreement(groups[is_usable], result) > 0.97
    result.save(tmp_path / "a.clusterlab", with_data=True)
    assert list(clusterlab.load(tmp_path / "a.clusterlab").predict(table[:50])) == list(result.labels[:50])


@pytest.mark.parametrize("seed", range(3))
def test_categories_part_two_groups_that_the_measurements_leave_as_one(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(3, size=600)
    table = pd.DataFrame(rng.normal(size=(600, 3)) + np.array([0, 4, 5])[groups, None], columns=list("abc"))
    for name in "defghi":
        table[name] = np.array(list("wxyz"))[
            np.where(rng.random(600) < 0.7, groups, rng.integers(4, size=600))
        ]
    assert agreement(groups, clusterlab.cluster(table)) > 0.9


def test_errors_on_one_long_cloud_give_stable_segments_and_not_many_unstable_ones():
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.1, 0.4, (300, 16))
    X = rng.normal(size=(300, 3)) * [3, 1, 1] @ rng.normal(size=(3, 16)) + rng.normal(0, errors)
    result = auto_cluster(UncertainObjects(X, errors**2, (errors**2).sum(axis=1)))
    assert (result.verdict, result.reason) == ("slices", "most_stable")
