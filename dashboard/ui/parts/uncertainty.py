"""The Uncertainty page's parts: where a table's errors are, what they change, and a generator of them."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np
import polars as pl
import streamlit as st

from clusterlab import core
from clusterlab.core import UncertainObjects
from clusterlab.core.arrays import sample_by_cluster
from clusterlab.dashboard.analysis import views
from clusterlab.dashboard.analysis.answer import DOUBT, Analysis
from clusterlab.dashboard.analysis.comparison import without_errors
from clusterlab.dashboard.analysis.known import known_classes
from clusterlab.dashboard.analysis.methods import (
    AUTOMATIC,
    FOR_ERRORS,
    METHODS,
    method_for,
    refusals_in_words,
    with_method,
)
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.samples import as_table, over_table
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts import maps, row_maps
from clusterlab.dashboard.charts.maps import ErrorMarks
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.preprocessing.features import Features
from clusterlab.dashboard.preprocessing.preparation import ERROR_KINDS
from clusterlab.dashboard.ui import controls, map_view, show, state
from clusterlab.dashboard.ui.parts import compare, prepare, reading
from clusterlab.dashboard.ui.progress import working
from clusterlab.dashboard.ui.show import note
from clusterlab.dashboard.ui.work import Session
from clusterlab.dashboard.wording import counted, joined

FORMS = (
    "Errors can be columns such as `x_err` or `e_x`, cells like `1.2 ± 0.1`, low and high columns, "
    "or several rows with one ID, which the Prepare page gathers as replicates."
)

PLANTED, PAPER, OVER_TABLE = "Planted clusters", "The paper's objects", "Errors over my table"


def error_settings(workspace: Workspace, recipe: Recipe) -> UncertainObjects | None:
    """Where the errors are and what they mean. Gives the objects, if there are errors to use."""
    preparation, roles = recipe.preparation, prepare.current_roles(workspace, recipe)
    features: Features | None = reading.attempt(lambda: workspace.features(recipe))
    objects, grouping = (features.objects, features.fitted.grouping) if features else (None, None)
    pairs = [
        f"{name} bounds {role.error_of}" if role.are_bounds else f"{role.error_of} ± {name}"
        for name, role in roles.items()
        if role.error_of and roles[role.error_of].role == "feature"
    ]
    if grouping:
        note(f"{workspace.name}: {grouping.n_objects:,} objects, whose rows are their {grouping.group_as}.")
    elif objects is not None:
        note(f"{workspace.name}: {joined(pairs) or 'the errors are in the cells'}.")
        help = "A standard deviation or error is used as it is. Half of a 95% interval is 1.96 of them."
        prepare.choice(
            "What do the errors stand for?",
            preparation,
            "error_kind",
            {kind: words.capitalize() for kind, words in ERROR_KINDS.items()},
            help,
        )
    if not preparation.use_errors:
        prepare.setting(st.toggle, "Use the errors", preparation, "use_errors")
    elif features and objects is None:
        st.info(f"No feature of this table has errors yet. {FORMS} You can also simulate some.")
    with st.expander("Pair error columns", expanded=objects is None):
        st.caption(
            'Under "Error of", name the column that an error belongs to. A low and a high may share one.'
        )
        prepare.column_editor(workspace, recipe, ["Column", "Values", "Error of", "Role", "Why"])
    if features is None:
        prepare.outcome(workspace, recipe)
    return objects


def choose_method(workspace: Workspace, recipe: Recipe) -> None:
    """Among those that use errors, and the answer's own."""
    among = [
        key for key, method in METHODS.items() if method.uses_errors or key in (AUTOMATIC.key, recipe.method)
    ]
    help = method_for(recipe, workspace.features(recipe)).summary
    controls.choose_method(
        workspace, recipe, state.editor(recipe), among=among, help=help, width=220, key="uncertain-method"
    )


def closer_looks(analysis: Analysis, view: views.View) -> dict[str, Callable[[], None]]:
    parts: dict[str, Callable[[], None]] = {
        "With and without the errors": partial(_with_and_without, analysis, view)
    }
    if analysis.clustering.memberships is not None:
        parts |= {"In doubt": partial(_doubts, analysis), "Probabilities": partial(_probabilities, analysis)}
    return parts | {"Scores": partial(map_view.scores, analysis)}


def choose_marks(objects: UncertainObjects) -> ErrorMarks:
    default: ErrorMarks = "bars" if objects.samples is None else "boxes"
    return state.remembered(
        st.segmented_control,
        "Show errors as",
        default,
        options=get_args(ErrorMarks),
        format_func=str.capitalize,
        required=True,
        label_visibility="collapsed",
    )


def _doubts(analysis: Analysis) -> None:
    objects, on_boundary = analysis.in_doubt(), analysis.clustering.boundary is not None
    if not len(objects):
        sure = (
            "lies in the core of a cluster"
            if on_boundary
            else f"has a probability of {DOUBT:.0%} or more for one cluster"
        )
        st.markdown(f"**No object is in doubt.** Each {sure}.")
        return
    why = (
        "they lie on a boundary"
        if on_boundary
        else f"their likeliest cluster has a probability under {DOUBT:.0%}"
    )
    st.markdown(f"**{counted(len(objects), 'object')} in doubt:** {why}.")
    map_view.list_objects(analysis, objects, "in-doubt")


def _probabilities(analysis: Analysis) -> None:
    st.caption(
        "Each membership column is the object's probability of that cluster, or its fuzzy share of it."
    )
    map_view.list_objects(analysis, np.arange(len(analysis.features.matrix)), "probabilities")


def _with_and_without(analysis: Analysis, view: views.View) -> None:
    if not analysis.method.uses_errors:
        recipe = analysis.recipe
        show.note(f"{analysis.method.title} does not use the errors, so they change nothing.")
        st.button(
            "Use the error-aware mixture",
            on_click=state.editor(recipe),
            args=(with_method(recipe, FOR_ERRORS.key),),
        )
        return
    with working("Clustering without the errors") as progress:
        exact = analysis.remember(lambda: without_errors(analysis, progress), "without errors")
    runs, view = {"With errors": analysis, "Without": exact}, views.with_fixed_ranges(view)
    st.caption(
        "The same fit, carried on with every error set to 0. Whatever moves, moves because of the errors."
    )
    for column, (title, run) in zip(st.columns(2, border=True), runs.items(), strict=True):
        with column:
            st.markdown(f"**{title}**")
            compare.small_map(run, analysis.clustering.labels, view, f"Map {title.lower()}")
    compare.disagreements(runs)


def generator() -> None:
    left, right = st.columns([1, 3], gap="large")
    with left:
        kinds = [PLANTED, PAPER, *([OVER_TABLE] if state.session().workspace else [])]
        kind = _lasting(st.selectbox, "What to make", PLANTED, options=kinds)
        seed = _lasting(st.number_input, "Seed", 0, min_value=0, max_value=2**31)
        with refusals_in_words("The generator"):
            table = {PLANTED: _planted, PAPER: _paper, OVER_TABLE: _over_table}[kind](seed)
    with right:
        data = to_csv(table)
        made = Workspace(data, "simulated.csv")
        _preview(made)
        with st.container(horizontal=True):
            replaces = "It takes the place of the open table." if state.session().workspace else None
            st.button(
                "Cluster these objects",
                on_click=state.work().open,
                args=(Session(made),),
                type="primary",
                help=replaces,
            )
            show.download("Download CSV", lambda: data, made.name)


def _lasting(widget: Callable[..., Any], label: str, default: Any, **options: Any) -> Any:
    """The generator's settings outlast the table that it opens."""
    return state.remembered(widget, label, default, lasting=True, key=f"simulate-{label}", **options)


def _slider(label: str, default: Any, low: float, high: float, help: str | None = None) -> Any:
    return _lasting(st.slider, label, default, min_value=low, max_value=high, help=help)


def _error_form() -> dict[str, Any]:
    vary = {"per-cell": "For each cell", "per-row": "For each row", "equal": "Not at all"}
    shapes = ["gaussian", "uniform"]
    return {
        "vary": _lasting(st.selectbox, "Errors differ", "per-cell", options=list(vary), format_func=vary.get),
        "shape": _lasting(st.selectbox, "Their shape", "gaussian", options=shapes, format_func=str.title),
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
        random_weights=_lasting(st.toggle, "Random weights", True),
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
        marks = choose_marks(objects)
        maps.add_error_marks(
            chart, row_maps.error_marks(objects.take(rows), view, features, marks), labels[rows], marks
        )
    show.chart(chart.update_layout(dragmode="zoom"), "Preview of the objects")
