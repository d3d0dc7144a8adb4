import math

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from clusterlab.dashboard.analysis.answer import analyse
from clusterlab.dashboard.analysis.known import given_labels, known_classes
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.samples import SAMPLES
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts import spreads
from clusterlab.dashboard.errors import TooSlowError
from clusterlab.dashboard.experiments import grid
from clusterlab.dashboard.experiments.exhibits import with_spread
from clusterlab.dashboard.experiments.runs import TOLD_K, TOLD_NOTHING, Batch, Job, Run, Runs, Spread
from clusterlab.dashboard.preprocessing.preparation import Preparation


def sample(key, **preparation):
    return grid.Subject(SAMPLES[key].open(), Recipe(preparation=Preparation(**preparation)))


def ran(subjects, methods, n_seeds=1, tell_k=True):
    return Batch(grid.grid_jobs(subjects, methods, n_seeds, tell_k=tell_k)).finish()


def test_the_summary_is_a_group_by_of_every_run():
    runs = ran({"Iris": sample("iris"), "Glass": sample("glass")}, ["k-means", "PCA-weighted k-means"], 4)
    every = pd.DataFrame(runs.every_run().to_dict(as_series=False))
    expected = every.groupby(["table", "method"], sort=False)["Accuracy"].agg(["mean", "std"])
    assert len(every) == 16
    assert expected["std"].max() > 0
    assert runs.summary().select("Accuracy mean", "Accuracy sd").to_numpy() == pytest.approx(
        expected.to_numpy()
    )


def test_every_entrant_runs():
    runs = ran({"Iris": sample("iris")}, list(grid.ENTRANTS))
    assert runs.problems == []
    assert len(runs.values("Accuracy")) == len(grid.ENTRANTS)
    assert set(grid.grid_exhibits(runs)) == set(runs.figures)


def test_a_published_form_is_another_run():
    names = ["Search for k and columns", "Search for k and columns, as published"]
    default, published = ran({"Wine": sample("wine")}, names).values("ARI")
    assert default != published


def test_the_preparation_is_the_subjects_own():
    runs = ran({"scaled": sample("iris"), "raw": sample("iris", scale="none")}, ["k-means"])
    assert runs.values("Accuracy") == pytest.approx([125 / 150, 134 / 150])


def test_it_says_who_was_told_the_number_of_classes():
    runs = ran({"Glass": sample("glass"), "Shop": sample("customers")}, ["k-means", "HDBSCAN"])
    assert [run.told for run in runs.all] == [TOLD_K, TOLD_NOTHING, TOLD_NOTHING, TOLD_NOTHING]
    assert runs.all[0].figures["Clusters"] == 6
    assert "Told the true number of classes on Glass: k-means." in grid.what_was_told(runs)
    (untold,) = ran({"Iris": sample("iris")}, ["k-means"], tell_k=False).all
    assert (untold.told, untold.figures["Clusters"]) == (TOLD_NOTHING, 2)


def test_a_table_with_no_class_gets_internal_scores_and_they_are_shown_first():
    runs = ran({"Iris": sample("iris"), "Shop": sample("customers")}, ["k-means"])
    assert "Accuracy" not in runs.where(table="Shop").figures
    assert next(iter(grid.grid_exhibits(runs))) == "Silhouette"


def test_beside_a_guided_method_all_are_scored_on_the_unlabelled_rows():
    iris = sample("iris")
    features = iris.workspace.features(iris.recipe)
    unseen, classes = given_labels(features, {}, 0.1, 0).codes < 0, known_classes(features).codes
    recipes = [Recipe(method="guided"), Recipe(method="kmeans", parameters={"n_clusters": 3})]
    labelings = [analyse(iris.workspace, recipe).clustering.labels for recipe in recipes]
    assert ran({"Iris": iris}, ["Guided k-means", "k-means"]).values("ARI") == pytest.approx(
        [adjusted_rand_score(classes[unseen], labels[unseen]) for labels in labelings]
    )


def test_a_failing_method_or_table_does_not_sink_the_others():
    empty = grid.Subject(Workspace(b"", "empty.csv"), Recipe())
    runs = ran({"Empty": empty, "Shop": sample("customers")}, ["Guided k-means", "k-means"])
    assert runs.summary()["failed"].to_list() == [1, 1, 1, 0]
    assert "needs labelled rows" in runs.problems[2]
    assert grid.grid_exhibits(runs)["Silhouette"].table(runs).row(0) == ("Empty", "–", "–")


def counting_jobs(calls, n_jobs):
    def job(seed):
        return Job(Run("t", "m", seed), lambda progress: calls.append(seed) or progress(0.5) or {"x": seed})

    return map(job, range(n_jobs))


def too_slow_from(share):
    def progress(done):
        if done >= share:
            raise TooSlowError("Too slow.")

    return progress


def test_an_interrupted_batch_goes_on_where_it_was_left():
    calls = []
    batch = Batch(counting_jobs(calls, 4))
    with pytest.raises(TooSlowError):
        batch.finish(too_slow_from(0.6))
    assert batch.finish().values("x") == [0, 1, 2, 3]
    assert calls == [0, 1, 2, 2, 3]


def test_a_run_too_slow_for_a_whole_click_fails_so_that_the_rest_can_go_on():
    batch = Batch(counting_jobs([], 2))
    with pytest.raises(TooSlowError):
        batch.finish(too_slow_from(0.1))
    assert [run.problem for run in batch.finish().all] == ["Too slow.", ""]


def test_differences_between_tables_are_no_spread():
    runs = [Run(table, "m", seed, figures={"x": x}) for seed in (0, 1) for table, x in (("a", 1), ("b", 9))]
    assert Runs(tuple(runs)).spread("x") == (5, 0)


@pytest.mark.parametrize(
    ("mean", "sd", "text"),
    [(0.8333, 0.01, "0.833 ± 0.010"), (12.34, math.nan, "12.3"), (math.nan, math.nan, "–")],
)
def test_one_seed_has_no_spread_to_show(mean, sd, text):
    assert with_spread(Spread(mean, sd)) == text


def test_a_chart_shows_the_cells_with_shapes_and_plain_names():
    cells = {"a": {"<b>t</b>": (0.5, 0.1), "u": (0.7, 0.0)}, "b": {"u": (0.9, 0.2)}}
    chart = spreads.dots(cells, x="Score")
    first, second = chart.data
    assert (first.x, first.error_x.array, round(second.y[0])) == ((0.5, 0.7), (0.1, 0.0), 1)
    assert first.marker.symbol != second.marker.symbol
    assert "<b>" not in "".join([*chart.layout.yaxis.ticktext, *first.hovertext])
    low, high = spreads.span([cells, {"c": {"u": (np.nan, np.nan)}}])
    assert low < 0.4 < 1.1 < high
