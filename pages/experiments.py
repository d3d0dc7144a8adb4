"""Do the papers' claims hold, over many tables and seeds?"""

import streamlit as st

from clusterlab.dashboard.ui import experimenting

st.title("Experiments", anchor=False)
st.caption("Rerun a paper's experiments and see which of its claims hold, or set up your own.")

if preset := experimenting.choose():
    experimenting.introduce(preset)
    with experimenting.running(preset) as runs:
        experimenting.claims(preset, runs)
        if runs is not None:
            experimenting.measurements(preset, runs)
        experimenting.departures(preset)
else:
    experimenting.your_own()
