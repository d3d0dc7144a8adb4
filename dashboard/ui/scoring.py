"""Giving new rows the clusters of the open analysis."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import streamlit as st

from clusterlab.dashboard.analysis.known import column_with_role
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import to_csv, with_results
from clusterlab.dashboard.limits import current_limits
from clusterlab.dashboard.reading.read import read_table
from clusterlab.dashboard.reading.table import NeedsChoice, ReadOptions
from clusterlab.dashboard.sharing.charts import moves_grid
from clusterlab.dashboard.sharing.model import Model, Scored
from clusterlab.dashboard.sharing.moves import BEFORE, Earlier, earlier_in, find_column
from clusterlab.dashboard.sharing.reading import read_new_rows
from clusterlab.dashboard.sharing.shift import Shift
from clusterlab.dashboard.ui import frame, show, state
from clusterlab.dashboard.ui.text import literal, note, problem
from clusterlab.dashboard.ui.work import working
from clusterlab.dashboard.wording import counted

NO_ID = "(none)"


def new_rows(model: Callable[[], Model], summary: Summary, analysis: Analysis | None) -> None:
    """`analysis` is there if the first rows are, and lets IDs be followed."""
    session = state.session()

    def take(data: bytes, name: str) -> None:
        session.new_rows = Workspace(data, name)
        session.new_reading = ReadOptions()

    most = current_limits().max_megabytes
    st.caption("They are prepared as the first rows were, and the clusters keep their numbers and names.")
    state.uploader("New rows, with the same columns in any order", take, key="new-rows", max_upload_size=most)
    if (file := session.new_rows) is None:
        return
    try:
        with working("Scoring the new rows") as progress:

            def score() -> Scored:
                parts = read_new_rows(
                    model(), lambda options: [read_table(file.data, file.name, options)], session.new_reading
                )
                return model().score(next(parts), summary.names, progress)

            key = (analysis and analysis.key, summary.names, session.new_reading)
            scored = file.remember(score, "scored", *key)
    except NeedsChoice as doubt:
        frame.ask(doubt, _change_reading)
    except UserError as error:
        problem(error)
    else:
        _outcome(file, scored, summary, analysis)


def _change_reading(**changes: Any) -> None:
    session = state.session()
    session.new_reading = replace(session.new_reading, **changes)


def _outcome(file: Workspace, scored: Scored, summary: Summary, analysis: Analysis | None) -> None:
    table = scored.table
    st.subheader(literal(f"{file.name}: {counted(table.n_rows, 'row')} scored"), anchor=False)
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        shift = Shift(summary, _earlier(file, scored, analysis) if analysis else None)
        added = shift.add(scored)
        show.download(
            "Download the scored rows",
            lambda: to_csv(with_results(table, added), table.options),
            show.file_name(file, "-scored.csv"),
            type="primary",
        )
    shares, moves = st.columns([2, 1], gap="medium") if shift.moves else (st.container(), st.empty())
    with shares:
        _shares(shift)
        for text in shift.notes():
            note(text)
    if shift.moves:
        with moves:
            show.chart(moves_grid(shift), "Rows by their cluster before and now")
    _rows(scored, added)


def _earlier(file: Workspace, scored: Scored, analysis: Analysis) -> Earlier | None:
    shared = [name for name in analysis.table.columns if find_column(scored.table, name)]
    options = [name for name in shared if analysis.features.roles[name].role in ("identifier", "describe")]
    if not options:
        return None
    identifier = column_with_role(analysis.features, "identifier")
    default = identifier if identifier in options else NO_ID
    column = state.remembered(st.selectbox, "Who moved, by ID", default, options=[NO_ID, *options], width=240)
    if column == NO_ID:
        return None
    return file.remember(partial(earlier_in, analysis, column), "earlier", analysis.key, column)


def _shares(shift: Shift) -> None:
    bar = partial(st.column_config.ProgressColumn, format="%.1f%%", min_value=0, max_value=100, width=125)
    show.table(
        shift.shares().select("cluster", pl.col("before", "now") * 100, "rows", "name"),
        column_config={
            "cluster": st.column_config.NumberColumn("Cluster"),
            "name": "Name",
            "rows": st.column_config.NumberColumn("New rows", format="localized"),
            "before": bar("Share before", color="gray"),
            "now": bar("Share now", color="blue"),
        },
    )


def _rows(scored: Scored, added: pl.DataFrame) -> None:
    lists = {
        "Rows like no cluster": scored.misfits,
        "Rows with an unseen category": scored.features.unseen,
        "Rows left out": scored.features.object_of_row < 0,
    }
    if BEFORE in added.columns:
        lists["Rows that moved"] = (added[BEFORE] != added["cluster"]).fill_null(False).to_numpy()
    found = {
        f"{title} ({flags.sum():,})": np.flatnonzero(flags) for title, flags in lists.items() if flags.any()
    }
    found["All new rows"] = np.arange(added.height)
    choice = state.remembered(
        st.selectbox, "New rows to list", next(iter(found)), options=list(found), width=420
    )
    rows, n_own = found[choice][: show.MOST_ROWS + 1], len(scored.table.columns)
    listed = with_results(scored.table, added)[rows]
    show.table(listed[:, n_own:].hstack(listed[:, :n_own]))
