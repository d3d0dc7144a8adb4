"""The rows on screen: their map, its axes, and lists of those that a lasso or a flag picks."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clusterlab.core.arrays import Floats, Ints
from clusterlab.dashboard.analysis import views
from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.membership import find_rows, reasons
from clusterlab.dashboard.analysis.recipe import Recipe, fingerprint
from clusterlab.dashboard.analysis.scores import MEANINGS
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts.maps import add_rings
from clusterlab.dashboard.charts.row_maps import CONFIDENCE, MOST_DOTS, MOST_MARKED, analysis_map
from clusterlab.dashboard.preprocessing.features import LEFT_OUT, NOISE
from clusterlab.dashboard.report.panels import NEIGHBOURS
from clusterlab.dashboard.ui import show, state
from clusterlab.dashboard.ui.progress import working
from clusterlab.dashboard.wording import counted, number

NEIGHBOUR_MAP, COMPONENTS = "Neighbour map (t-SNE)", "Principal components"
MOST_FOUND = 50


def explore(analysis: Analysis, under: DeltaGenerator | None = None) -> None:
    """The map with all its controls. What is picked on it is listed `under` it."""
    workspace, recipe, weights = analysis.workspace, analysis.recipe, analysis.clustering.feature_weights
    with working("Laying out the map"):
        usual = analysis.view()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view = choose_view(workspace, recipe, weights, usual=usual)
        columns = [name for name, own in analysis.features.roles.items() if own.role != "ignored"]
        columns.sort(
            key=lambda name: (
                ("class", "describe", "feature").index(role)
                if (role := analysis.features.roles[name].role) in ("class", "describe", "feature")
                else 3
            )
        )
        color_by = state.remembered(
            st.selectbox,
            "Colour by",
            None,
            options=[None, CONFIDENCE, *columns],
            placeholder="Cluster",
            format_func=lambda own: "Cluster" if own is None else own or "Confidence",
            width=170,
        )
        text = state.remembered(st.text_input, "Find a row", "", placeholder="Name or number", width=150)
    found = find_rows(analysis, text) if text.strip() else np.arange(0)
    ringed = analysis.features.object_of_row[found[:MOST_FOUND]]
    picked = clusters_on_map(analysis, view, ringed[ringed >= 0], color_by=color_by)
    with under or st.container():
        if text.strip():
            _found(analysis, found)
        lassoed(analysis, picked)


def _found(analysis: Analysis, found: Ints) -> None:
    if len(found) == 1:
        text, table = reasons(analysis, int(found[0]))
        place = analysis.features.object_of_row[found]
        name = (
            analysis.workspace.name_rows(analysis.recipe, place)[0]
            if place[0] >= 0
            else f"row {found[0] + 1}"
        )
        st.markdown(f"**{show.literal(name)}.** {show.literal(text)}")
        if table is not None:
            show.table(table)
    elif len(found):
        st.markdown(
            f"**{len(found):,} rows match.** To see why one is in its cluster, type “row” and its number."
        )
        list_rows(analysis, found, "found")
    else:
        st.markdown("**No row has that name.**")


def choose_view(
    workspace: Workspace,
    recipe: Recipe,
    weights: Floats | None = None,
    *,
    flat_features: bool = False,
    usual: views.View | None = None,
) -> views.View:
    """`flat_features` limits the axes to two features, on which centres and errors can be placed."""
    features = workspace.features(recipe)
    options = [
        name for name in views.drawable_columns(features) if not flat_features or name in features.sources
    ]
    natural = views.natural_columns(features, weights)
    automatic = NEIGHBOUR_MAP if usual and usual.is_of_neighbours else COMPONENTS
    chosen: list[str] = state.remembered(
        st.multiselect,
        "Map axes",
        [],
        options=[NEIGHBOUR_MAP, COMPONENTS] * (usual is not None) + options,
        key=f"axes-{flat_features}",
        max_selections=2 if flat_features else 3,
        placeholder=f"{'The columns clustered on' if natural else automatic}, or choose "
        f"two{'' if flat_features else ' or three'} columns",
        select_all=False,
    )
    if chosen[-1:] == [NEIGHBOUR_MAP]:
        with working("Laying out the map"):
            return views.neighbour_view(workspace, recipe, weights)
    if chosen[-1:] == [COMPONENTS]:
        return views.view_of(workspace, recipe, (), weights)
    chosen = [name for name in chosen if name in options]
    return usual if usual and not chosen else views.view_of(workspace, recipe, chosen or natural, weights)


def with_lasso(figure: go.Figure, view: views.View, key: str) -> Ints:
    """Draw a map, and give every matrix row inside the lasso or box: also those not drawn."""
    key = f"{key}-{fingerprint(view.titles, id(state.session()))}"  # an outline holds only on its own axes
    event = show.chart(figure, "Map of the rows", key=key, on_select="rerun", selection_mode=("lasso", "box"))
    outlines = [(shape["x"], shape["y"]) for shape in event.selection.lasso]
    for shape in event.selection.box:
        (left, right), (bottom, top) = shape["x"], shape["y"]
        outlines.append(([left, right, right, left], [bottom, bottom, top, top]))
    picked = [views.lassoed(view, xs, ys) for xs, ys in outlines]
    return np.unique(np.concatenate([np.arange(0), *picked]))


def clusters_on_map(analysis: Analysis, view: views.View, ringed: Ints | None = None, **options: Any) -> Ints:
    figure = analysis_map(analysis, analysis.numbered_names, view, **options)
    if ringed is not None and len(ringed):
        add_rings(figure, view.positions[ringed])
    picked = with_lasso(figure, view, f"map-{analysis.key}")
    is_graded, color_by = analysis.clustering.memberships is not None, options.get("color_by")
    n_rows, n_missing = len(view.positions), int(np.isnan(view.positions).any(axis=1).sum())
    notes = [
        NEIGHBOURS * view.is_of_neighbours,
        "Drag a loop around rows to list them." * (len(view.titles) == 2),
        f"About {MOST_DOTS:,} of {n_rows:,} rows are drawn." * (n_rows > MOST_DOTS),
        f"{counted(n_missing, 'row')} with a missing value on an axis cannot be drawn." * (n_missing > 0),
        f"Errors are drawn for about {MOST_MARKED:,}." * ("marks" in options and n_rows > MOST_MARKED),
        "Smaller marks are less sure of their cluster." * (is_graded and color_by is None),
        "Confidence is the share of a row's nearest rows that are in its cluster."
        * (color_by == CONFIDENCE and not is_graded),
    ]
    st.caption(" ".join(filter(None, notes)))
    return picked


def list_objects(analysis: Analysis, objects: Ints, name: str) -> None:
    """The table rows behind some matrix rows, with their results."""
    list_rows(analysis, analysis.features.rows_behind(objects), name)


def list_rows(analysis: Analysis, rows: Ints, name: str) -> None:
    show.rows(analysis.workspace, analysis.recipe, rows, analysis.results()[rows], name)


def lassoed(analysis: Analysis, objects: Ints) -> None:
    if len(objects):
        st.markdown(f"**{len(objects):,} selected on the map**")
        list_objects(analysis, objects, "selected")


def rows(analysis: Analysis) -> None:
    """The rows, by cluster or by what is special about them."""
    features, labels = analysis.features, analysis.row_labels
    contradicted = analysis.clustering.contradicted
    special = {
        "Rows with a clipped outlier": np.flatnonzero(features.clipped),
        "Rows in doubt": features.rows_behind(analysis.in_doubt()),
        "Labels that the data contradicts": features.rows_behind(
            np.flatnonzero([] if contradicted is None else contradicted)
        ),
        "Noise": np.flatnonzero(labels == NOISE),
        "Rows with imputed values": np.flatnonzero(features.imputed),
        "Rows left out": np.flatnonzero(labels == LEFT_OUT),
    }
    lists = {f"{title} ({len(found):,})": found for title, found in special.items() if len(found)}
    clusters = analysis.numbered_names
    options = [*lists, "All rows", *clusters]
    choice = state.remembered(st.selectbox, "Rows to list", options[0], options=options, width=420)
    if choice in lists:
        found = lists[choice]
    else:
        found = (
            np.flatnonzero(labels == clusters.index(choice)) if choice in clusters else np.arange(len(labels))
        )
    list_rows(analysis, found, "rows")


def scores(analysis: Analysis) -> None:
    found = analysis.scores
    grid = st.grid(4, min_column_width=220)
    for name, score in found.items():
        with grid.container(border=True, height="stretch", gap="xxsmall"):
            st.metric(name, number(score))
            st.caption(MEANINGS[name])
    if not found:
        st.caption("Scores need at least two clusters.")
    if analysis.given is not None:
        shown = counted(int(np.count_nonzero(analysis.given.codes >= 0)), "row")
        st.caption(f"The {shown} whose label the method was given are not scored against the class.")
