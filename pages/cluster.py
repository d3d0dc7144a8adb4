"""I drop a file. Are there groups, what are they, and can I have them?"""

import streamlit as st

from clusterlab.dashboard.ui import result_view, source, state
from clusterlab.dashboard.ui.parts import cluster, reshaping

session = state.session()
workspace, recipe = session.workspace, session.recipe
if session.saved is not None:
    cluster.without_rows(session.saved)
    cluster.overview(session.saved)
    cluster.cards(session.saved)
    cluster.closer_look(session.saved)
    state.end_page()
if workspace is None:
    source.welcome()
    state.end_page()

source.heading(workspace)
top = st.container()
toolbar = st.container(horizontal=True, vertical_alignment="bottom")
with toolbar:
    result_view.choose_k(recipe)
    result_view.choose_columns(workspace, recipe)
analysis = result_view.worked_out(workspace, recipe)
with top:
    result_view.verdict(analysis.verdict)
    ladder = st.container(key="levels")
with toolbar:
    result_view.downloads(analysis)
cluster.overview(analysis)
with top:
    reshaping.offer(workspace, recipe)
cluster.cards(analysis)
with ladder:
    cluster.levels(analysis)
cluster.closer_look(analysis)
