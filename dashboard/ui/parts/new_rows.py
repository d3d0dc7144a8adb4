"""Giving new rows the clusters of the open analysis."""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl
import streamlit as st

from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts import bars
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import cluster_numbers, to_csv, with_results
from clusterlab.dashboard.limits import current_limits
from clusterlab.dashboard.reading.table import NeedsChoice, ReadOptions
from clusterlab.dashboard.reshaping.keys import find_column
from clusterlab.dashboard.scoring.batches import score_all
from clusterlab.dashboard.scoring.drift import BEFORE, Drift, Earlier
from clusterlab.dashboard.scoring.model import Scored, accuracy_note
from clusterlab.dashboard.ui import show, state
from clusterlab.dashboard.ui.progress import working
from clusterlab.dashboard.ui.show import literal, note, problem
from clusterlab.dashboard.wording import counted

NO_ID = "(none)"
MOST_MOVED = 30  # clusters


def scoring(summary: Summary) -> None:
    session = state.session()

    def take(data: bytes, name: str) -> None:
        session.new_rows = Workspace(data, name)
        session.new_reading = ReadOptions()

    most = current_limits().max_megabytes
    st.caption("They are prepared as the first rows were, and the clusters keep their numbers and names.")
    if not isinstance(summary, Analysis) and summary.scoring_model().agreement is not None:
        st.caption(accuracy_note(summary.model))
    state.uploader("New rows, with the same columns in any order", take, key="new-rows", max_upload_size=most)
    if (file := session.new_rows) is None:
        return
    as_of, done = None, summary.scoring_model().reshaped
    if done and any(own.startswith("days-since") for own in done.asked.summaries):
        day = st.date_input(
            "Recency counts from",
            None,
            date(1900, 1, 1),
            date(2200, 1, 1),
            format="YYYY-MM-DD",
            help="By default, the last date in the new file.",
            width=200,
        )
        as_of = day.isoformat() if day else None
    try:
        with working("Scoring the new rows") as progress:
            score = partial(
                score_all,
                summary.scoring_model(),
                file.read,
                session.new_reading,
                summary.names,
                progress,
                as_of,
            )
            key = summary.key if isinstance(summary, Analysis) else None
            scored = file.remember(score, "scored", key, summary.names, session.new_reading, as_of)
    except NeedsChoice as doubt:
        show.ask(doubt, _change_reading)
    except UserError as error:
        problem(error)
    else:
        _outcome(file, scored, summary)


def _change_reading(**changes: Any) -> None:
    session = state.session()
    session.new_reading = replace(session.new_reading, **changes)


def _outcome(file: Workspace, scored: Scored, summary: Summary) -> None:
    table = scored.table
    st.subheader(literal(f"{file.name}: {counted(table.n_rows, 'row')} scored"), anchor=False)
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        earlier = _earlier(file, scored, summary) if isinstance(summary, Analysis) else None
        drift = Drift(summary.names, (summary.n_noise, *summary.sizes), earlier)
        added = drift.add(scored)
        show.download(
            "Download the scored rows",
            lambda: to_csv(with_results(table, added), table.options),
            show.file_name(file.name, "-scored.csv"),
            type="primary",
        )
    shares, moves = st.columns([2, 1], gap="medium") if drift.moves else (st.container(), st.empty())
    with shares:
        _shares(drift)
        for text in drift.notes():
            note(text)
    if drift.moves:
        with moves:
            show.chart(_moves_grid(drift), "Rows by their cluster before and now")
    _rows(scored, added)


def _earlier(file: Workspace, scored: Scored, analysis: Analysis) -> Earlier | None:
    shared = [name for name in analysis.table.columns if find_column(scored.table, name)]
    options = [name for name in shared if analysis.features.roles[name].role in ("identifier", "describe")]
    if not options:
        return None
    identifier = analysis.features.column_with_role("identifier")
    default = identifier if identifier in options else NO_ID
    column = state.remembered(st.selectbox, "Who moved, by ID", default, options=[NO_ID, *options], width=240)
    if column == NO_ID:
        return None
    before = [(analysis.table, cluster_numbers(analysis.row_labels))]
    return file.remember(partial(Earlier, column, before), "earlier", analysis.key, column)


def _shares(drift: Drift) -> None:
    bar = partial(st.column_config.ProgressColumn, format="%.1f%%", min_value=0, max_value=100, width=125)
    show.table(
        drift.shares().select("cluster", pl.col("before", "now") * 100, "rows", "name"),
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


def _moves_grid(drift: Drift) -> go.Figure:
    clusters = drift.shares()["cluster"].head(MOST_MOVED).to_list()
    counts = np.array([[drift.moves[then, now] for now in clusters] for then in clusters])
    names = [str(cluster or "Noise") for cluster in clusters]
    return bars.grid(counts, names, names, text="%{z:,}", x="Cluster now", y="Cluster before")
