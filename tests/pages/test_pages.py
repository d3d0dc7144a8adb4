"""Every page, tab and method, without a browser."""

import random
from pathlib import Path

import polars as pl
import pytest
from streamlit.testing.v1 import AppTest

from clusterlab.dashboard.analysis.answer import analyse
from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.samples import SAMPLES
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.ui.frame import PAGES
from clusterlab.dashboard.ui.state import Tab
from clusterlab.dashboard.ui.work import Session, Work
from tests.tables_made import blob_table, markup_table, workspace_of

APP = Path(__file__).parents[2] / "dashboard" / "app.py"
TAB_KEYS = {"cluster": "closer-look", "compare": "side-by-side", "uncertainty": "with-errors"}


class Dashboard:
    def __init__(self, workspace=None, arrival=None, **session):
        self.app = AppTest.from_file(APP, default_timeout=120)
        self.app.session_state["tab"] = Tab(Work(Session(workspace, **session), arrival=arrival))
        self.run()

    @property
    def session(self):
        return self.app.session_state["tab"].work.session

    @property
    def errors(self):
        return [error.value.replace("\\", "") for error in self.app.error]

    @property
    def verdict(self):
        return next(box for box in (*self.app.success, *self.app.info, *self.app.warning)).proto.title

    def run(self):
        self.app.run()
        assert not self.app.exception
        assert not [error for error in self.errors if "fault of its own" in error]
        return self

    def go(self, page):
        self.app.switch_page(f"../pages/{page}.py")
        return self.run()

    def set(self, label, value):
        kinds = ("selectbox", "multiselect", "number_input", "text_input", "toggle", "button_group")
        next(w for kind in kinds for w in self.app.get(kind) if w.label == label).set_value(value)
        return self.run()

    def press(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.run()

    def open_every_tab(self, key):
        titles = [tab.label for tab in self.app.tabs]
        for title in titles:
            self.app.session_state[key] = title
            self.run()
        return titles


@pytest.mark.parametrize("page", PAGES)
def test_no_page_is_blank_before_a_file_is_loaded(page):
    dashboard = Dashboard().go(page)
    assert dashboard.app.title
    assert dashboard.app.button
    assert not dashboard.errors


def test_a_sample_gives_clusters_with_no_other_click():
    assert Dashboard().press("Customers").verdict == "4 distinct groups"


AWKWARD = {
    "markup": markup_table,
    "one column": lambda: blob_table().select("income"),
    "categories only": lambda: blob_table().select("region", kind="class"),
    "three rows": lambda: blob_table()[::50],
    "errors on one column": lambda: blob_table().select("income", income_err=pl.col("depth") / 10),
    "names like ours": lambda: blob_table().rename(
        {"id": "row", "income": "cluster", "score": "^.*$", "depth": "*"}
    ),
}


@pytest.mark.parametrize("make", AWKWARD.values(), ids=list(AWKWARD))
def test_every_page_and_tab_takes_awkward_tables(make):
    dashboard = Dashboard(workspace_of(make()))
    assert not dashboard.errors
    for page in PAGES:
        dashboard.go(page).open_every_tab(TAB_KEYS.get(page, "tune-kmeans"))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_can_be_tuned_and_is_the_answer(method):
    quick = {"n_iter": 5} if method == "search" else {}
    dashboard = Dashboard(SAMPLES["iris"].open(), recipe=Recipe(method=method, parameters=quick)).go("tune")
    assert {"Scores", "Sweep a setting"} <= set(dashboard.open_every_tab(f"tune-{method}"))
    assert not dashboard.errors
    verdict = dashboard.verdict
    assert dashboard.go("cluster").verdict == verdict
    assert dashboard.app.title[0].value == r"iris\.csv"


def typed_names(dashboard):
    return [box.value for box in dashboard.app.text_input if box.label.startswith("Name of")]


def test_settings_and_names_survive_page_changes_and_a_new_file_clears_them():
    dashboard = Dashboard(workspace_of(blob_table()))
    dashboard.set("Clusters (k)", 4).set("Columns to cluster on", ["income", "score"])
    dashboard.set("Name of cluster 1", "Regulars").go("prepare").go("tune").go("cluster")
    assert dashboard.app.selectbox[0].value == 4
    assert dashboard.app.multiselect[0].value == ["income", "score"]
    assert typed_names(dashboard)[0] == "Regulars"
    dashboard.press("Wine")
    assert dashboard.session.recipe == Recipe()
    assert "Regulars" not in typed_names(dashboard)


def test_a_name_stays_with_a_cluster_that_is_found_again():
    dashboard = Dashboard(workspace_of(blob_table())).set("Name of cluster 3", "Rare ones")
    dashboard.set("Name of cluster 1", "Common ones").set("Columns to cluster on", ["income", "score"])
    assert typed_names(dashboard)[::2] == ["Common ones", "Rare ones"]
    names = typed_names(dashboard.set("Columns to cluster on", ["score"]))
    assert names[1:] == ["Rare ones"]
    assert names[0] != "Common ones"


def test_a_step_can_be_undone_and_brought_back():
    dashboard = Dashboard(SAMPLES["customers"].open())
    step = next(
        i for i, s in enumerate(dashboard.session.workspace.features(Recipe()).steps) if "log" in s.text
    )
    next(own for own in dashboard.app.button if f"undo-{step}-" in (own.key or "")).click()
    assert set(dashboard.run().session.recipe.preparation.logs.values()) == {False}
    assert dashboard.press("Back to the suggested preparation").session.recipe == Recipe()


def test_an_impossible_k_is_explained_and_can_be_changed():
    dashboard = Dashboard(workspace_of(blob_table()[::30])).set("Clusters (k)", 9)
    assert "only 4 distinct rows" in dashboard.errors[0]
    assert not dashboard.set("Clusters (k)", 2).errors


def test_an_undecidable_number_style_is_asked_about():
    dashboard = Dashboard(Workspace(b"a\tb\n1,234\t2,500\n3,100\t4,250\n9,870\t1,125\n", "doubt.txt"))
    choices = [button for button in dashboard.app.button if "1234" in button.label.replace("\\", "")]
    choices[0].click()
    dashboard.run()
    assert dashboard.session.workspace.table(dashboard.session.recipe).columns["a"].values[0] == 1234


def test_one_failing_run_does_not_sink_a_comparison():
    runs = [Recipe(method="guided"), Recipe(method="hierarchical")]
    dashboard = Dashboard(
        workspace_of(blob_table().drop("class")), recipe=Recipe(method="kmeans"), compared=runs
    ).go("compare")
    assert len(dashboard.errors) == 1
    assert list(dashboard.app.dataframe[0].value.columns[1:3]) == ["A: k-means", "C: Hierarchical"]
    dashboard.set("Repeat each run with 5 seeds, and show the spread", True)
    assert dashboard.app.dataframe[0].value.iloc[0, 1] == "3 ± 0"


def test_a_run_kept_from_tune_joins_the_comparison():
    dashboard = Dashboard(SAMPLES["iris"].open()).go("tune").set("Method", "fuzzy").set("Fuzziness (m)", 1.5)
    dashboard.press("Keep for Compare").set("Fuzziness (m)", 3.0).go("compare")
    assert [run.method for run in dashboard.session.compared] == ["kmeans", "mixture", "hdbscan", "fuzzy"]
    assert dashboard.session.compared[-1].parameters == {"n_clusters": 3, "m": 1.5}
    assert len(dashboard.app.dataframe[0].value.columns) == 2 + 5


@pytest.mark.parametrize("kind", ["Planted clusters", "The paper's objects", "Errors over my table"])
def test_simulated_objects_can_be_clustered_by_every_uncertain_method(kind):
    dashboard = Dashboard(SAMPLES["iris"].open()).go("uncertainty").set("What to do", "Simulate")
    dashboard.set("What to make", kind).press("Cluster these objects").set("Clusters (k)", 3)
    for method, marks in (("uk-means", "bars"), ("ufcm", "boxes"), ("iufcm", "clouds")):
        dashboard.set("Method", method).set("Show errors as", marks)
        assert dashboard.session.recipe == Recipe(method=method, parameters={"n_clusters": 3})
    assert len(dashboard.open_every_tab("with-errors")) == 4
    assert not dashboard.errors


def test_odd_orders_of_clicks_never_leave_a_stale_result():
    rng, dashboard = random.Random(0), Dashboard(SAMPLES["iris"].open())
    for _ in range(6):
        sample, k = rng.choice(["Wine", "Moons", "Penguins"]), rng.randint(2, 6)
        dashboard.go(rng.choice(list(PAGES))).go("cluster").press(sample).set("Clusters (k)", k)
        dashboard.go("prepare").set("Scaling", rng.choice(["minmax", "robust"])).go("cluster")
        fresh = analyse(SAMPLES[sample.lower()].open(), dashboard.session.recipe)
        cards = [html.proto.body for html in dashboard.app.get("html") if "Cluster " in html.proto.body]
        assert [int(card.split("· ")[1].split()[0]) for card in cards] == list(fresh.sizes)
