"""Do the papers' claims hold, over many tables and seeds?"""

import streamlit as st

from clusterlab.dashboard.ui.parts import experiments

st.title("Experiments", anchor=False)
st.caption("Rerun a paper's experiments and see which of its claims hold, or set up your own.")

if preset := experiments.choose():
    experiments.introduce(preset)
    with experiments.running(preset) as runs:
        experiments.claims(preset, runs)
        if runs is not None:
            experiments.measurements(preset, runs)
        experiments.departures(preset)
else:
    experiments.your_own()
