"""Text, charts, tables and tabs, shown the same way on every page.

Streamlit reads labels, captions and messages as Markdown, and would fetch an image named in one. Select
boxes, `st.text` and `st.dataframe` are literal; anywhere else, users' text goes through `literal`.
"""

import re
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any

import plotly.graph_objects as go
import polars as pl
import streamlit as st

from clusterlab.core.arrays import Ints
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.reading.table import NeedsChoice
from clusterlab.dashboard.ui import state

# Links, icons and arrows are found after escapes are read, so an invisible character breaks them up.
FOUND_LATE = re.compile(r":(?=\S)|@|www(?=\.)|[-<>~](?=[-=>])", re.IGNORECASE)
PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")

NO_MEMORY = "This needs more memory than there is. Use fewer rows or columns."
MOST_ROWS = 1000
MOST_COLUMNS = 100


def literal(text: str) -> str:
    """Markdown that shows exactly this text."""
    unlinked = FOUND_LATE.sub("\\g<0>\N{WORD JOINER}", " ".join(text.split()))
    return PUNCTUATION.sub(r"\\\g<0>", unlinked)


def note(text: str) -> None:
    st.caption(literal(text))


def problem(error: Exception) -> None:
    st.error(literal(str(error)), icon=":material/error:")


def chart(figure: go.Figure, about: str, *, key: str | None = None, **options: Any) -> Any:
    """`about` is read out in place of the chart. Its toolbar saves the format chosen on the Share page."""
    image = {
        "format": state.work().choices.get("Chart format", "PNG").lower(),
        "filename": "chart",
        "scale": 3,
    }
    config: dict[str, Any] = {
        "displaylogo": False,
        "toImageButtonOptions": image,
        "modeBarButtonsToRemove": ["sendChartToCloud", "zoomIn2d", "zoomOut2d", "autoScale2d"],
    }
    if "on_select" not in options:  # every button is one more stop for the keyboard
        config["modeBarButtons"] = [["toImage", "resetViews"]]
    return st.plotly_chart(figure, key=key or about, alt=about, config=config, **options)


def table(frame: pl.DataFrame, **options: Any) -> None:
    st.dataframe(frame[:MOST_ROWS, :MOST_COLUMNS], hide_index=True, placeholder="", **options)
    if frame.height > MOST_ROWS or frame.width > MOST_COLUMNS:
        shown = f"{min(frame.height, MOST_ROWS):,} rows and {min(frame.width, MOST_COLUMNS):,} columns"
        st.caption(f"The first {shown} are shown.")


def rows(workspace: Workspace, recipe: Recipe, numbers: Ints, added: pl.DataFrame, name: str) -> None:
    """Some of the table's rows as typed, after the columns in `added`, with a download of them all."""
    cells, options = workspace.cells(recipe), workspace.table(recipe).options

    def listed(count: int) -> pl.DataFrame:
        lead = pl.DataFrame({"row": numbers[:count] + 1}).hstack(added.head(count))
        taken = {column.casefold() for column in cells.columns}
        lead.columns = [f"[{column}]" if column.casefold() in taken else column for column in lead.columns]
        return lead.hstack(cells[numbers[:count]])

    table(listed(MOST_ROWS + 1))
    download(
        f"Download these {len(numbers):,} rows", lambda: to_csv(listed(len(numbers)), options), f"{name}.csv"
    )


def download(label: str, make: Callable[[], bytes], file_name: str, **options: Any) -> None:
    """A button whose file is made only when it is pressed."""
    options = {"icon": ":material/download:", "key": f"download-{file_name}", **options}
    st.download_button(label, make, file_name=file_name, on_click="ignore", **options)


def file_name(source: str, ending: str) -> str:
    return f"{PurePath(source).stem}{ending}"


def tabs(key: str, parts: Mapping[str, Callable[[], None]]) -> None:
    """Only the open tab's work is done."""
    for tab, draw in zip(st.tabs(list(parts), key=key, on_change="rerun"), parts.values(), strict=True):
        if tab.open:
            with tab:
                draw()


def ask(doubt: NeedsChoice, change: Callable[..., None]) -> None:
    """`change` gets the answer, under the name of its reading option."""
    st.warning(literal(str(doubt)), icon=":material/help:")
    with st.container(horizontal=True):
        for value, meaning in doubt.choices.items():
            st.button(literal(meaning), on_click=change, kwargs={doubt.option: value})
