"""My values have error bars, or I want to simulate some. What changes?"""

import streamlit as st

from clusterlab.dashboard.charts import bars
from clusterlab.dashboard.ui import map_view, result_view, show, source, state
from clusterlab.dashboard.ui.parts import reshaping, uncertainty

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
    uncertainty.generator()
    state.end_page()
if workspace is None:
    st.markdown(uncertainty.FORMS)
    source.chooser()
    state.end_page()

reshaping.offer(workspace, recipe)
objects = uncertainty.error_settings(workspace, recipe)
if objects is None:
    state.end_page()

top = st.container()
toolbar = st.container(horizontal=True, vertical_alignment="bottom")
with toolbar:
    uncertainty.choose_method(workspace, recipe)
    result_view.choose_k(recipe)
    result_view.choose_columns(workspace, recipe)
analysis = result_view.worked_out(workspace, recipe)
with top:
    result_view.verdict(analysis.verdict)

picture, side = st.columns([2, 1], gap="medium")
with picture:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view = map_view.choose_view(workspace, recipe, flat_features=True)
        marks = uncertainty.choose_marks(objects)
    picked = map_view.clusters_on_map(analysis, view, marks=marks)
with side:
    show.chart(bars.size_bars(analysis.sizes, analysis.n_noise), "Rows per cluster")
    with st.container(horizontal=True):
        result_view.downloads(analysis)
map_view.lassoed(analysis, picked)

show.tabs("with-errors", uncertainty.closer_looks(analysis, view))
