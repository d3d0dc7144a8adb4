"""An analysis that came without its rows, from a link or a saved file."""

from dataclasses import replace
from functools import partial

import streamlit as st

from clusterlab.dashboard.sharing.account import Account
from clusterlab.dashboard.sharing.charts import BUBBLE_NOTE, bubble_map
from clusterlab.dashboard.sharing.saved import Saved
from clusterlab.dashboard.ui import scoring, sending, show, source, state, summary_view
from clusterlab.dashboard.ui.text import note
from clusterlab.dashboard.wording import counted


def whole(saved: Saved) -> None:
    account, summary = saved.account, saved.account.summary
    with source.title_beside_chooser(summary.source, tucked=True):
        note(f"{counted(summary.n_rows, 'row')}, analysed on {account.made}. This copy has no rows.")
    summary_view.verdict(summary.finding)
    sending.download_report(account)
    if (model := saved.model) is not None:
        with st.container(border=True):
            st.subheader("Score new rows", anchor=False)
            scoring.new_rows(lambda: model, summary, None)
    picture, side = st.columns([2, 1], gap="medium")
    with picture:
        if chart := bubble_map(account.bubbles, summary.names):
            show.chart(chart, "Map of the clusters")
            st.caption(BUBBLE_NOTE)
    with side:
        summary_view.sizes(summary.sizes, summary.n_noise)
        st.markdown("**What was done to the table**")
        for step in account.steps:
            note(step)
    if not summary.names:
        return
    st.header("The clusters", anchor=False)
    summary_view.cards(summary, _rename)
    show.tabs(
        "saved-look",
        {
            "What sets them apart": partial(summary_view.differences, summary),
            "Centres": partial(summary_view.centres, summary),
            "Columns": partial(summary_view.columns, summary),
            "Methods": partial(_methods, account),
        },
    )


def _rename(cluster: int, name: str) -> None:
    """Only this visitor's copy changes."""
    session = state.session()
    if session.saved is not None and name.strip():
        account = session.saved.account
        names = list(account.summary.names)
        names[cluster] = name.strip()
        summary = replace(account.summary, names=tuple(names))
        session.saved = replace(session.saved, account=replace(account, summary=summary))


def _methods(account: Account) -> None:
    for line in account.receipt:
        note(line)
    sending.paragraph(account)
