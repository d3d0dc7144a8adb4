"""The Uncertainty page's parts for a table: where its errors are, and what they change."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import streamlit as st

from clusterlab.core import UncertainObjects
from clusterlab.dashboard.analysis import views
from clusterlab.dashboard.analysis.catalogue import FOR_ERRORS, METHODS
from clusterlab.dashboard.analysis.compare import with_method
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.results import DOUBT, in_doubt
from clusterlab.dashboard.analysis.run import Analysis, method_for
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts.maps import ErrorMarks
from clusterlab.dashboard.preprocessing.features import Features
from clusterlab.dashboard.preprocessing.preparation import NO_GROUPING, Grouping, Preparation
from clusterlab.dashboard.preprocessing.roles import suggest_grouping
from clusterlab.dashboard.ui import comparing, controls, map_view, preparing, state
from clusterlab.dashboard.ui.text import note
from clusterlab.dashboard.ui.work import working
from clusterlab.dashboard.wording import counted, joined

FORMS = (
    "Errors can be columns such as `x_err` or `e_x`, cells like `1.2 ± 0.1`, low and high columns, "
    "or several rows with one ID."
)
ERROR_KINDS = {"sd": "Standard deviations", "se": "Standard errors", "ci95": "95% intervals"}


def offer_grouping(workspace: Workspace, recipe: Recipe) -> None:
    """If an ID column looks as if it named replicates, say so."""
    if recipe.preparation.group_by is not None:
        return
    found = workspace.remember(lambda: suggest_grouping(workspace.table(recipe)), "grouping", recipe.reading)
    if found is not None and found.group_as == "replicates":
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.text(
                f"By {found.group_by}, these rows look like replicates of {found.n_objects:,} objects.",
                width="stretch",
            )
            changes = {"group_by": found.group_by, "group_cut": found.group_cut}
            st.button(
                f"Cluster the {found.n_objects:,} objects", on_click=state.change_preparation, kwargs=changes
            )


def error_settings(workspace: Workspace, recipe: Recipe) -> UncertainObjects | None:
    """Where the errors are and what they mean. Gives the objects, if there are errors to use."""
    preparation, roles = recipe.preparation, preparing.current_roles(workspace, recipe)
    features: Features | None = preparing.attempt(lambda: workspace.features(recipe))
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
        preparing.choice("What do the errors stand for?", preparation, "error_kind", ERROR_KINDS, help)
    if not preparation.use_errors:
        preparing.setting(st.toggle, "Use the errors", preparation, "use_errors")
    elif features and objects is None:
        st.info(f"No feature of this table has errors yet. {FORMS} You can also simulate some.")
    with st.expander("Pair error columns, or group rows by an ID", expanded=objects is None):
        st.caption(
            'Under "Error of", name the column that an error belongs to. A low and a high may share one.'
        )
        preparing.column_editor(workspace, recipe, ["Column", "Values", "Error of", "Role", "Why"])
        _grouping_controls(list(roles), grouping or preparation)
    if features is None:
        preparing.outcome(workspace, recipe)
    return objects


def _grouping_controls(columns: list[str], current: Grouping | Preparation) -> None:
    now = {
        name: getattr(current, name) or None
        for name in ("group_by", "group_cut", "group_as", "sample_weight")
    }

    def control(widget: Callable[..., object], label: str, name: str, **options: object) -> None:
        def change(value: str | None) -> None:
            changes = now | {name: value or None}
            if changes["group_by"] is None:
                changes |= {"group_by": NO_GROUPING, "group_cut": None, "sample_weight": None}
            state.change_preparation(**changes)

        state.bound(
            widget, label, now[name], change, disabled=name != "group_by" and not now["group_by"], **options
        )

    with st.grid(4, min_column_width=180):
        control(st.selectbox, "Rows are one object if they share", "group_by", options=columns, index=None)
        cut = "With _, the IDs 309_1 and 309_2 are both object 309."
        control(st.text_input, "The ID ends before the last", "group_cut", help=cut, max_chars=5)
        kinds = (
            "Replicates are repeated readings, whose mean gets surer. Samples trace where an object may be."
        )
        control(st.selectbox, "The rows are", "group_as", options=["replicates", "samples"], help=kinds)
        control(st.selectbox, "Weight of each row", "sample_weight", options=columns, index=None)


def choose_method(workspace: Workspace, recipe: Recipe) -> Recipe:
    """The session's recipe if its method uses errors, or else the one for errors with the same k."""
    method = method_for(recipe, workspace.features(recipe))
    if not method.uses_errors:
        recipe, method = with_method(recipe, FOR_ERRORS.key), FOR_ERRORS
    shown = replace(recipe, method=method.key)
    among = [entry for entry in METHODS.values() if entry.uses_errors]
    controls.choose_method(
        shown, state.set_recipe, among=among, help=method.summary, width=220, key="uncertain-method"
    )
    return recipe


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


def doubts(workspace: Workspace, analysis: Analysis, names: Sequence[str]) -> None:
    objects = in_doubt(analysis)
    st.markdown(
        f"**{counted(len(objects), 'object')} in doubt:** no cluster has a probability of {DOUBT:.0%}."
    )
    if len(objects):
        map_view.list_objects(workspace, analysis, names, objects, "in-doubt")


def probabilities(workspace: Workspace, analysis: Analysis, names: Sequence[str]) -> None:
    st.caption(
        "Each membership column is the object's probability of that cluster, or its fuzzy share of it."
    )
    map_view.list_objects(
        workspace, analysis, names, np.arange(len(analysis.features.matrix)), "probabilities"
    )


def with_and_without(workspace: Workspace, analysis: Analysis, view: views.View) -> None:
    recipe = replace(analysis.recipe, method=analysis.method.key).with_parameters(
        n_clusters=analysis.clustering.n_clusters
    )
    exact = replace(recipe, preparation=replace(recipe.preparation, use_errors=False))
    with working("Clustering without the errors") as progress:
        runs = {"With errors": analysis, "Without": workspace.analyse(exact, progress)}
    view = views.with_fixed_ranges(view)
    for column, (title, run) in zip(st.columns(2, border=True), runs.items(), strict=True):
        with column:
            st.markdown(f"**{title}**")
            comparing.small_map(workspace, run, analysis.clustering.labels, view, f"Map {title.lower()}")
    comparing.disagreements(workspace, runs)
