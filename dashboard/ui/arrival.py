"""What a visitor arrives with: a link, a sample's address, an address for deleting, or a saved file."""

import streamlit as st

from clusterlab.dashboard.analysis.recipe import fingerprint
from clusterlab.dashboard.analysis.samples import find_sample
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.sharing import store
from clusterlab.dashboard.sharing.address import from_query
from clusterlab.dashboard.sharing.archive import from_bytes
from clusterlab.dashboard.sharing.saved import thaw
from clusterlab.dashboard.ui import state
from clusterlab.dashboard.ui.text import problem


def receive() -> None:
    visit = state.visit()
    if (data := visit.dropped) is not None:
        visit.dropped = None
        try:
            _open_saved(data)
        except UserError as error:
            problem(error)
    query = {
        name: st.query_params[name] for name in ("link", "sample", "settings") if name in st.query_params
    }
    if "delete" in st.query_params:
        _offer_deleting(st.query_params["delete"])
    elif query and not visit.has_arrived:
        _follow(query)
    elif query != state.session().address and query:  # another file is open by now
        st.query_params.clear()
    if not visit.has_arrived:
        store.sweep()
    visit.has_arrived = True


def _open_saved(data: bytes) -> None:
    with st.spinner("Opening the analysis"):
        saved = from_bytes(data)
        thawed = thaw(saved)
    if thawed is None:
        state.open_summary(saved)
        return
    workspace, analysis, edits = thawed
    state.open_file(workspace, recipe=analysis.recipe)
    state.session().names[analysis.key] = edits


def _follow(query: dict[str, str]) -> None:
    try:
        if "link" in query:
            _open_saved(store.fetch(query["link"]))
        else:
            _open_sample(query.get("sample", ""), query.get("settings", "{}"))
    except UserError as error:
        st.title("Nothing to show", anchor=False)
        problem(error)
        _end_here()
    state.session().address = query


def _open_sample(key: str, settings: str) -> None:
    workspace, (recipe, edits) = find_sample(key).open(), from_query(settings)
    workspace.table(recipe)  # a reading that fails is refused before anything is opened
    state.open_file(workspace, sample=key, recipe=recipe)
    state.session().names[fingerprint(recipe)] = edits


def _offer_deleting(secret: str) -> None:
    """It takes a click, since mail programs open addresses to preview them."""
    st.title("Delete a link", anchor=False)
    slot = st.empty()
    with slot.container():
        st.markdown("The link will stop working for everyone, and its copy on this server will be erased.")
        is_sure = st.button("Delete the link", type="primary", icon=":material/delete:")
    if is_sure and store.delete(secret):
        slot.success("The link is deleted.")
    elif is_sure:
        slot.info(store.GONE)
    _end_here()


def _end_here() -> None:
    st.button("Start with a table", on_click=st.query_params.clear)
    st.stop()
