"""The Cluster page's answer, and the few controls that change it on the spot."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import streamlit as st

from clusterlab.core import AutoClustering, kmeans, sweep_k
from clusterlab.core.arrays import sample_rows
from clusterlab.dashboard.analysis import views
from clusterlab.dashboard.analysis.catalogue import AUTOMATIC
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.results import exported
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.selection import with_features
from clusterlab.dashboard.analysis.summary import description_of
from clusterlab.dashboard.analysis.trust import FAMILIES
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts.maps import cluster_map
from clusterlab.dashboard.charts.row_maps import dots_of
from clusterlab.dashboard.export import SHEET_ROWS, to_csv, to_xlsx
from clusterlab.dashboard.ui import controls, naming, show, state
from clusterlab.dashboard.ui.preparing import current_roles
from clusterlab.dashboard.ui.work import working

PREVIEW_FROM = 30_000  # rows
PREVIEW_ROWS = 2000
MOST_CHIPS = 12


def choose_k(recipe: Recipe) -> None:
    """A new k gets the best method for it, so a family taken from an alternative is let go."""
    free = recipe.with_parameters(family=None)
    controls.choose_k(free, state.set_recipe, key="k", width=150)


def choose_columns(workspace: Workspace, recipe: Recipe) -> None:
    table = workspace.table(recipe)
    roles = current_roles(workspace, recipe)
    features = [name for name, assignment in roles.items() if assignment.role == "feature"]

    def change(columns: list[str]) -> None:
        state.set_recipe(replace(recipe, preparation=with_features(table, recipe.preparation, columns)))

    many = len(features) > MOST_CHIPS
    with st.popover(f"Clustering on {len(features):,} columns") if many else st.container():
        state.bound(
            st.multiselect,
            "Columns to cluster on",
            features,
            change,
            options=[name for name, column in table.columns.items() if column.kind != "empty"],
            placeholder="Choose at least one",
            wrap=True,
        )
    if not features and any(role == "describe" for role in recipe.preparation.roles.values()):
        st.info("Choose the columns to cluster on.")
        st.stop()


def analyse(workspace: Workspace, recipe: Recipe) -> Analysis:
    """On a large table, a first picture from a sample stands in until the answer is there."""
    slot = st.empty()
    with working("Looking for groups") as progress:
        is_large = len(workspace.features(recipe).matrix) >= PREVIEW_FROM
        if is_large and not recipe.parameters and not workspace.has_analysed(recipe):
            with slot.container():
                _first_picture(workspace, recipe)
        analysis = workspace.analyse(recipe, progress)
    slot.empty()
    return analysis


def _first_picture(workspace: Workspace, recipe: Recipe) -> None:
    features = workspace.features(recipe)
    rows = sample_rows(len(features.matrix), PREVIEW_ROWS, np.random.default_rng(0))
    sample = features.matrix[rows]
    if len(np.unique(sample, axis=0)) < 2:
        return
    result = kmeans(sample, sweep_k(sample, range(2, 9)).best_k)
    view = views.view_of(workspace, recipe, views.natural_columns(features))
    names = [f"Cluster {cluster + 1}" for cluster in range(result.n_clusters)]
    st.caption(f"A first picture, from k-means on {len(rows):,} rows. The full answer follows.")
    show.chart(cluster_map(dots_of(workspace, recipe, view, rows), result.labels, names), "First picture")


def alternatives(analysis: Analysis) -> None:
    recipe, result = analysis.recipe, analysis.clustering
    automatic = Recipe(recipe.reading, recipe.preparation)
    offers = {}
    for other in result.alternatives if isinstance(result, AutoClustering) else ():
        way = {"coarser": "Coarser", "finer": "Finer", "other": f"With {FAMILIES[other.family]}"}[
            other.relation
        ]
        offers[f"{way}: {other.n_clusters} clusters"] = recipe.with_parameters(
            n_clusters=other.n_clusters, family=other.family
        )
    if recipe.method != AUTOMATIC.key or recipe.parameters:
        offers["Back to the automatic answer"] = automatic
    if offers:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Or try", width="content")
            for label, offer in offers.items():
                st.button(label, on_click=state.set_recipe, args=(offer,), size="small")


def downloads(workspace: Workspace, analysis: Analysis) -> None:
    description, edits = description_of(workspace, analysis), naming.edits_of(analysis)
    options = analysis.table.options

    def frame() -> pl.DataFrame:
        return exported(analysis, description.names(edits))  # with the names as they are at the click

    name = partial(show.file_name, workspace)
    show.download("Download CSV", lambda: to_csv(frame(), options), name("-clusters.csv"), type="primary")
    too_long = analysis.table.n_rows > SHEET_ROWS
    show.download(
        "Excel",
        lambda: to_xlsx(frame(), options),
        name("-clusters.xlsx"),
        disabled=too_long,
        help=f"A sheet holds at most {SHEET_ROWS:,} rows." if too_long else None,
    )
