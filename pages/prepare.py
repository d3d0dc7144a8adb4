"""Did it read my file right, and which columns count?"""

import streamlit as st

from clusterlab.dashboard.ui import frame, source, state
from clusterlab.dashboard.ui.parts import prepare, reading, reshaping

workspace = source.require_table("Prepare", "See how the file was read, and choose which columns count.")
recipe = state.session().recipe

rows = st.container()
st.header("How it was read", anchor=False)
receipt = st.container(gap="xxsmall")
reading.reading_controls(state.session())
with receipt:
    reading.show_receipt(workspace, recipe)
reading.form_controls(state.session(), workspace.read(recipe.reading))
reading.preview(workspace, recipe)
with rows:  # after the controls that mend a file which cannot be read
    st.header("What is a row?", anchor=False)
    reshaping.controls(workspace, recipe)

st.header("Columns", anchor=False)
st.caption(
    "Only features form the clusters. Double-click a role, a weight or an error's column to change it."
)
prepare.column_editor(workspace, recipe)

controls, done = st.columns(2, gap="large")
with controls:
    st.header("Preparation", anchor=False)
    prepare.preparation_controls(recipe.preparation)
with done:
    st.header("What was done", anchor=False)
    prepare.outcome(workspace, recipe)
st.page_link(frame.page("cluster"), label="See the clusters", icon=":material/arrow_forward:")
