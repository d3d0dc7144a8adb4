"""I drop a file. Are there groups, what are they, and can I have them?"""

from functools import partial

import streamlit as st

from clusterlab.dashboard.analysis.summary import finding_of, summarise
from clusterlab.dashboard.ui import (
    answer,
    details,
    map_view,
    naming,
    saved_view,
    show,
    source,
    state,
    steps,
    summary_view,
    uncertainty,
)
from clusterlab.dashboard.ui.work import working

session = state.session()
workspace, recipe = session.workspace, session.recipe
if session.saved is not None:
    saved_view.whole(session.saved)
    st.stop()
if workspace is None:
    source.welcome()
    st.stop()

source.heading(workspace)
top = st.container()
toolbar = st.container(horizontal=True, vertical_alignment="bottom")
with toolbar:
    answer.choose_k(recipe)
    answer.choose_columns(workspace, recipe)

analysis = answer.analyse(workspace, recipe)
names = naming.names_of(workspace, analysis)
with top:
    summary_view.verdict(finding_of(workspace, analysis))
    answer.alternatives(analysis)
with toolbar:
    answer.downloads(workspace, analysis)

picture, side = st.columns([2, 1], gap="medium")
with picture:
    view = map_view.choose_view(workspace, recipe, analysis.clustering.feature_weights)
    picked = map_view.clusters_on_map(workspace, analysis, names, view)
with side:
    summary_view.sizes(analysis.sizes, analysis.n_noise)
    st.markdown("**What was done to the table**")
    steps.of_analysis(analysis)
map_view.lassoed(workspace, analysis, names, picked)
with top:
    uncertainty.offer_grouping(workspace, recipe)

if not names:
    st.stop()
st.header("The clusters", anchor=False)
edits = naming.edits_of(analysis)
with working("Testing each cluster") as progress:
    summary = summarise(workspace, analysis, edits, progress)
summary_view.cards(summary, edits.__setitem__, edits)
show.tabs(
    "closer-look",
    {
        "What sets them apart": partial(summary_view.differences, summary),
        "Centres": partial(summary_view.centres, summary),
        "Columns": partial(summary_view.columns, summary, partial(details.distribution, analysis, names)),
        "How many clusters?": partial(details.how_many, workspace, analysis),
        "Rows": partial(details.rows, workspace, analysis, names),
    },
)
