"""The map of the rows, its axes, and the rows that a lasso picks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from clusterlab.core.arrays import Floats, Ints
from clusterlab.dashboard.analysis import views
from clusterlab.dashboard.analysis.describe import numbered
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.results import results_of
from clusterlab.dashboard.analysis.rows import rows_behind
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts.row_maps import MOST_DOTS, MOST_MARKED, analysis_map
from clusterlab.dashboard.ui import show, state
from clusterlab.dashboard.wording import counted


def choose_view(
    workspace: Workspace, recipe: Recipe, weights: Floats | None = None, *, flat_features: bool = False
) -> views.View:
    """`flat_features` limits the axes to two features, on which centres and errors can be placed."""
    features = workspace.features(recipe)
    options = [
        name for name in views.drawable_columns(features) if not flat_features or name in features.sources
    ]
    natural = views.natural_columns(features, weights)
    chosen: list[str] = state.remembered(
        st.multiselect,
        "Map axes",
        [],
        options=options,
        key=f"axes-{flat_features}",
        max_selections=2 if flat_features else 3,
        placeholder=f"{'The columns clustered on' if natural else 'Principal components'}, or choose "
        f"two{'' if flat_features else ' or three'} columns",
        select_all=False,
    )
    return views.view_of(workspace, recipe, chosen or natural, weights)


def with_lasso(figure: go.Figure, view: views.View, key: str) -> Ints:
    """Draw a map, and give every matrix row inside the lasso or box: also those not drawn."""
    event = show.chart(figure, "Map of the rows", key=key, on_select="rerun", selection_mode=("lasso", "box"))
    outlines = [(shape["x"], shape["y"]) for shape in event.selection.lasso]
    for shape in event.selection.box:
        (left, right), (bottom, top) = shape["x"], shape["y"]
        outlines.append(([left, right, right, left], [bottom, bottom, top, top]))
    picked = [views.inside(view.positions, xs, ys) for xs, ys in outlines]
    return np.unique(np.concatenate([np.arange(0), *picked]))


def clusters_on_map(
    workspace: Workspace, analysis: Analysis, names: Sequence[str], view: views.View, **options: Any
) -> Ints:
    picked = with_lasso(
        analysis_map(workspace, analysis, numbered(names), view, **options), view, f"map-{analysis.key}"
    )
    n_rows, n_gaps = len(view.positions), int(np.isnan(view.positions).any(axis=1).sum())
    notes = [
        "Drag a loop around rows to list them." * (len(view.titles) == 2),
        f"About {MOST_DOTS:,} of {n_rows:,} rows are drawn." * (n_rows > MOST_DOTS),
        f"{counted(n_gaps, 'row')} with a gap on an axis cannot be drawn." * (n_gaps > 0),
        f"Errors are drawn for about {MOST_MARKED:,}." * ("marks" in options and n_rows > MOST_MARKED),
        "Smaller marks are less sure of their cluster." * (analysis.clustering.memberships is not None),
    ]
    st.caption(" ".join(filter(None, notes)))
    return picked


def list_objects(
    workspace: Workspace, analysis: Analysis, names: Sequence[str], objects: Ints, name: str
) -> None:
    """The table rows behind some matrix rows, with their results."""
    list_rows(workspace, analysis, names, rows_behind(analysis.features, objects), name)


def list_rows(workspace: Workspace, analysis: Analysis, names: Sequence[str], rows: Ints, name: str) -> None:
    show.rows(workspace, analysis.recipe, rows, results_of(analysis, names)[rows], name)


def lassoed(workspace: Workspace, analysis: Analysis, names: Sequence[str], objects: Ints) -> None:
    if len(objects):
        st.markdown(f"**{len(objects):,} selected on the map**")
        list_objects(workspace, analysis, names, objects, "selected")
