"""The Share page's ways to keep and send an analysis: a report, a saved file, a paragraph and a script."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

import streamlit as st

from clusterlab.core.arrays import Progress, no_progress
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.sharing.account import Account, account_of
from clusterlab.dashboard.sharing.archive import SUFFIX, to_bytes
from clusterlab.dashboard.sharing.privacy import LEAST_ROWS
from clusterlab.dashboard.sharing.report import report
from clusterlab.dashboard.sharing.saved import Saved, freeze
from clusterlab.dashboard.sharing.script import script_for
from clusterlab.dashboard.ui import show, state

NO_ROWS = f"Summaries only: no row, no ID, and no figure that rests on fewer than {LEAST_ROWS} rows."
ALL_ROWS = "Whoever gets it can read and download every row and column."


@dataclass(frozen=True)
class Live:
    """An analysis whose rows are at hand, with the names that the user gave."""

    workspace: Workspace
    analysis: Analysis
    edits: Mapping[int, str]

    def account(self, *, with_rows: bool, progress: Progress = no_progress) -> Account:
        def make() -> Account:
            return account_of(
                self.workspace, self.analysis, self.edits, with_rows=with_rows, progress=progress
            )

        return self.workspace.remember(make, "account", self.analysis.key, self.edits, with_rows)

    def saved(self, *, with_rows: bool) -> Saved:
        return freeze(self.workspace, self.analysis, self.edits, with_rows=with_rows)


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


def report_card(account: Account, live: Live | None) -> None:
    heading("Report", "description", "One HTML file with the verdict, cards and charts. It opens offline.")
    if live is not None and wants_rows("Include the rows in the report"):
        download_report(live.account(with_rows=True), live)
    else:
        download_report(account)


def download_report(account: Account, rows: Live | None = None) -> None:
    show.download(
        "Download the report",
        lambda: report(account, (rows.workspace, rows.analysis) if rows else None),
        f"{PurePath(account.summary.source).stem}-report.html",
        type="primary",
    )


def save_card(live: Live) -> None:
    heading("Saved file", "save", "Drop it on Clusterlab later to see the same result, or to score new rows.")
    with_rows = wants_rows(
        "Include the data in the file",
        "It holds the summary and the model. A model has category names and edge values, and one that "
        "follows neighbours (such as DBSCAN or Genie) has fitted rows, without their IDs.",
        "It holds your file as you gave it, so every page reopens as it is now.",
    )
    name = show.file_name(live.workspace, SUFFIX)
    show.download("Save the analysis", lambda: to_bytes(live.saved(with_rows=with_rows)), name)


def save_again_card(saved: Saved) -> None:
    heading("Saved file", "save", "This analysis as it came, with any names that you have changed.")
    name = PurePath(saved.account.summary.source).stem + SUFFIX
    show.download("Save the analysis", lambda: to_bytes(saved), name)


def paragraph(account: Account) -> None:
    st.code(account.methods, language=None, wrap_lines=True)


def script(live: Live) -> None:
    workspace = live.workspace
    text = script_for(workspace, live.analysis.recipe, live.edits)
    st.code(text, wrap_lines=True)
    with st.container(horizontal=True):
        show.download("Download the script", text.encode, show.file_name(workspace, "-clusters.py"))
        show.download("Download its table", lambda: workspace.data, workspace.name)


def chart_format() -> None:
    state.remembered(st.segmented_control, "Chart format", "PNG", options=["PNG", "SVG"], required=True)
    st.caption("The camera on each chart's toolbar saves it in this format. The report offers both.")
