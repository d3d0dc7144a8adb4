"""How the file was read: the receipt, a preview, and the controls that read it another way."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import polars as pl
import streamlit as st

from clusterlab.dashboard.analysis.recipe import Recipe, fingerprint
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.columns.types import MOST_LEVELS, TYPES, type_of
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading.receipt import SEPARATORS, receipt
from clusterlab.dashboard.reading.table import Column, Form, Table
from clusterlab.dashboard.ui import show, state
from clusterlab.dashboard.ui.work import Session

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western",
    "mac-roman": "Western, Mac",
    "cp850": "Western, DOS",
    "cp1250": "Central European",
    "iso8859-2": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "koi8-r": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp932": "Japanese",
    "euc-jp": "Japanese",
    "cp949": "Korean",
}
MARKS: dict[Literal[".", ","], str] = {".": "point (1.5)", ",": "comma (1,5)"}
PREVIEW_ROWS = 100


def attempt(make: Callable[[], Any]) -> Any:
    """None on an error, for the controls that may be what mends it."""
    try:
        return make()
    except UserError:
        return None


def reading_controls(session: Session, key: str = "reading") -> None:
    workspace, recipe = session.workspace, session.recipe
    assert workspace is not None
    table: Table | None = attempt(lambda: workspace.read(recipe.reading))
    plain = table or attempt(lambda: workspace.table(Recipe()))

    def override(label: str, option: str, choices: Mapping[Any, str]) -> None:
        # A select box takes None for "nothing chosen", which is what automatic means here.
        found = getattr(table.options, option) if table else None
        state.bound(
            st.selectbox,
            label,
            getattr(recipe.reading, option),
            lambda value: session.change_reading(**{option: value}),
            key=f"{key}-{option}",
            options=list(choices),
            format_func=choices.__getitem__,
            index=None,
            placeholder="Automatic" if found is None else f"Automatic: {choices.get(found, found)}",
        )

    has_sheets = plain is not None and len(plain.sheets) > 1
    is_guessed = table is not None and not (table.options.encoding or "utf").startswith(("utf", "ascii"))
    with (
        st.expander(
            "Read it another way",
            expanded=has_sheets or is_guessed or (table is None and session is state.session()),
        ),
        st.grid(min_column_width=170),
    ):
        if plain is not None and has_sheets:
            override("Sheet", "sheet", {sheet: sheet for sheet in plain.sheets})
        override(
            "Encoding",
            "encoding",
            {name: name if "UTF" in words else f"{words} ({name})" for name, words in ENCODINGS.items()},
        )
        override("Separator", "separator", SEPARATORS)
        override("Decimal mark", "decimal", MARKS)
        override("Header row", "header_row", {0: "none"} | {line: f"line {line}" for line in range(1, 101)})
        override("Dates", "day_first", {True: "day first", False: "month first"})


def show_receipt(workspace: Workspace, recipe: Recipe) -> None:
    for line in receipt(workspace.read(recipe.reading)):
        st.text(line)


def preview(workspace: Workspace, recipe: Recipe) -> None:
    views = ("As typed", "As read")
    chosen = st.segmented_control(
        f"Up to {PREVIEW_ROWS} rows", views, default=views[0], required=True, key="preview"
    )
    if chosen == views[0]:
        show.table(
            workspace.remember(workspace.read(recipe.reading).cells, "as typed cells", recipe.reading).head(
                PREVIEW_ROWS
            ),
            height=250,
        )
    else:
        columns = workspace.read(recipe.reading).columns.values()
        show.table(
            pl.DataFrame([own.values.head(PREVIEW_ROWS).alias(own.name) for own in columns]), height=250
        )


def form_controls(session: Session, table: Table) -> None:
    """One column's type, order, cycle and decimal mark."""
    said = session.recipe.reading.forms
    with st.expander("Read a column another way"):
        name = st.selectbox("Column to read", list(table.columns), key="form-column")
        column, form = table.columns[name], said.get(name, Form())
        key = f"form-{fingerprint(name, form)[:12]}"
        with st.form(key, border=False):
            with st.grid(min_column_width=200):
                kind = st.selectbox(
                    "Type",
                    list(TYPES),
                    list(TYPES).index(form.type) if form.type in TYPES else None,
                    lambda own: TYPES[own].title,
                    key=f"{key}-type",
                    placeholder=f"Automatic: {type_of(column).title}",
                )
                decimal = st.selectbox(
                    "Its decimal mark",
                    list(MARKS),
                    list(MARKS).index(form.decimal) if form.decimal else None,
                    MARKS.__getitem__,
                    key=f"{key}-decimal",
                    placeholder="Automatic",
                )
                period = st.number_input(
                    "Starts again after",
                    min_value=0.0,
                    value=form.period,
                    format="%g",
                    key=f"{key}-period",
                    placeholder=f"Automatic: {column.form.period:g}" if column.form.period else "Never",
                    help="360 for a direction, 24 for an hour, 12 for a month; 0 for never.",
                )
            order = st.multiselect(
                "Its categories, from the lowest to the highest",
                list(dict.fromkeys([*form.order, *_categories(column)])),
                form.order,
                key=f"{key}-order",
                help="With an order, the column counts as a scale. A category that you leave out is missing.",
            )
            if not st.form_submit_button("Read it so"):
                return
    forms = {**said, name: Form("ordered" if order else kind, decimal, tuple(order), period)}
    session.change_reading(forms={name: own for name, own in forms.items() if own != Form()})
    st.rerun()


def _categories(column: Column) -> list[str]:
    if column.levels or column.kind not in ("category", "text"):
        return [word for _, word in column.levels] + [text for _, text in column.not_understood]
    return column.values.drop_nulls().unique().sort().head(4 * MOST_LEVELS).to_list()
