"""The Share page's ways to keep and send an analysis: report, link, saved file, paragraph and script."""

from urllib.parse import urlencode, urlsplit

import streamlit as st

from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import LEAST_ROWS, current_limits, disk_is_temporary
from clusterlab.dashboard.report.html import report
from clusterlab.dashboard.report.script import script_for
from clusterlab.dashboard.saved import links
from clusterlab.dashboard.saved.archive import SUFFIX, from_bytes, to_bytes
from clusterlab.dashboard.saved.links import to_query
from clusterlab.dashboard.scoring.model import accuracy_note
from clusterlab.dashboard.ui import show, state
from clusterlab.dashboard.ui.show import note, problem

NO_ROWS = f"Summaries only: no row, no ID, and no figure that rests on fewer than {LEAST_ROWS} rows."
ALL_ROWS = "Whoever gets it can read and download every row and column."


def overview() -> None:
    """What the page offers, before there is anything to share."""
    st.markdown("Keep an analysis, send it, and use it on next month's rows. Open a table or a saved file.")
    offers = {
        "Report": "One HTML file that opens offline and prints well, with a methods paragraph.",
        "Link": "A frozen copy on this server. It has summaries and no rows, unless you say so.",
        "Saved file": "Reopens with the same result, without fitting again.",
        "New rows": "The same clusters for another file, with how the shares changed and who moved.",
    }
    grid = st.grid(4, min_column_width=200)
    for title, text in offers.items():
        with grid.container(border=True, height="stretch", gap="xsmall"):
            st.markdown(f"**{title}**")
            st.caption(text)


def heading(title: str, icon: str, about: str) -> None:
    st.subheader(f":material/{icon}: {title}", anchor=False)
    st.markdown(about)


def wants_rows(label: str, without: str = NO_ROWS, holds: str = ALL_ROWS) -> bool:
    """The choice, and what it means, with room below so that the cards' buttons line up."""
    with_rows: bool = state.remembered(st.checkbox, label, False)
    st.caption(f":orange[{holds}]" if with_rows else without)
    st.space("stretch")
    return with_rows


def report_card(summary: Summary) -> None:
    heading("Report", "description", "One HTML file with the verdict, cards and charts. It opens offline.")
    with_rows = isinstance(summary, Analysis) and wants_rows("Include the rows in the report")
    download_report(summary, with_rows=with_rows)


def download_report(summary: Summary, *, with_rows: bool) -> None:
    name = show.file_name(summary.source, "-report.html")
    show.download("Download the report", lambda: report(summary, with_rows=with_rows), name, type="primary")


def save_card(summary: Summary) -> None:
    heading("Saved file", "save", "Drop it on Clusterlab later to see the same result, or to score new rows.")
    with_data = False
    if isinstance(summary, Analysis):
        with_data = wants_rows(
            "Include the data in the file",
            accuracy_note(summary.without_rows(with_model=True).model),
            "It holds your file as you gave it, so the answer reopens on every page, and scoring is exact.",
        )
    elif summary.model is not None and summary.model.agreement is None:
        holds = "This model is from release 0.1.0, and may hold the fitted rows or their extreme values."
        with_data = wants_rows("Include the model", f"{NO_ROWS} It cannot score new rows.", holds)
    name = show.file_name(summary.source, SUFFIX)
    show.download("Save the analysis", lambda: to_bytes(summary, with_data=with_data), name)


def paragraph(summary: Summary) -> None:
    st.code(summary.methods, language=None, wrap_lines=True)


def script(analysis: Analysis) -> None:
    text = script_for(analysis)
    st.code(text, wrap_lines=True)
    with st.container(horizontal=True):
        show.download("Download the script", text.encode, show.file_name(analysis.source, "-clusters.py"))
        show.download("Download its table", lambda: analysis.workspace.data, analysis.source)


def chart_format() -> None:
    state.remembered(
        st.segmented_control, "Chart format", "PNG", options=["PNG", "SVG"], required=True, lasting=True
    )
    st.caption("The camera on each chart's toolbar saves it in this format. The report offers both.")


def link_card(analysis: Analysis) -> None:
    days = current_limits().link_days
    about = f"A frozen copy for anyone who has the link, for {days} days. Nothing is stored until you click."
    heading("Link", "link", about)
    if disk_is_temporary():
        st.warning("This server's disk does not last: links end when it restarts. Keep a saved file too.")
    with_rows = wants_rows("Include the rows in the link")
    if st.button("Create a link", icon=":material/add_link:"):
        made = state.work().links  # now, since another click can end the run at any use of the state
        try:
            content = to_bytes(analysis, with_data=with_rows, with_model=False)
            from_bytes(content)  # a link that this server's limits would not open is not made
            link = links.create(content)
        except UserError as error:
            problem(error)
        else:
            holds = "with every row" if with_rows else "summaries only"
            made[link] = f"{analysis.source} · {holds} · until {link.expires}"
            st.toast("Your link is ready, below the cards.")


def own_links() -> None:
    """The links made in this browser, the newest first."""
    for link, about in reversed(state.work().links.items()):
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
            st.caption("To delete it later or from elsewhere, keep this second address to yourself.")
            _address(delete=link.secret)
            if urlsplit(_home()).hostname in ("localhost", "127.0.0.1", "::1"):
                st.caption(
                    "These work on this computer only. For other people, send the report or a saved file."
                )


def sample_address(sample: str, analysis: Analysis) -> None:
    if query := to_query(sample, analysis.recipe, analysis.given_names):
        st.markdown("**This sample's address** holds your settings. It needs no storage and does not expire.")
        _address(**query)


def _delete(link: links.Link) -> None:
    """Its address for deleting stays in view unless the link is known to be gone."""
    made = state.work().links
    try:
        was_there = links.delete(link.secret)
    except UserError as error:
        problem(UserError(f"The link was not deleted. {error}"))
    else:
        made.pop(link, None)
        st.toast("The link is deleted." if was_there else "The link had already expired or been deleted.")


def _home() -> str:
    """The first page's address as the browser knows it, which a proxy may have changed."""
    return (st.context.url or "").removesuffix("/share")


def _address(**query: str) -> None:
    st.code(f"{_home()}/?{urlencode(query)}", language=None, wrap_lines=True)
