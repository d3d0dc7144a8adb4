"""What surrounds every page: the navigation, what a visitor arrives with, and what happens on a fault."""

import logging
from collections.abc import Callable
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from clusterlab.dashboard.analysis.answer import Analysis, analyse
from clusterlab.dashboard.analysis.samples import find_sample
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import listen_on
from clusterlab.dashboard.reading.table import NeedsChoice
from clusterlab.dashboard.saved import links
from clusterlab.dashboard.saved.archive import from_bytes
from clusterlab.dashboard.saved.links import from_query
from clusterlab.dashboard.ui import state, streamlit_patches
from clusterlab.dashboard.ui.progress import StoppedError
from clusterlab.dashboard.ui.show import literal, problem

HERE = Path(__file__).resolve().parent
ICON = str(HERE / "icon.svg")
PAGES = {
    "cluster": "bubble_chart",
    "prepare": "table_view",
    "tune": "tune",
    "uncertainty": "blur_on",
    "compare": "compare",
    "experiments": "science",
    "share": "ios_share",
}


def page(name: str) -> StreamlitPage:
    script = HERE.parents[1] / "pages" / f"{name}.py"
    return st.Page(script, title=name.title(), icon=f":material/{PAGES[name]}:", default=name == "cluster")


def run(current: StreamlitPage) -> None:
    st.logo(ICON, size="large")
    state.begin_click()
    if (address := st.get_option("server.address")) is not None:
        listen_on(address)
    streamlit_patches.look_after_session()
    try:
        receive()
        current.run()
    except NeedsChoice as doubt:
        ask(doubt, state.change_reading)
    except UserError as error:
        problem(error)
        if current.title != "Prepare" and state.session().workspace is not None:
            st.page_link(page("prepare"), label="See how the file was read", icon=":material/table_view:")
    except StoppedError:
        st.info("Stopped. Change a setting, or run it again.", icon=":material/stop_circle:")
        st.button("Run again", type="primary")
    except MemoryError:
        problem(UserError("This needs more memory than there is. Use fewer rows or columns."))
    except Exception:
        logging.getLogger("clusterlab").exception("The %s page failed", current.title)
        problem(UserError("Clusterlab met a fault of its own. Your file is unchanged; try other settings."))


def ask(doubt: NeedsChoice, change: Callable[..., None]) -> None:
    """`change` gets the answer, under the name of its reading option."""
    st.warning(literal(str(doubt)), icon=":material/help:")
    with st.container(horizontal=True):
        for value, meaning in doubt.choices.items():
            st.button(literal(meaning), on_click=change, kwargs={doubt.option: value})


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
        links.sweep()
    visit.has_arrived = True


def _open_saved(data: bytes) -> None:
    with st.spinner("Opening the analysis"):
        saved = from_bytes(data)
    if isinstance(saved, Analysis):
        state.open_file(saved.workspace, recipe=saved.recipe)
    else:
        state.open_summary(saved)


def _follow(query: dict[str, str]) -> None:
    try:
        if "link" in query:
            _open_saved(links.fetch(query["link"]))
        else:
            _open_sample(query.get("sample", ""), query.get("settings", "{}"))
    except UserError as error:
        st.title("Nothing to show", anchor=False)
        problem(error)
        _end_here()
    state.session().address = query


def _open_sample(key: str, settings: str) -> None:
    workspace, (recipe, names) = find_sample(key).open(), from_query(settings)
    workspace.table(recipe)  # a reading that fails is refused before anything is opened
    for cluster, name in names.items():
        analyse(workspace, recipe).rename(cluster, name)
    state.open_file(workspace, sample=key, recipe=recipe)


def _offer_deleting(secret: str) -> None:
    """It takes a click, since mail programs open addresses to preview them."""
    st.title("Delete a link", anchor=False)
    slot = st.empty()
    with slot.container():
        st.markdown("The link will stop working for everyone, and its copy on this server will be erased.")
        is_sure = st.button("Delete the link", type="primary", icon=":material/delete:")
    if is_sure and links.delete(secret):
        slot.success("The link is deleted.")
    elif is_sure:
        slot.info(links.GONE)
    _end_here()


def _end_here() -> None:
    st.button("Start with a table", on_click=st.query_params.clear)
    st.stop()
