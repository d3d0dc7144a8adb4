"""My values have error bars, or I want to simulate some. What changes?"""

from functools import partial

import streamlit as st

from clusterlab.dashboard.analysis.summary import finding_of
from clusterlab.dashboard.ui import (
    answer,
    details,
    map_view,
    naming,
    show,
    simulating,
    source,
    state,
    summary_view,
    uncertainty,
)

st.title("Uncertainty", anchor=False)
workspace, recipe = state.session().workspace, state.session().recipe
tasks = ["Cluster my table", "Simulate"]
task = state.remembered(
    st.segmented_control,
    "What to do",
    tasks[workspace is None],
    options=tasks,
    required=True,
    label_visibility="collapsed",
)
if task == "Simulate":
    simulating.generator()
    st.stop()
if workspace is None:
    st.markdown(uncertainty.FORMS)
    source.chooser()
    st.stop()

uncertainty.offer_grouping(workspace, recipe)
objects = uncertainty.error_settings(workspace, recipe)
if objects is None:
    st.stop()

top = st.container()
toolbar = st.container(horizontal=True, vertical_alignment="bottom")
with toolbar:
    recipe = uncertainty.choose_method(workspace, recipe)
    answer.choose_k(recipe)
    answer.choose_columns(workspace, recipe)
analysis = answer.analyse(workspace, recipe)
names = naming.names_of(workspace, analysis)
with top:
    summary_view.verdict(finding_of(workspace, analysis))

picture, side = st.columns([2, 1], gap="medium")
with picture:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view = map_view.choose_view(workspace, recipe, flat_features=True)
        marks = uncertainty.choose_marks(objects)
    picked = map_view.clusters_on_map(workspace, analysis, names, view, marks=marks)
with side:
    summary_view.sizes(analysis.sizes, analysis.n_noise)
    with st.container(horizontal=True):
        answer.downloads(workspace, analysis)
map_view.lassoed(workspace, analysis, names, picked)

show.tabs(
    "with-errors",
    {
        "With and without the errors": partial(uncertainty.with_and_without, workspace, analysis, view),
        "In doubt": partial(uncertainty.doubts, workspace, analysis, names),
        "Probabilities": partial(uncertainty.probabilities, workspace, analysis, names),
        "Scores": partial(details.scores, workspace, analysis),
    },
)
