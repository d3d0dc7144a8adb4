"""Do the papers' claims hold, over many tables and seeds?"""

import streamlit as st

from clusterlab.dashboard.ui import experimenting

st.title("Experiments", anchor=False)
st.caption("Rerun a paper's experiments and see which of its claims hold, or set up your own.")

if preset := experimenting.choose():
    experimenting.introduce(preset)
    runs = experimenting.run_preset(preset)
    experimenting.claims(preset, runs)
    if runs is not None:
        experimenting.measurements(preset, runs)
    experimenting.departures(preset)
elif runs := experimenting.run_your_own():
    experimenting.own_results(runs)
