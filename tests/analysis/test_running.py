"""Recipes: what is reused, what is refused, and what is scored."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

from clusterlab import core
from clusterlab.core.arrays import no_progress
from clusterlab.dashboard.analysis import comparison
from clusterlab.dashboard.analysis.answer import analyse
from clusterlab.dashboard.analysis.comparison import sweep_option
from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.samples import SAMPLES, as_table, over_table
from clusterlab.dashboard.analysis.scores import all_scores, class_scores
from clusterlab.dashboard.analysis.workspace import ALWAYS_KEPT, Cache
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.ui.parts.prepare import edited
from tests.tables_made import analysed, blob_table, workspace_of


def test_a_new_k_reuses_the_table_and_the_matrix():
    first = analysed(blob_table(), n_clusters=3)
    second = analyse(first.workspace, first.recipe.with_parameters(n_clusters=4))
    assert second.features is first.features
    assert second.clustering.n_clusters == 4
    assert analyse(first.workspace, second.recipe.with_parameters(n_clusters=3)) is first


def test_a_one_cell_edit_of_a_large_file_changes_the_result():
    table = blob_table((60_000, 40_000, 20_000)).drop("depth")
    moved = table.with_columns(table["income"].clone().scatter(31_415, 95.0))
    before, after = (analysed(version, n_clusters=3) for version in (table, moved))
    assert np.flatnonzero(before.row_labels != after.row_labels).tolist() == [31_415]


def test_the_cache_stays_within_its_budget_and_counts_shared_arrays_once():
    cache, shared = Cache(most_bytes=8000 * (ALWAYS_KEPT + 2)), np.zeros(1000)
    for key in "abcdefghij":
        cache.get(key, lambda: (shared, shared[:10]))
    assert "a" in cache
    for key in "klmnopqrst":
        cache.get(key, lambda: np.zeros(1000))
    assert [key for key in "aklmnopqrst" if key in cache] == list("opqrst")


def test_k_is_chosen_fitted_and_scored_on_one_matrix():
    analysis = analysed(blob_table())
    sweep = analysis.workspace.sweep(analysis.recipe)
    expected = silhouette_score(analysis.features.matrix, analysis.clustering.labels)
    assert analysis.clustering.n_clusters == sweep.best_k == 3
    assert all_scores(analysis)["Silhouette"] == pytest.approx(expected, abs=1e-5)
    assert sweep.silhouettes[sweep.ks.index(3)] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("sample", ["iris", "wine", "penguins"])
def test_everyday_tables_give_three_groups(sample):
    analysis = analyse(SAMPLES[sample].open(), Recipe())
    assert analysis.clustering.n_clusters == 3
    assert class_scores(analysis)["Accuracy"] > 0.8


def test_skewed_spending_with_a_code_an_id_and_typos_is_recovered():
    rng = np.random.default_rng(5)
    groups = rng.choice(3, 900, p=[0.5, 0.3, 0.2])
    spend = np.exp(np.array([[3, 5, 2], [5, 3, 2], [5, 6, 5]])[groups] + rng.normal(0, 0.4, (900, 3))).round(
        2
    )
    spend[[10, 400, 800], [0, 1, 2]] *= 1000
    table = pl.DataFrame(spend, schema=["food", "travel", "toys"]).with_columns(
        customer=np.arange(1, 901), branch=rng.integers(1, 6, 900)
    )
    analysis = analysed(table, "auto")
    assert adjusted_rand_score(groups, analysis.row_labels) > 0.9


@pytest.mark.parametrize(("sample", "distinct"), [("moons", True), ("customers", True), ("noise", False)])
def test_the_verdict_on_the_simulated_samples(sample, distinct):
    assert (analyse(SAMPLES[sample].open(), Recipe()).verdict.kind == "distinct") == distinct


def test_a_table_with_errors_gets_the_error_aware_mixture():
    workspace = SAMPLES["measurements"].open()
    assert analyse(workspace, Recipe()).method.key == "error-aware"
    assert analyse(workspace, Recipe(preparation=Preparation(use_errors=False))).method.key == "auto"


def test_groups_that_only_their_own_method_finds_again_are_repeatable():
    objects, _ = core.planted_objects(600, error=2.0)
    analysis = analysed(as_table(objects, list("abcd")), "error-aware", n_clusters=3)
    assert core.judge(analysis.features.matrix, analysis.clustering.labels) == "none"
    assert analysis.verdict.kind == "slices"


def test_a_knot_in_a_wide_field_is_named_for_its_tightness():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(0, 1, (900, 3)), rng.normal(0.1, 0.03, (100, 3))])
    analysis = analysed(pl.DataFrame(X.round(4)), "error-aware", n_clusters=2)
    assert analysis.suggested_names == ("Near average", "Tight group near average")


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"guided"}))
def test_no_method_finds_reliable_groups_in_pure_noise(method):
    assert analyse(SAMPLES["noise"].open(), Recipe(method=method)).verdict.kind == "none"


def test_a_run_that_did_not_converge_says_so():
    analysis = analysed(blob_table(), "fuzzy", n_clusters=7, max_iter=1)
    assert "did not converge" in " ".join(analysis.verdict.cautions)


def test_rows_whose_label_was_given_are_not_scored():
    table = blob_table().with_columns(pl.col("class").shuffle(0))
    analysis = analysed(table, "guided", label_share=0.9)
    hidden = analysis.given.codes < 0
    truth = table["class"].to_numpy()[hidden]
    assert hidden.sum() == 12
    assert class_scores(analysis)["ARI"] == pytest.approx(
        adjusted_rand_score(truth, analysis.row_labels[hidden])
    )


def test_rows_named_on_the_map_guide_and_name_the_clusters():
    workspace = workspace_of(blob_table().drop("class"))
    with pytest.raises(UserError, match="at least two groups"):
        analyse(workspace, Recipe(method="guided"))
    marked = {"small": (100, 101, 102), "large": (0, 1, 2), "middle": (60, 61, 62)}
    analysis = analyse(workspace, Recipe(method="guided", marked=marked))
    assert analysis.sizes == (60, 40, 20)
    assert [analysis.given.names[code] for code in analysis.clustering.classes] == [
        "large",
        "middle",
        "small",
    ]


def test_one_failing_value_does_not_sink_a_sweep():
    analysis = analysed(blob_table().drop("id")[::20], n_clusters=2)
    trials = sweep_option(analysis, analysis.method.options["n_clusters"], no_progress)
    assert [trial.value for trial in trials if trial.problem] == [7, 8, 9, 10]
    assert "only 6 distinct rows" in trials[-1].problem


def test_runs_are_matched_before_they_are_compared():
    first, second = np.array([0, 0, 0, 1, 1, 2, 2]), np.array([2, 2, 0, 0, 0, 1, -1])
    assert comparison.matched_to(second, 4, first) == [1, 2, 0, 3]
    assert comparison.disagreeing([first, second]).tolist() == [2, 6]
    assert comparison.agreement([second, first])[0, 1] == pytest.approx(adjusted_rand_score(first, second))


@pytest.mark.parametrize("n_samples", [0, 6])
def test_simulated_objects_read_back_as_the_same_objects(n_samples):
    objects, _ = core.planted_objects(50, n_columns=2, n_samples=n_samples)
    workspace = workspace_of(as_table(objects, ["x", "y"]))
    read = workspace.features(Recipe(preparation=Preparation(scale="none"))).objects
    np.testing.assert_allclose(read.values, objects.values, atol=1e-2)
    np.testing.assert_allclose(read.variances, objects.variances, rtol=1e-2)


def test_errors_laid_over_a_table_pair_themselves():
    features = SAMPLES["wine"].open().features(Recipe())
    laid = workspace_of(over_table(features, n_samples=0, error=0.1)).features(Recipe())
    assert laid.names == features.names
    assert (laid.objects.variances > 0).all()


def test_edits_to_the_column_overview_change_the_preparation():
    preparation = edited(Preparation(roles={"a": "class"}), "b", {"Role": "Known class", "Weight": 2})
    assert preparation == Preparation(roles={"b": "class"}, weights={"b": 2.0})
    paired = edited(preparation, "c", {"Error of": "d"})
    assert (paired.roles["c"], paired.error_of) == ("error", {"c": "d"})
    assert edited(paired, "c", {"Role": "Feature"}) == replace(
        preparation, roles={"b": "class", "c": "feature"}
    )
