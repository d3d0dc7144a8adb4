"""What a row is: the offer on the Cluster page, and the controls on the Prepare page."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import streamlit as st

from clusterlab.dashboard.analysis.recipe import Recipe, fingerprint
from clusterlab.dashboard.analysis.workspace import Workspace, table_key
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.preparation import NO_GROUPING, Grouping
from clusterlab.dashboard.preprocessing.replicates import grouping_in_use
from clusterlab.dashboard.preprocessing.roles import suggest_grouping
from clusterlab.dashboard.reading.reshaped import Reshape
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.reshaping.keys import PARTS, PERIODS, date_columns
from clusterlab.dashboard.reshaping.summaries import OPERATIONS, RowSummary
from clusterlab.dashboard.ui import show, state
from clusterlab.dashboard.wording import abridged, counted

AS_IT_IS, GATHERED, REPLICATES, TRANSPOSED = WAYS = (
    "A row of the file",
    "One row per…",
    "Replicates of…",
    "A column of the file",
)
PREVIEW_ROWS, PREVIEW_COLUMNS = 20, 40
MOST_OFFERED = 200  # columns


def offer(workspace: Workspace, recipe: Recipe) -> None:
    """If the rows do not look like the things to be clustered, say so."""
    session = state.session()
    if recipe.preparation.group_by or recipe.reshape.makes_new_rows:
        return
    found, table = workspace.offer(recipe), workspace.table(recipe)
    alike = workspace.remember(lambda: suggest_grouping(table), "grouping", *table_key(recipe))
    is_log = found is not None and (
        found.reshape != Reshape(found.reshape.one_row_per) or date_columns(table)
    )
    if alike and alike.group_as == "replicates" and not is_log:
        finding = f"By {alike.group_by}, these rows look like replicates of {alike.n_objects:,} objects."
        changes = {"group_by": alike.group_by, "group_cut": alike.group_cut}
        _offer(
            finding,
            f"Cluster the {alike.n_objects:,} objects",
            on_click=session.change_preparation,
            kwargs=changes,
        )
    elif found:
        _offer(found.finding, found.action, on_click=session.change_reshape, args=(found.reshape,))


def _offer(finding: str, action: str, **click: Any) -> None:
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.text(finding, width="stretch")
        st.button(show.literal(action), icon=":material/pivot_table_chart:", **click)


def controls(workspace: Workspace, recipe: Recipe) -> None:
    """They hold a draft, with its preview, which counts once it is taken."""
    source, table = workspace.read(recipe.reading), workspace.table(recipe)
    asked = table.reshaped.asked if table.reshaped else recipe.reshape
    grouping = grouping_in_use(table, recipe.preparation)
    now = (
        TRANSPOSED
        if asked.transpose
        else GATHERED
        if asked.one_row_per
        else REPLICATES
        if grouping
        else AS_IT_IS
    )
    key = fingerprint(workspace.id, *table_key(recipe), grouping)[:12]
    way = st.segmented_control(
        "Each row to be clustered is", WAYS, default=now, required=True, key=f"way-{key}"
    )
    gathered = None
    with st.grid(4, min_column_width=200):
        if way == REPLICATES:
            draft, gathered = Reshape(), _replicates(source, grouping, key)
        else:
            draft = _gathered(source, asked, key) if way == GATHERED else Reshape(transpose=way == TRANSPOSED)
            draft = _as_matrix(draft, recipe.reshape if way == now else Reshape(), f"{key}-{way}")
    if (way == GATHERED and not draft.one_row_per) or (way == REPLICATES and not gathered):
        return
    choices = {
        name: getattr(gathered or Grouping(NO_GROUPING), name)
        for name in ("group_by", "group_cut", "group_as", "sample_weight")
    }
    is_regrouped = (gathered and replace(gathered, n_objects=0)) != (
        grouping and replace(grouping, n_objects=0)
    )
    try:
        new = workspace.table(replace(recipe, reshape=draft))
        if gathered:
            regrouped = replace(Recipe(recipe.reading).preparation, **choices)
            n_rows = len(workspace.features(Recipe(recipe.reading, regrouped)).matrix)
    except UserError as error:
        show.problem(error)
        return
    if done := new.reshaped:
        for text in done.steps:
            show.note(abridged(text))
        show.table(new.cells()[:PREVIEW_ROWS, :PREVIEW_COLUMNS], height=215)

    def take() -> None:
        state.session().change_reshape(draft)
        if is_regrouped:
            state.session().change_preparation(**choices)

    if is_regrouped or done != table.reshaped:
        rows = counted(n_rows, "object") if gathered else counted(new.n_rows, done.noun if done else "row")
        st.button(show.literal(f"Use these {rows}"), on_click=take, type="primary")


def _select(label: str, options: Mapping[str, str], value: str | None, key: str, **more: Any) -> str | None:
    index = list(options).index(value) if value and value in options else None
    return st.selectbox(label, list(options), index, options.__getitem__, key=f"{label}-{key}", **more)


def _keys(table: Table, parts: Mapping[str, object]) -> dict[str, str]:
    of_dates = {
        f"{own.name}:{part}": f"{part} of {own.name}" for own in date_columns(table) for part in parts
    }
    return {name: name for name, own in table.columns.items() if own.kind != "date"} | of_dates


def _gathered(table: Table, asked: Reshape, key: str) -> Reshape:
    per = _select("One row per", _keys(table, PERIODS), asked.one_row_per, key, placeholder="Choose an ID")
    asked, key = asked if per == asked.one_row_per else Reshape(), f"{key}-{per}"
    help = "Each of its values gets a column, as the measures of a long table or the hours of a day."
    spread = _select(
        "Spread into columns", _keys(table, PARTS), asked.spread, key, placeholder="Nothing", help=help
    )
    chosen = list(asked.summaries) * (spread == asked.spread)
    titles = {own: own for own in chosen} | {"count": OPERATIONS["count"].title}
    titles |= {
        f"{name}:{column.name}": RowSummary(name, column).title
        for column in list(table.columns.values())[:MOST_OFFERED]
        for name, operation in list(OPERATIONS.items())[1:]
        if column.kind in (operation.kinds or (column.kind,))
    }
    help = "With a date and an amount, the usual ones are recency, frequency and spend."
    summaries = st.multiselect(
        "Summaries",
        list(titles),
        chosen,
        titles.__getitem__,
        key=f"summaries-{key}-{spread}",
        placeholder="The usual ones",
        help=help,
        select_all=False,
        wrap=True,
    )
    as_of = None
    if date_columns(table) and not spread:
        help = "Recency counts from it, and later rows are left out. By default, the last date in the file."
        given = date.fromisoformat(asked.as_of[:10]) if asked.as_of else None
        as_of = st.date_input(
            "As of",
            given,
            date(1900, 1, 1),
            date(2200, 1, 1),
            key=f"as-of-{key}",
            help=help,
            format="YYYY-MM-DD",
        )
    return Reshape(per, tuple(summaries), spread, as_of.isoformat() if as_of else None)


def _as_matrix(draft: Reshape, asked: Reshape, key: str) -> Reshape:
    if draft.one_row_per and not draft.spread and ":" not in draft.one_row_per:
        return draft
    help = (
        "For genes or spectra. Of more than 5,000 columns, 2,000 are kept unless you say otherwise; 0 "
        "keeps all."
    )
    most = st.number_input(
        "Most variable columns",
        0,
        None,
        asked.most_variable,
        100,
        key=f"most-{key}",
        placeholder="Automatic",
        help=help,
    )

    def switch(label: str, value: bool | None, words: tuple[str, str], help: str) -> bool | None:
        options = dict(zip(("True", "False"), words, strict=True))
        chosen = _select(label, options, str(value), key, placeholder="Automatic", help=help)
        return None if chosen is None else chosen == "True"

    return replace(
        draft,
        most_variable=most,
        log_values=switch(
            "Values",
            asked.log_values,
            ("Logged", "As they are"),
            "Counts and intensities are usually logged.",
        ),
        scale_rows=switch(
            "Rows",
            asked.scale_rows,
            ("Scaled, each by itself", "At their own levels"),
            "Scaled by row, curves are alike if they are correlated.",
        ),
    )


def _replicates(table: Table, now: Grouping | None, key: str) -> Grouping | None:
    names, now = {name: name for name in table.columns}, now or Grouping(NO_GROUPING)
    by = _select("Rows are one object if they share", names, now.group_by, key)
    help = "With _, the IDs 309_1 and 309_2 are both object 309."
    cut = st.text_input("The ID ends before the last", now.group_cut or "", 5, f"cut-{key}", help=help)
    help = "Replicates are repeated readings, whose mean gets surer. Samples trace where an object may be."
    are_samples = (
        _select("The rows are", {own: own for own in ("replicates", "samples")}, now.group_as, key, help=help)
        == "samples"
    )
    weight = _select("Weight of each row", names, now.sample_weight, key) if are_samples else None
    return Grouping(by, cut or None, "samples" if are_samples else "replicates", weight) if by else None
