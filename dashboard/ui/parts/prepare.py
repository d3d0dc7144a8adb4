"""The Prepare page's parts: the columns, the preparation and what it did."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import streamlit as st

from clusterlab.dashboard.analysis import changes
from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.methods import AUTOMATIC
from clusterlab.dashboard.analysis.recipe import Recipe, fingerprint
from clusterlab.dashboard.analysis.workspace import Workspace, matrix_key
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.encoders import NumberEncoder
from clusterlab.dashboard.preprocessing.features import Features, Step
from clusterlab.dashboard.preprocessing.preparation import ROLES, SCALES, Assignment, Preparation
from clusterlab.dashboard.preprocessing.roles import assign_roles
from clusterlab.dashboard.reading.receipt import doubts
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.ui import state
from clusterlab.dashboard.ui.parts.reading import attempt
from clusterlab.dashboard.ui.show import literal, note, problem
from clusterlab.dashboard.wording import abridged, counted, in_full

MOST_DOUBTS = 6
BINS = 16
HISTOGRAM_ROWS = 5000


def current_roles(workspace: Workspace, recipe: Recipe) -> Mapping[str, Assignment]:
    table = workspace.table(recipe)
    features: Features | None = attempt(lambda: workspace.features(recipe))
    return (
        features.roles
        if features
        else attempt(lambda: assign_roles(table, recipe.preparation)) or assign_roles(table)
    )


def column_editor(workspace: Workspace, recipe: Recipe, fields: Sequence[str] | None = None) -> None:
    table = workspace.table(recipe)
    names, key = list(table.columns), f"columns-{fingerprint(workspace.id, *matrix_key(recipe))}"

    def make() -> list[dict[str, Any]]:
        features = attempt(lambda: workspace.features(recipe))
        return overview(table, recipe.preparation, current_roles(workspace, recipe), features)

    edit = state.editor(recipe)

    def on_edit() -> None:
        preparation = recipe.preparation
        for row, edits in state.edited_rows(key).items():
            preparation = edited(preparation, names[row], edits)
        edit(replace(recipe, preparation=preparation))

    config = st.column_config
    numbers = [name for name, column in table.columns.items() if column.kind == "number"]
    st.data_editor(
        pd.DataFrame(workspace.remember(make, "overview", *matrix_key(recipe))),
        key=key,
        on_change=on_edit,
        hide_index=True,
        placeholder="",
        height=min(len(names), 14) * 33 + 36,
        row_height=33,
        column_order=fields,
        disabled=["Column", "Values", "Why", "Missing", "Read as"],
        column_config={
            "Column": config.TextColumn(pinned=True),
            "Values": config.BarChartColumn(y_min=0, width=110, color="#2B7BBA"),
            "Role": config.SelectboxColumn(options=list(ROLES.values()), required=True, width=125),
            "Log": config.CheckboxColumn(help="Take the log, so that a long tail does not take over."),
            "Weight": config.NumberColumn(
                min_value=0.0, max_value=1000.0, help="Multiplies the scaled column."
            ),
            "Error of": config.SelectboxColumn(
                options=numbers, help="The column whose errors this one holds."
            ),
        },
    )


def setting(
    widget: Callable[..., Any], label: str, preparation: Preparation, name: str, **options: Any
) -> None:
    """A control for one field of the preparation."""
    session = state.session()
    state.bound(
        widget,
        label,
        getattr(preparation, name),
        lambda new: session.change_preparation(**{name: new}),
        **options,
    )


def choice(label: str, preparation: Preparation, name: str, choices: Mapping[str, str], help: str) -> None:
    options = {"options": list(choices), "format_func": choices.__getitem__, "required": True, "help": help}
    setting(st.segmented_control, label, preparation, name, **options)


def preparation_controls(preparation: Preparation) -> None:
    scaling = "Scaling makes units comparable. None leaves values as they are: no log, and nothing clipped."
    choice("Scaling", preparation, "scale", SCALES, scaling)
    treatments = {"fill": "Impute them", "drop": "Leave their rows out"}
    choice(
        "Missing values",
        preparation,
        "gaps",
        treatments,
        "Either way the row stays in the export, with a note.",
    )
    switches = {
        "missing_codes": (
            "Treat codes like -999 as missing",
            "Only where they stand apart from the other values.",
        ),
        "tame_extremes": ("Clip outliers", "So that a few typos do not become the clusters."),
        "reduce": (
            "Attribute reduction",
            "Keep only the columns that add information about a k-means partition.",
        ),
    }
    for name, (label, help) in switches.items():
        setting(st.toggle, label, preparation, name, help=help)


def outcome(workspace: Workspace, recipe: Recipe) -> None:
    try:
        features = workspace.features(recipe)
    except UserError as error:
        problem(error)
        _steps(recipe, ())
    else:
        _steps(recipe, features.steps)


def steps_of_analysis(analysis: Analysis) -> None:
    st.markdown("**What was done to the table**")
    recipe, table = analysis.recipe, analysis.table
    for text in (found := doubts(table))[:MOST_DOUBTS]:
        note(text)
    if len(found) > MOST_DOUBTS:
        note(f"The Prepare page has {counted(len(found) - MOST_DOUBTS, 'more remark')} on the reading.")
    if dropped := analysis.dropped_columns:
        can_undo = recipe.method == AUTOMATIC.key
        undo = (
            partial(state.editor(recipe), recipe.with_parameters(select_columns=False)) if can_undo else None
        )
        _step(
            abridged(
                f"Formed the clusters on {in_full(analysis.used_columns)}. Gave no weight to "
                f"{in_full(dropped)}: the groups show better without."
            ),
            undo,
            "dropped",
        )
    _steps(recipe, analysis.used_steps)


def _steps(recipe: Recipe, steps: Sequence[Step]) -> None:
    """A step that comes of the user's own change is undone with it. The other changes follow the steps."""
    session, edit = state.session(), state.editor(recipe)
    standing = changes.standing(session.history, recipe)
    for index, step in enumerate(steps):
        undo: Callable[[], None] | None = None
        if step.undo is not None:
            without = replace(recipe, preparation=step.undo)
            paths = changes.difference(recipe, without).keys()
            cause = next(
                (place for place, change in standing.items() if paths and paths <= change.keys()), None
            )
            undo = partial(edit, without) if cause is None else partial(session.undo, standing[cause])
            if cause is not None and paths == standing[cause].keys():
                del standing[cause]
        _step(abridged(step.text), undo, index)
    for place, change in standing.items():
        _step(changes.in_words(change), partial(session.undo, change), f"change-{place}")
    if recipe.preparation != Preparation():
        suggested = replace(recipe, preparation=Preparation())
        st.button("Back to the suggested preparation", on_click=edit, args=(suggested,), size="small")


def _step(text: str, undo: Callable[[], None] | None, key: object) -> None:
    with st.container(horizontal=True, wrap=False):
        note(text)
        if undo is not None:
            st.button(
                "Undo",
                key=f"undo-{key}-{fingerprint(text)[:8]}",
                on_click=undo,
                size="small",
                help=f"Undo: {literal(text)}",
            )


def overview(
    table: Table, preparation: Preparation, roles: Mapping[str, Assignment], features: Features | None
) -> list[dict[str, Any]]:
    """`features` is None when the table cannot be prepared as things stand."""
    encoders = () if features is None else features.fitted.encoders
    logged = {e.column for e in encoders if isinstance(e, NumberEncoder) and e.log_knee}
    rows = []
    for name, column in table.columns.items():
        values = column.values if features is None else features.values[name]
        rows.append(
            {
                "Column": name,
                "Values": _histogram(values),
                "Role": ROLES[roles[name].role],
                "Why": roles[name].reason,
                "Log": name in logged,
                "Weight": float(preparation.weights.get(name, 1)),
                "Error of": roles[name].error_of,
                "Missing": values.null_count(),
                "Read as": column.reading + (f" ({column.unit})" if column.unit else ""),
            }
        )
    return rows


def _histogram(values: pl.Series) -> list[int]:
    some = values.gather_every(max(1, len(values) // HISTOGRAM_ROWS)).drop_nulls().alias("value")
    if some.dtype == pl.String:
        return some.value_counts(sort=True)["count"].head(BINS).to_list()
    numbers = some.to_physical().cast(pl.Float64).to_numpy()
    if len(numbers) == 0:
        return []
    places = (numbers - numbers.min()) / (np.ptp(numbers) or 1) * BINS
    return list(map(int, np.bincount(np.minimum(places.astype(int), BINS - 1), minlength=BINS)))


def edited(preparation: Preparation, column: str, changes: Mapping[str, Any]) -> Preparation:
    """The preparation after a change to one column's line of the overview."""
    roles, error_of = dict(preparation.roles), dict(preparation.error_of)
    logs, weights = dict(preparation.logs), dict(preparation.weights)
    if "Role" in changes:
        role = next(role for role, words in ROLES.items() if words == changes["Role"])
        if role == "class":  # there is only one
            roles = {name: kept for name, kept in roles.items() if kept != "class"}
        roles[column] = role
    if changes.get("Error of"):
        roles[column], error_of[column] = "error", changes["Error of"]
    elif "Error of" in changes:
        roles[column] = "ignored"
    if roles.get(column, "error") != "error":
        error_of.pop(column, None)
    if "Log" in changes:
        logs[column] = bool(changes["Log"])
    if "Weight" in changes:
        weights[column] = 1.0 if changes["Weight"] is None else float(changes["Weight"])
    return replace(preparation, roles=roles, error_of=error_of, logs=logs, weights=weights)
