"""How do I keep this, send it, and use it on next month's rows?"""

from functools import partial

import streamlit as st

from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.ui import result_view, show, source, state
from clusterlab.dashboard.ui.parts import new_rows, share

session = state.session()
st.title("Share", anchor=False)
if session.saved is not None:
    summary = session.saved
elif session.workspace is not None:
    summary = result_view.worked_out(session.workspace, session.recipe)
else:
    share.overview()
    share.own_links()
    source.chooser()
    state.end_page()
analysis = summary if isinstance(summary, Analysis) else None
show.note(f"{summary.source} · {summary.verdict.headline}. {summary.verdict.choice}")

cards = st.grid(2 if analysis is None else 3, min_column_width=280)
card = partial(cards.container, border=True, height="stretch", gap="xsmall")
with card():
    share.report_card(summary)
if analysis is not None:
    with card():
        share.link_card(analysis)
with card():
    share.save_card(summary)
share.own_links()
if analysis is not None and session.sample is not None:
    share.sample_address(session.sample, analysis)

st.header("Score new rows", anchor=False)
if analysis is not None or summary.model is not None:
    new_rows.scoring(summary)
else:
    st.caption("This copy holds summaries and no model. To score new rows, ask its author for a saved file.")

st.header("For a paper", anchor=False)
show.tabs(
    "for-a-paper",
    {
        "Methods paragraph": partial(share.paragraph, summary),
        **({} if analysis is None else {"Python script": partial(share.script, analysis)}),
        "Charts": share.chart_format,
    },
)
