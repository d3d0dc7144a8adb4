"""What is said of a result is so."""

import json

import numpy as np
import polars as pl
import pytest

import clusterlab
from clusterlab import core
from clusterlab.core.arrays import no_progress
from clusterlab.dashboard.analysis import changes
from clusterlab.dashboard.analysis.answer import analyse
from clusterlab.dashboard.analysis.comparison import rivals, sweep_option, value_in_use, without_errors
from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.samples import SAMPLES, as_table
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.report.panels import PANELS
from clusterlab.dashboard.ui.work import Session
from harness.tables import with_groups
from tests.saved.building import analysed, by_kmeans, by_method, command, people

WITH_ERRORS = [key for key, method in METHODS.items() if method.uses_errors]


def measured(error, n_objects=300):
    return as_table(core.planted_objects(n_objects, n_columns=3, separation=4, error=error)[0], list("abc"))


@pytest.mark.parametrize("method", WITH_ERRORS)
def test_errors_of_zero_change_nothing_and_tiny_ones_next_to_nothing(method):
    for size, most in ((0.0, 0), (1e-6, 1)):
        table = measured(1.0).with_columns(pl.selectors.ends_with("_err") * 0 + size)
        table[4, "a"] = None
        analysis = analysed(table, Recipe(method=method))
        assert (
            np.count_nonzero(without_errors(analysis).clustering.labels != analysis.clustering.labels) <= most
        )


def test_large_errors_move_rows():
    analysis = analysed(measured(2.0), by_method("error-aware"))
    assert core.adjusted_rand(analysis.clustering.labels, without_errors(analysis).clustering.labels) < 0.95


@pytest.mark.parametrize("sample", ["wine", "glass", "hepatitis", "customers", "measurements"])
@pytest.mark.parametrize("method", [key for key, method in METHODS.items() if "n_clusters" in method.options])
def test_asking_for_the_k_that_was_chosen_changes_nothing(method, sample):
    free = analyse(SAMPLES[sample].open(), Recipe(method=method))
    asked = analyse(SAMPLES[sample].open(), free.recipe.with_parameters(n_clusters=len(free.sizes)))
    assert asked.clustering.labels.tolist() == free.clustering.labels.tolist()


def test_the_paragraph_counts_objects_names_every_column_and_gives_the_fitted_form():
    rng = np.random.default_rng(0)
    objects = np.exp(rng.normal(0, 0.5, (30, 22)) + 4 * (np.arange(30) < 10)[:, None] * (np.arange(22) < 9))
    table = pl.DataFrame(objects.repeat(4, axis=0) * rng.lognormal(0, 0.05, (120, 22)))
    table = table.with_columns(mouse=pl.format("m{}", pl.int_range(120) // 4))
    text = analysed(
        table, Recipe(preparation=Preparation(group_by="mouse"), parameters={"n_clusters": 2})
    ).methods
    assert "We clustered 30 objects" in text
    assert "(n = 20 and 10 objects)" in text
    assert all(f"column_{number}" in text for number in range(22))
    assert " more" not in text
    assert "= auto" not in text
    assert "variances = " in text
    reduced = analyse(SAMPLES["wine"].open(), by_kmeans(preparation=Preparation(reduce=True))).methods
    assert "We attribute" not in reduced
    assert "by attribute reduction" in reduced


def test_a_method_that_ignores_errors_does_not_claim_them():
    analysis = analysed(measured(1.0), by_kmeans())
    assert not [text for text in (*analysis.steps, analysis.methods) if "ead the errors" in text]
    assert "read the errors" in analysed(measured(1.0), by_method("ufcm")).methods


def test_sixteen_clear_groups_are_found_or_the_end_of_the_range_is_told():
    rng = np.random.default_rng(0)
    X = 20 * np.array([(i, j) for i in range(4) for j in range(4)]).repeat(25, axis=0) + rng.normal(
        size=(400, 2)
    )
    found = analysed(pl.DataFrame(X), Recipe(method="kmeans"))
    assert (len(found.sizes), found.verdict.cautions) == (16, ())
    assert "from 2 to 24" in found.verdict.choice
    for recipe in (Recipe(method="error-aware"), Recipe(method="search", parameters={"max_clusters": 4})):
        assert "the most clusters that it tries" in analysed(pl.DataFrame(X), recipe).verdict.text


@pytest.mark.parametrize("method", METHODS)
def test_every_setting_has_a_value_in_use(method):
    analysis = analysed(
        people(errors=True), Recipe(method=method, parameters={"n_iter": 5} if method == "search" else {})
    )
    for option in analysis.method.options.values():
        assert option.checked(value_in_use(analysis, option)) == value_in_use(analysis, option)


def test_sweeps_and_the_k_curves_hold_and_mark_the_value_in_use():
    analysis = analysed(people(), by_kmeans(17))
    trials = sweep_option(analysis, analysis.method.options["n_clusters"], no_progress)
    assert (trials[-1].value, trials[-1].figures["Silhouette"]) == (17, analysis.scores["Silhouette"])
    for panel in (panel for panel in PANELS if panel.title in ("Elbow", "Silhouette by k")):
        assert list(panel.make(analysis).figure.data[1].x) == [17]


def test_an_unscaled_column_that_decides_is_named():
    wine, raw = SAMPLES["wine"].open(), Preparation(scale="none")
    assert '"proline" has over 99% of the variance' in analyse(wine, by_kmeans(preparation=raw)).verdict.text
    assert "variance" not in analyse(wine, by_kmeans()).verdict.text


def test_new_rows_without_their_errors_are_said_to_lack_them(tmp_path):
    table, saved = measured(1.5), tmp_path / "a.clusterlab"
    result = clusterlab.cluster(table, k=3)
    result.save(saved)
    for rows, lacks in ((table, False), (table.drop("a_err", "c_err"), True)):
        rows.write_csv(tmp_path / "new.csv")
        notes = " ".join(json.loads(command("apply", saved, tmp_path / "new.csv", "--json").stdout)["notes"])
        assert ('lack the errors of "a" and "c"' in notes) == lacks
    with pytest.warns(UserWarning, match="lack the errors"):
        result.predict(table.drop("a_err"))


@pytest.mark.parametrize("sample", ["noise", "iris", "measurements"])
def test_the_default_rivals_repeat_neither_the_answer_nor_each_other(sample):
    answer = analyse(SAMPLES[sample].open(), Recipe())
    used = [getattr(answer.clustering, "family", answer.method.key)]
    used += [recipe.method for recipe in rivals(answer.workspace, answer.recipe, [])]
    assert len(set(used)) == len(used) >= 6


def test_a_large_table_of_categories_gets_rivals_that_suit_it_and_end_soon():
    table = with_groups("categories", 12_000, 90, 3, seed=0)[0]
    workspace, answer = Workspace(table.to_csv(index=False).encode(), "t.csv"), Recipe(method="kmeans")
    first = rivals(workspace, answer.with_parameters(n_clusters=3), [])[:3]
    assert [own.method for own in first] == ["classes", "mixture", "fuzzy"]
    assert all(own.parameters["max_iter"] <= 20 for own in first)


EDITS = [
    {"roles": {"age": "describe"}},
    {"roles": {"age": "ignored", "region": "feature"}},
    {"scale": "robust"},
    {"scale": "minmax"},
    {"logs": {"spend": True}, "weights": {"visits": 2.0}},
    {"error_of": {"visits": "age"}, "error_kind": "ci95"},
    {"gaps": "drop", "reduce": True},
    {"group_by": "id", "group_cut": "-"},
    {"roles": {}},
]


@pytest.mark.parametrize("seed", range(5))
def test_changes_are_each_put_in_words_and_undone_in_turn(seed):
    session, before = Session(), []
    for place in np.random.default_rng(seed).permutation(len(EDITS)):
        before.append(session.recipe)
        session.change_preparation(**EDITS[place])
        if session.recipe == before[-1]:
            before.pop()
    while before:
        *_, last = changes.standing(session.history, session.recipe).values()
        assert len(changes.in_words(last)) > 15
        session.undo(last)
        assert session.recipe == before.pop()
    assert changes.standing(session.history, session.recipe) == {}


def test_two_clicks_on_one_page_both_count():
    session = Session(recipe=(shown := by_kmeans()))
    session.change(shown, shown.with_parameters(n_init=3))
    session.change(shown, shown.with_parameters(n_clusters=5))
    session.change(shown, by_kmeans(preparation=Preparation(scale="robust")))
    assert session.recipe == by_kmeans(5, preparation=Preparation(scale="robust")).with_parameters(n_init=3)


def test_stable_segments_are_not_said_to_lack_stability():
    rng = np.random.default_rng(0)
    trait = rng.uniform(size=600)
    cloud = pl.DataFrame({"a": trait + rng.normal(0, 0.1, 600), "b": trait + rng.normal(0, 0.1, 600)})
    verdict = analysed(cloud, by_kmeans(2)).verdict
    assert verdict.headline == "2 stable segments"
    assert verdict.meaning.startswith("They are not all well separated, but")
