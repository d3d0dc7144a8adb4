"""Long work shows its progress and can be stopped."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clusterlab.core.arrays import Progress
from clusterlab.dashboard.limits import check_time
from clusterlab.dashboard.ui import state

QUIET_SECONDS = 0.5  # quick work shows no bar at all
REDRAW_SECONDS = 0.2


class StoppedError(Exception):
    """The user pressed Stop."""


@contextmanager
def working(label: str) -> Iterator[Progress]:
    """A `progress` for the work inside. Labels on one page must differ.

    Any click ends a run at its next Streamlit call, so redrawing the bar is what lets work be interrupted.
    """
    slot, click = st.empty(), state.click()
    bar: DeltaGenerator | None = None
    next_draw = time.monotonic() + QUIET_SECONDS

    def progress(share: float) -> None:
        nonlocal bar, next_draw
        if click.stopped:
            raise StoppedError
        if (now := time.monotonic()) < next_draw:
            return
        check_time()
        if bar is None:
            row = slot.container(horizontal=True, vertical_alignment="bottom")
            bar = row.progress(0.0, label)
            row.button("Stop", key=f"stop-{label}", on_click=state.ask_to_stop, icon=":material/stop:")
        bar.progress(min(max(float(share), 0.0), 1.0), label)
        next_draw = now + REDRAW_SECONDS

    try:
        yield progress
    finally:
        slot.empty()
