"""What a visitor arrives with: earlier work, a link, a sample's address, one for deleting, or a file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from clusterlab.dashboard.analysis.answer import Analysis, analyse
from clusterlab.dashboard.analysis.samples import find_sample
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading.formats import is_readable
from clusterlab.dashboard.reading.table import NeedsChoice
from clusterlab.dashboard.saved import links
from clusterlab.dashboard.saved.archive import from_bytes, is_saved
from clusterlab.dashboard.ui import show, state, streamlit_patches, work
from clusterlab.dashboard.ui.parts.reading import reading_controls
from clusterlab.dashboard.ui.work import Arrival, Session

SCRIPT = Path(__file__).with_name("browser.js").read_text(encoding="utf-8")
# The script and the styles take no room, and neither does their place while nothing else is in it.
UNSEEN = """<style>
.st-key-browser, .st-key-outdated, :has(> .st-key-outdated) { display: none }
:has(> .st-key-arrival):not(:has(button, [data-testid=stAlert], [data-testid=stSpinner])) { display: none }
.st-key-levels { min-height: 2rem }
[data-testid=stStatusWidget] button { display: none } /* the page has a Stop of its own, with a way on */
</style>"""
ADDRESS = ("link", "sample", "settings")


def receive() -> None:
    tab = state.tab()
    query = {name: st.query_params[name] for name in ADDRESS if name in st.query_params}
    if not tab.has_arrived:
        query = _find_earlier_work(query)
        links.sweep()
    tab.work = work.claim(tab.work, streamlit_patches.tab_id(), streamlit_patches.is_open)
    if "delete" in st.query_params:
        _offer_deleting(st.query_params["delete"])
    elif query and not tab.has_arrived:
        _follow(query)
    tab.has_arrived = True
    if (arrival := tab.work.arrival) is not None:
        _read(arrival)
    if query and query != state.session().address:  # another file is open by now
        st.query_params.clear()
    if not tab.work.is_empty:
        tab.notice = None


def tell_browser() -> None:
    """Have it keep the token, so that it can come back."""
    own = state.work()
    _script(kept={"token": own.token, "has_work": not own.is_empty, "address": own.session.address})


def _script(**data: Any) -> Any:
    if not st.context.url:  # there is no browser, as in tests
        return None
    data |= {"base": st.get_option("server.baseUrlPath"), "connection": streamlit_patches.CONNECTION}
    st.html(UNSEEN)
    script = st.components.v2.component("browser", js=SCRIPT)
    return script(key="browser", data=data, on_answer_change=lambda: None, on_back_change=lambda: None)


def _find_earlier_work(query: dict[str, str]) -> dict[str, str]:
    """Gives the address to follow: the one asked for, or else the link that the earlier work came from."""
    tab = state.tab()
    if tab.kept is None:
        said = _script(greeting=tab.greeting)
        answer = {} if said is None else said.get("answer")
        if said is not None and not (isinstance(answer, dict) and answer.get("greeting") == tab.greeting):
            st.stop()
        tab.kept = answer
        if found := work.find(str(answer.get("token"))):
            tab.work = found
        elif answer.get("has_work"):
            tab.notice = (
                f"Your earlier work has expired. It is kept for {work.time_kept()} after you leave, unless "
                "the server restarts or runs short of memory. To keep an analysis, save it on the Share page."
            )
        if said is not None:
            st.rerun()  # the script can be mounted only once in a run
    address = tab.kept.get("address") if tab.work.is_empty else tab.work.session.address
    return query or {
        name: str(address[name]) for name in ADDRESS if isinstance(address, dict) and name in address
    }


def _follow(query: dict[str, str]) -> None:
    own = state.work()
    is_open = own.session.address == query
    try:
        stored = links.fetch(query["link"]) if "link" in query else None  # a deleted link ends for everyone
        if not is_open:
            own.open(replace(_saved(stored) if stored else _sample(query), address=query))
        elif own.session.history:
            st.toast(
                "This is your own copy, with any changes you made. For the original, close it and come again."
            )
    except UserError as error:
        if is_open:
            own.session = Session()
        state.tab().has_arrived = True
        _heading("Nothing to show")
        show.problem(error)
        _end_here()


def _saved(data: bytes) -> Session:
    with st.spinner("Opening the analysis"):
        saved = from_bytes(data)
    return (
        Session(saved.workspace, recipe=saved.recipe) if isinstance(saved, Analysis) else Session(saved=saved)
    )


def _sample(query: dict[str, str]) -> Session:
    key, (recipe, names) = query.get("sample", ""), links.from_query(query.get("settings", "{}"))
    workspace = find_sample(key).open()
    workspace.table(recipe)
    for cluster, name in names.items():
        analyse(workspace, recipe).rename(cluster, name)
    return Session(workspace, key, recipe)


def _read(arrival: Arrival) -> None:
    new, can_mend = arrival.session, False
    if (workspace := new.workspace) is None:
        return
    try:
        if is_saved(workspace.data, workspace.name):
            new = _saved(workspace.data)
        else:
            can_mend = is_readable(workspace.data) and bool(workspace.data[:1000].strip())
            with st.spinner(show.literal(f"Reading {workspace.name}")):
                workspace.table(new.recipe)
    except (UserError, MemoryError) as error:
        arrival.refusal = error if isinstance(error, UserError) else UserError(show.NO_MEMORY)
        if not can_mend:  # nothing will come of its bytes
            new.workspace = None
    else:
        state.work().open(new)


def say_what_happened() -> None:
    """Above the page: that work has expired, or why a file was not opened."""
    own = state.work()
    if notice := state.tab().notice:
        st.info(notice, icon=":material/history:")
    if (arrival := own.arrival) is None or arrival.refusal is None:
        return
    still_open = own.session.title
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(
                f"{arrival.name} was not opened.{f' {still_open} is still open.' * bool(still_open)}",
                width="stretch",
            )
            st.button("Dismiss", on_click=setattr, args=(own, "arrival", None), size="small")
        if isinstance(arrival.refusal, NeedsChoice):
            show.ask(arrival.refusal, arrival.session.change_reading)
            return
        show.problem(arrival.refusal)
        if arrival.session.workspace is not None:
            reading_controls(arrival.session, key="refused")


def _offer_deleting(secret: str) -> None:
    """It takes a click, since mail programs open addresses to preview them."""
    _heading("Delete a link")
    slot = st.empty()
    with slot.container():
        st.markdown("The link will stop working for everyone, and its copy on this server will be erased.")
        is_sure = st.button("Delete the link", type="primary", icon=":material/delete:")
    try:
        if is_sure and links.delete(secret):
            slot.success("The link is deleted.")
        elif is_sure:
            slot.info(links.GONE)
    except UserError as error:
        show.problem(UserError(f"The link was not deleted. {error}"))
    _end_here()


def _heading(title: str) -> None:
    tell_browser()
    st.title(title, anchor=False)


def _end_here() -> None:
    title = state.session().title
    st.button(
        show.literal(f"Back to {title}") if title else "Start with a table", on_click=st.query_params.clear
    )
    state.end_page()
