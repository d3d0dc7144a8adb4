"""Getting a table in: a file, pasted cells or a sample."""

from contextlib import nullcontext
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clusterlab.dashboard.analysis.samples import FEATURED, SAMPLES, Sample
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts.maps import emblem
from clusterlab.dashboard.limits import current_limits, is_hosted
from clusterlab.dashboard.reading.formats import READABLE
from clusterlab.dashboard.ui import state
from clusterlab.dashboard.ui.show import literal, note
from clusterlab.dashboard.ui.work import Arrival, Session, Work, forget, time_kept
from clusterlab.dashboard.wording import counted


def open_sample(sample: Sample) -> None:
    state.work().open(Session(sample.open(), sample.key))


def _receive(work: Work, data: bytes, name: str) -> None:
    work.arrival = Arrival(name, Session(Workspace(data, name)))


def welcome() -> None:
    st.title("Find the groups in your table", anchor=False)
    st.markdown(
        "Drop a file. Clusterlab tells you whether it holds groups, what they are in your own units, "
        "and how far to trust them."
    )
    left, right = st.columns([2, 1], gap="large")
    with left:
        chooser()
    # The browser takes a second to load Plotly. With a chart here, it does so while a file is being chosen.
    right.plotly_chart(emblem(), config={"staticPlot": True}, alt="Three clusters of dots")
    promises = {
        "An honest verdict": "Distinct groups, stable segments, or nothing reliable. It says which.",
        "Groups in plain words": "Each gets a name, a sentence, a short rule and a stability score.",
        "Yours to keep": "Download every row with its cluster, send a report, or score next month's file.",
    }
    for column, (title, text) in zip(st.columns(3, border=True), promises.items(), strict=True):
        column.markdown(f"**{title}**")
        column.caption(text)


def chooser() -> None:
    _drop_zone(f"Your table: {READABLE}, or a saved analysis")
    st.caption(_whereabouts())
    _way_back()
    st.markdown("**Or try a sample**")
    _other_sources()


def require_table(title: str, about: str) -> Workspace:
    """A page's heading. With no table yet, it offers one and the page ends there."""
    workspace = state.session().workspace
    st.title(title, anchor=False)
    if workspace is None:
        st.markdown(about)
        if state.session().saved is not None:
            st.info("The open analysis came without its rows, and this page needs them.")
        chooser()
        state.end_page()
    note(f"{workspace.name} · {about}")
    return workspace


def heading(workspace: Workspace) -> None:
    """The open file's name and size, beside the ways to open another."""
    name = title_beside_chooser(workspace.name)
    with name, st.spinner("Reading the file"):
        table = workspace.table(state.session().recipe)
    done = table.reshaped
    size = f"{counted(table.n_rows, done.noun if done else 'row')}, {counted(len(table.columns), 'column')}"
    name.caption(literal(size + (f", from {counted(done.n_lines, 'row')}" if done and done.key else "")))


def title_beside_chooser(title: str, *, tucked: bool = False) -> DeltaGenerator:
    """Gives the place under the title. A `tucked` drop zone is not taken for that of the new rows."""
    name, other = st.columns([4, 5], vertical_alignment="center")
    name.title(literal(title), anchor=False, wrap=False)
    with other.container(horizontal=True, vertical_alignment="center", horizontal_alignment="right"):
        with st.popover("Start afresh") if tucked else nullcontext():
            _drop_zone("Open another file", label_visibility="collapsed")
        with st.popover("Samples"):
            _other_sources()
        with st.popover("Close"):
            st.caption(f"{_whereabouts()} Closing removes it now, with its settings and the file before it.")
            st.button("Close and forget", on_click=forget, args=(state.work(),), icon=":material/delete:")
    with other.container(horizontal=True, horizontal_alignment="right"):
        _way_back()
    return name


def _whereabouts() -> str:
    where = "in this server's memory" if is_hosted() else "on this computer"
    return f"It stays {where}. This browser can come back to it for {time_kept()} after you leave."


def _way_back() -> None:
    if (earlier := state.work().earlier) is not None:
        label = literal(f"Back to {earlier.title}")
        st.button(label, on_click=state.work().open, args=(earlier,), type="tertiary", icon=":material/undo:")


def _drop_zone(label: str, **options: str) -> None:
    state.uploader(
        label,
        partial(_receive, state.work()),
        key="table",
        max_upload_size=current_limits().max_megabytes,
        **options,
    )


def _other_sources() -> None:
    with st.container(horizontal=True):
        for sample in FEATURED:
            st.button(sample.title, help=sample.about, on_click=open_sample, args=(sample,))
        others = {sample.title: sample for sample in SAMPLES.values() if sample not in FEATURED}
        if title := st.menu_button("More", list(others)):
            open_sample(others[title])
            st.rerun()
    with st.expander("Paste cells from a spreadsheet"), st.form("paste", border=False, clear_on_submit=True):
        text = st.text_area("Cells, with their header row", height=140)
        if st.form_submit_button("Use these cells") and text.strip():
            _receive(state.work(), text.encode(), "Pasted cells")
            st.rerun()
