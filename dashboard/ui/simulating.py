"""The Uncertainty page's generator: its controls, a preview, and the table that it makes."""

from typing import Any

import numpy as np
import polars as pl
import streamlit as st

from clusterlab import core
from clusterlab.dashboard.analysis import views
from clusterlab.dashboard.analysis.known import known_classes
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.run import refusals_in_words
from clusterlab.dashboard.analysis.sampling import sample_by_cluster
from clusterlab.dashboard.analysis.simulate import as_table, over_table
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts import maps, row_maps
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.ui import show, state, uncertainty

PLANTED, PAPER, OVER_TABLE = "Planted clusters", "The paper's objects", "Errors over my table"


def generator() -> None:
    left, right = st.columns([1, 3], gap="large")
    with left:
        kinds = [PLANTED, PAPER, *([OVER_TABLE] if state.session().workspace else [])]
        kind = state.remembered(st.selectbox, "What to make", PLANTED, options=kinds)
        seed = state.remembered(
            st.number_input, "Seed", 0, min_value=0, max_value=2**31, key="simulation-seed"
        )
        with refusals_in_words("The generator"):
            table = {PLANTED: _planted, PAPER: _paper, OVER_TABLE: _over_table}[kind](seed)
    with right:
        data = to_csv(table)
        made = Workspace(data, "simulated.csv")
        _preview(made)
        with st.container(horizontal=True):
            replaces = "It takes the place of the open table." if state.session().workspace else None
            st.button(
                "Cluster these objects", on_click=state.open_file, args=(made,), type="primary", help=replaces
            )
            show.download("Download CSV", lambda: data, made.name)


def _slider(label: str, default: Any, low: float, high: float, help: str | None = None) -> Any:
    return state.remembered(st.slider, label, default, min_value=low, max_value=high, help=help)


def _error_form() -> dict[str, Any]:
    vary = {"per-cell": "For each cell", "per-row": "For each row", "equal": "Not at all"}
    shapes = ["gaussian", "uniform"]
    return {
        "vary": state.remembered(
            st.selectbox, "Errors differ", "per-cell", options=list(vary), format_func=vary.get
        ),
        "shape": state.remembered(
            st.selectbox, "Their shape", "gaussian", options=shapes, format_func=str.title
        ),
        "n_samples": _slider(
            "Samples per object", 0, 0, 50, "With 0, each value has an error column instead."
        ),
    }


def _planted(seed: int) -> pl.DataFrame:
    objects, groups = core.planted_objects(
        _slider("Objects", 300, 20, 5000),
        n_clusters=_slider("Clusters", 3, 1, 10),
        n_columns=(n_columns := _slider("Columns", 2, 2, 10)),
        separation=_slider(
            "Separation", 6.0, 0.0, 15.0, "Between the closest clusters, in their own widths."
        ),
        error=_slider("Typical error", 1.0, 0.0, 5.0, "In the clusters' own widths."),
        outliers=_slider("Outliers (%)", 0, 0, 40) / 100,
        seed=seed,
        **_error_form(),
    )
    names = [f"x{number}" for number in range(1, n_columns + 1)]
    return as_table(objects, names, pl.Series("class", groups + 1).replace(0, None))


def _paper(seed: int) -> pl.DataFrame:
    objects = core.paper_objects(
        _slider("Objects", 300, 20, 5000),
        area=_slider("Side of the area", 100.0, 50.0, 500.0),
        box=_slider("Side of each box", 6.0, 0.5, 50.0),
        n_samples=_slider("Samples in each box", 20, 2, 50),
        random_weights=state.remembered(st.toggle, "Random weights", True),
        seed=seed,
    )
    return as_table(objects, ["x", "y"])


def _over_table(seed: int) -> pl.DataFrame:
    session = state.session()
    assert session.workspace is not None
    error = _slider("Error", 0.2, 0.0, 1.0, "As a share of each column's standard deviation.")
    return over_table(session.workspace.features(session.recipe), error=error, seed=seed, **_error_form())


def _preview(made: Workspace) -> None:
    features = made.features(Recipe())
    view = views.view_of(made, Recipe(), views.natural_columns(features))
    classes = known_classes(features)
    labels = np.zeros(len(features.matrix), dtype=int) if classes is None else classes.codes
    rows = sample_by_cluster(labels, row_maps.MOST_MARKED)[0]
    names = ["Objects"] if classes is None else [f"Class {name}" for name in classes.names]
    chart = maps.cluster_map(
        row_maps.dots_of(made, Recipe(), view, rows), labels[rows], names, unassigned="Outliers"
    )
    if (objects := features.objects) is not None:
        marks = uncertainty.choose_marks(objects)
        maps.add_error_marks(
            chart, row_maps.error_marks(objects.take(rows), view, features, marks), labels[rows], marks
        )
    show.chart(chart.update_layout(dragmode="zoom"), "Preview of the objects")
