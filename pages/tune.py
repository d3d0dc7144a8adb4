"""What do this method's settings do, and which k?"""

import streamlit as st

from clusterlab.dashboard.analysis.catalogue import find_method
from clusterlab.dashboard.analysis.summary import finding_of
from clusterlab.dashboard.analysis.tuning import try_analysis
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.ui import controls, map_view, naming, show, source, summary_view, tuning
from clusterlab.dashboard.ui.text import literal
from clusterlab.dashboard.ui.work import working

workspace = source.require_table("Tune", "Pick a method, move its settings, and see what they do.")
recipe = tuning.draft(workspace)
method = find_method(recipe.method)
workspace.features(recipe)

left, right = st.columns([1, 3], gap="large")
with left:
    controls.choose_method(recipe, tuning.set_draft)
    st.caption(method.summary)
    controls.settings(recipe, tuning.set_draft, "tune")

with right:
    with working("Clustering") as progress:
        analysis = try_analysis(workspace, recipe, progress)
    if isinstance(analysis, UserError):
        if not method.uses_labels:
            raise analysis
        st.info(literal(str(analysis)))
        view = map_view.choose_view(workspace, recipe)
        tuning.name_rows(workspace, recipe, tuning.unlabelled_map(workspace, recipe, view))
        st.stop()
    names = naming.names_of(workspace, analysis)
    summary_view.verdict(finding_of(workspace, analysis))
    view = map_view.choose_view(workspace, recipe, analysis.clustering.feature_weights)
    picked = map_view.clusters_on_map(workspace, analysis, names, view)
    if method.uses_labels:
        tuning.name_rows(workspace, recipe, picked)
    tuning.keep(analysis)

map_view.lassoed(workspace, analysis, names, picked)
show.tabs(f"tune-{method.key}", tuning.closer_looks(workspace, analysis, names))
