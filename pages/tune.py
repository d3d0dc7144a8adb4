"""What do this method's settings do, and which k?"""

import streamlit as st

from clusterlab.dashboard.analysis.comparison import try_analysis
from clusterlab.dashboard.analysis.methods import find_method
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.ui import controls, map_view, result_view, show, source, state
from clusterlab.dashboard.ui.parts import tune
from clusterlab.dashboard.ui.progress import working
from clusterlab.dashboard.ui.show import literal

workspace = source.require_table("Tune", "Pick a method and move its settings. Every page follows.")
recipe = state.session().recipe
method = find_method(recipe.method)
workspace.features(recipe)

left, right = st.columns([1, 3], gap="large")
with left:
    controls.choose_method(workspace, recipe, state.editor(recipe))
    st.caption(method.summary)
    controls.settings(recipe, state.editor(recipe), "tune")

with right:
    with working("Clustering") as progress:
        analysis = try_analysis(workspace, recipe, progress)
    if isinstance(analysis, UserError):
        if not method.uses_labels:
            raise analysis
        st.info(literal(str(analysis)))
        view = map_view.choose_view(workspace, recipe)
        tune.name_rows(workspace, recipe, tune.unlabelled_map(workspace, recipe, view))
        state.end_page()
    result_view.verdict(analysis.verdict)
    view = map_view.choose_view(workspace, recipe, analysis.clustering.feature_weights)
    picked = map_view.clusters_on_map(analysis, view)
    if method.uses_labels:
        tune.name_rows(workspace, recipe, picked)
    tune.keep(analysis)

map_view.lassoed(analysis, picked)
show.tabs(f"tune-{method.key}", tune.closer_looks(analysis))
