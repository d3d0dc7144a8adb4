"""How do I keep this, send it, and use it on next month's rows?"""

from functools import partial

import streamlit as st

from clusterlab.dashboard.sharing.saved import stored_model
from clusterlab.dashboard.ui import answer, linking, naming, scoring, sending, show, source, state
from clusterlab.dashboard.ui.text import note
from clusterlab.dashboard.ui.work import working

session = state.session()
workspace, saved = session.workspace, session.saved
st.title("Share", anchor=False)

if saved is not None:
    live, account = None, saved.account
elif workspace is not None:
    analysis = answer.analyse(workspace, session.recipe)
    live = sending.Live(workspace, analysis, dict(naming.edits_of(analysis)))
    with working("Testing each cluster") as progress:
        account = live.account(with_rows=False, progress=progress)
else:
    sending.overview()
    source.chooser()
    st.stop()
note(f"{account.summary.source} · {account.summary.finding.headline}. {account.summary.finding.choice}")

cards = st.grid(2 if live is None else 3, min_column_width=280)
card = partial(cards.container, border=True, height="stretch", gap="xsmall")
with card():
    sending.report_card(account, live)
if live is not None:
    with card():
        linking.link_card(live)
    with card():
        sending.save_card(live)
elif saved is not None:
    with card():
        sending.save_again_card(saved)
linking.own_links()
if live is not None and session.sample is not None:
    linking.sample_address(session.sample, live)

st.header("Score new rows", anchor=False)
if live is not None:
    scoring.new_rows(
        partial(stored_model, live.workspace, live.analysis),
        live.account(with_rows=True).summary,
        live.analysis,
    )
elif saved is not None and saved.model is not None:
    model = saved.model
    scoring.new_rows(lambda: model, account.summary, None)
else:
    st.caption("This copy holds summaries and no model. To score new rows, ask its author for a saved file.")

st.header("For a paper", anchor=False)
show.tabs(
    "for-a-paper",
    {
        "Methods paragraph": partial(sending.paragraph, account),
        **({} if live is None else {"Python script": partial(sending.script, live)}),
        "Charts": sending.chart_format,
    },
)
