"""Making and deleting links."""

from urllib.parse import urlencode, urlsplit

import streamlit as st

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import current_limits, disk_is_temporary
from clusterlab.dashboard.sharing import store
from clusterlab.dashboard.sharing.address import to_query
from clusterlab.dashboard.sharing.archive import from_bytes, to_bytes
from clusterlab.dashboard.sharing.saved import Saved
from clusterlab.dashboard.ui import sending, state
from clusterlab.dashboard.ui.text import note, problem


def link_card(live: sending.Live) -> None:
    days = current_limits().link_days
    about = f"A frozen copy for anyone who has the link, for {days} days. Nothing is stored until you click."
    sending.heading("Link", "link", about)
    if disk_is_temporary():
        st.warning("This server's disk does not last: links end when it restarts. Keep a saved file too.")
    with_rows = sending.wants_rows("Include the rows in the link")
    if st.button("Create a link", icon=":material/add_link:"):
        saved = live.saved(with_rows=True) if with_rows else Saved(live.account(with_rows=False))
        links = state.visit().links  # now, since another click can end the run at any use of the state
        try:
            content = to_bytes(saved)
            from_bytes(content)  # a link that this server's limits would not open is not made
            link = store.create(content)
        except UserError as error:
            problem(error)
        else:
            holds = "with every row" if with_rows else "summaries only"
            links[link] = f"{live.workspace.name} · {holds} · until {link.expires}"
            st.toast("Your link is ready, below the cards.")


def own_links() -> None:
    """The links made in this visit, the newest first."""
    for link, about in reversed(state.visit().links.items()):
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown("**Your link**", width="content")
                note(about)
                st.button(
                    "Delete",
                    key=link.token,
                    on_click=_delete,
                    args=(link,),
                    icon=":material/delete:",
                    size="small",
                )
            _address(link=link.token)
            st.caption(
                "To delete it after this visit, keep this second address to yourself. It is shown only here."
            )
            _address(delete=link.secret)
            if urlsplit(_home()).hostname in ("localhost", "127.0.0.1", "::1"):
                st.caption(
                    "These work on this computer only. For other people, send the report or a saved file."
                )


def sample_address(sample: str, live: sending.Live) -> None:
    if query := to_query(sample, live.analysis.recipe, live.edits):
        st.markdown("**This sample's address** holds your settings. It needs no storage and does not expire.")
        _address(**query)


def _delete(link: store.Link) -> None:
    store.delete(link.secret)
    state.visit().links.pop(link, None)
    st.toast("The link is deleted.")


def _home() -> str:
    """The first page's address as the browser knows it, which a proxy may have changed."""
    return (st.context.url or "").removesuffix("/share")


def _address(**query: str) -> None:
    st.code(f"{_home()}/?{urlencode(query)}", language=None, wrap_lines=True)
