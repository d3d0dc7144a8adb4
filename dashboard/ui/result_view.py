"""An answer on screen, and the controls that change it on the spot. Several pages show these."""

from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from clusterlab.core import kmeans, sweep_k
from clusterlab.core.arrays import part_of, sample_rows
from clusterlab.core.checks import count_distinct_rows
from clusterlab.dashboard.analysis import views
from clusterlab.dashboard.analysis.answer import Analysis, analyse
from clusterlab.dashboard.analysis.naming import MOST_NAME_LENGTH
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.segments import segment_summary
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.verdict import STABILITY_HELP, Verdict, stability_word
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts.maps import cluster_map
from clusterlab.dashboard.charts.row_maps import dots_of
from clusterlab.dashboard.charts.theme import color_of, glyph_of
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.preprocessing.roles import with_features
from clusterlab.dashboard.report.html import facts_in_html
from clusterlab.dashboard.ui import controls, show, state
from clusterlab.dashboard.ui.parts.prepare import current_roles
from clusterlab.dashboard.ui.progress import working
from clusterlab.dashboard.ui.show import literal
from clusterlab.dashboard.wording import counted, percent
from clusterlab.dashboard.xlsx import SHEET_ROWS, to_xlsx

PREVIEW_FROM = 30_000  # rows
PREVIEW_ROWS, PREVIEW_CELLS = 2000, 200_000
MOST_CHIPS = 12


def choose_k(recipe: Recipe) -> None:
    controls.choose_k(recipe, state.editor(recipe), key="k", width=150)


def choose_columns(workspace: Workspace, recipe: Recipe) -> None:
    table = workspace.table(recipe)
    roles = current_roles(workspace, recipe)
    features = [name for name, assignment in roles.items() if assignment.role == "feature"]

    edit = state.editor(recipe)

    def change(columns: list[str]) -> None:
        edit(replace(recipe, preparation=with_features(table, recipe.preparation, columns)))

    many = len(features) > MOST_CHIPS or len("".join(features).encode()) > 15 * MOST_CHIPS
    with st.popover(f"{len(features):,} columns to cluster on") if many else st.container():
        state.bound(
            st.multiselect,
            "Columns to cluster on",
            features,
            change,
            options=[name for name, column in table.columns.items() if column.kind != "empty"],
            placeholder="Choose at least one",
            wrap=True,
        )
    if not features and any(role == "describe" for role in recipe.preparation.roles.values()):
        st.info("Choose the columns to cluster on.")
        state.end_page()


def worked_out(workspace: Workspace, recipe: Recipe) -> Analysis:
    """On a large table, a first picture from a sample stands in until the answer is there."""
    slot = st.empty()
    with working("Looking for groups") as progress:
        is_large = len(workspace.features(recipe).matrix) >= PREVIEW_FROM
        if is_large and not recipe.parameters and not workspace.has("analysis", recipe):
            with slot.container():
                _first_picture(workspace, recipe)
        analysis = analyse(workspace, recipe, part_of(progress, 0, 0.8))
        analysis.stability(part_of(progress, 0.8, 1))  # the verdict rests on it
    slot.empty()
    return analysis


def _first_picture(workspace: Workspace, recipe: Recipe) -> None:
    features = workspace.features(recipe)
    size = min(PREVIEW_ROWS, PREVIEW_CELLS // len(features.names) + 100)
    rows = sample_rows(len(features.matrix), size, np.random.default_rng(0))
    sample = features.matrix[rows]
    if count_distinct_rows(sample, enough=2) < 2:
        return
    result = kmeans(sample, sweep_k(sample, range(2, 9)).best_k)
    view = views.view_of(workspace, recipe, views.natural_columns(features))
    names = [f"Cluster {cluster + 1}" for cluster in range(result.n_clusters)]
    st.caption(f"A first picture, from k-means on {len(rows):,} rows. The full answer follows.")
    show.chart(cluster_map(dots_of(workspace, recipe, view, rows), result.labels, names), "First picture")


def downloads(analysis: Analysis) -> None:
    options, name = analysis.table.options, partial(show.file_name, analysis.source)
    show.download(
        "Download CSV", lambda: to_csv(analysis.export(), options), name("-clusters.csv"), type="primary"
    )
    too_long = analysis.table.n_rows > SHEET_ROWS
    show.download(
        "Excel",
        lambda: to_xlsx([analysis.sheet()], segment_summary(analysis)),
        name("-clusters.xlsx"),
        disabled=too_long,
        help=f"A sheet holds at most {SHEET_ROWS:,} rows." if too_long else None,
    )
    if (done := analysis.table.reshaped) and done.asked.one_row_per:
        help = literal(f"The file's {done.n_lines:,} rows, each with its {done.noun}'s cluster.")
        show.download(
            "Original rows",
            lambda: to_csv(analysis.export(lines=True), options),
            name("-lines.csv"),
            help=help,
        )


def verdict(verdict: Verdict) -> None:
    box, icon = {
        "distinct": (st.success, "check_circle"),
        "slices": (st.info, "donut_small"),
        "none": (st.warning, "blur_circular"),
    }[verdict.kind]
    box(literal(verdict.text), title=literal(verdict.headline), icon=f":material/{icon}:")


def cards(summary: Summary) -> None:
    """Names count while they are typed, so that a click on Download has them."""
    names, typed = summary.names, summary.given_names
    grid = st.grid(2 if len(summary.cards) in (2, 4) else 3, min_column_width=260)
    for cluster, card in enumerate(summary.cards):
        with grid.container(border=True, height="stretch", gap="xsmall"):
            with st.container(
                horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
            ):
                mark = f'<span style="color:{color_of(cluster)}">{glyph_of(cluster)}</span>'
                size = f"{counted(summary.sizes[cluster], 'row')} ({percent(card.share)})"
                st.html(f"{mark} <b>Cluster {cluster + 1}</b> · {size}", width="content")
                word = stability_word(card.stability)
                color = {"stable": ":green", "unreliable": ":orange"}.get(word, ":gray")
                st.markdown(
                    f"{color}-badge[{word} {card.stability:.2f}]", help=STABILITY_HELP, width="content"
                )
            st.markdown(f"**{literal(names[cluster])}**")
            state.bound(
                st.text_input,
                f"Name of cluster {cluster + 1}",
                typed.get(cluster, ""),
                partial(summary.rename, cluster),
                max_chars=MOST_NAME_LENGTH,
                placeholder="Rename",
                label_visibility="collapsed",
                icon=":material/edit:",
                live=True,
            )
            if typed.get(cluster, names[cluster]).strip() not in ("", names[cluster]):
                st.caption(
                    f":orange[Another cluster has this name, so this one is {literal(names[cluster])}.]"
                )
            st.html(facts_in_html(card))
            if rule := card.rule:
                fit = f"{percent(rule.precision)} precise, covers {percent(rule.coverage)}"
                st.caption(f"**Rule:** {literal(rule.text)} ({fit})")
            if card.typical:
                st.caption(f"**Typical:** {literal(', '.join(name[:40] for name in card.typical))}")
    st.caption("Figures are medians or shares. Columns in italics were not clustered on.")
    if len(summary.names) > len(summary.cards):
        st.caption(f"The largest {len(summary.cards)} of {len(summary.names):,} clusters are shown.")
