"""The Cluster page's parts: the panels, with the controls that only a page can have."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby

import streamlit as st

from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.methods import AUTOMATIC
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.verdict import level_in_short
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.report import panels
from clusterlab.dashboard.report.content import Choices, Content
from clusterlab.dashboard.report.panels import Panel
from clusterlab.dashboard.ui import map_view, result_view, show, source, state
from clusterlab.dashboard.ui.parts import new_rows, prepare, share
from clusterlab.dashboard.ui.progress import working
from clusterlab.dashboard.wording import counted


def way_back(analysis: Analysis) -> None:
    recipe = analysis.recipe
    is_level = analysis.clustering.n_clusters in [own.n_clusters for own in analysis.levels]
    if recipe.method != AUTOMATIC.key or recipe.parameters.keys() - ({"n_clusters"} if is_level else set()):
        automatic = recipe.with_method_of(Recipe())
        st.button(
            "Back to the automatic answer", on_click=state.editor(recipe), args=(automatic,), size="small"
        )


def levels(analysis: Analysis) -> None:
    """The ladder, from coarse to fine. It comes after the first answer, in a place kept for it."""
    recipe = analysis.recipe
    with working("Looking for other levels") as progress:
        found = analysis.find_levels(progress)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if len(found) > 1:
            st.caption("Levels", width="content", help="From coarse to fine. Each has its own verdict.")
        for level in found if len(found) > 1 else ():
            is_default = level.relation == "default"
            st.button(
                level_in_short(level),
                on_click=state.editor(recipe),
                args=(recipe.with_parameters(n_clusters=None if is_default else level.n_clusters),),
                type="primary" if level.n_clusters == analysis.clustering.n_clusters else "secondary",
                icon=":material/star:" if is_default else None,
                help="The automatic choice." if is_default else None,
                size="small",
            )
        way_back(analysis)


def without_rows(summary: Summary) -> None:
    """The top of the page, for an analysis from a link or a saved file."""
    with source.title_beside_chooser(summary.source, tucked=True):
        show.note(f"{counted(summary.n_rows, 'row')}, analysed on {summary.made}. This copy has no rows.")
    result_view.verdict(summary.verdict)
    share.download_report(summary, with_rows=False)
    if summary.model is not None:
        with st.container(border=True):
            st.subheader("Score new rows", anchor=False)
            new_rows.scoring(summary)


def overview(summary: Summary) -> None:
    """With the rows at hand, the map has axes and a lasso, and each step can be undone."""
    place, under = st.container(), st.container()
    with place:
        own: dict[Panel, Callable[[Analysis], None]] = {
            panels.MAP: partial(map_view.explore, under=under),
            panels.STEPS: prepare.steps_of_analysis,
        }
        _section(summary, panels.sections_for(summary)[panels.OVERVIEW], own)


def cards(summary: Summary) -> None:
    if summary.sizes:
        st.header("The clusters", anchor=False)
        result_view.cards(summary)


def closer_look(summary: Summary) -> None:
    """A tab for each further section."""
    sections = panels.sections_for(summary)
    del sections[panels.OVERVIEW]
    own: dict[Panel, Callable[[Analysis], None]] = {panels.ROWS: map_view.rows, panels.MAP: map_view.explore}
    show.tabs(
        "closer-look", {title: partial(_section, summary, part, own) for title, part in sections.items()}
    )


def _section(summary: Summary, section: list[Panel], own: Mapping[Panel, Callable[[Analysis], None]]) -> None:
    """`own` draws some panels with more controls, if the rows are there."""
    drawn: list[tuple[Panel, Callable[[], None]]] = []
    for panel in section:
        if isinstance(summary, Analysis) and panel.slow_part:
            with working(f"Working out: {panel.title}") as progress:
                panel.slow_part(summary, progress)
        if isinstance(summary, Analysis) and panel in own:
            drawn.append((panel, partial(own[panel], summary)))
        elif made := panel.make(summary):
            drawn.append((panel, partial(_panel, panel, made)))
    columns = [list(group) for _, group in groupby(drawn, key=lambda item: item[0].column)]
    places = st.columns([column[0][0].width for column in columns] or 1, gap="medium")
    for place, column in zip(places, columns, strict=False):
        with place:
            for _, draw in column:
                draw()


def _panel(panel: Panel, made: Content | Choices) -> None:
    if not isinstance(made, Content):
        first = next(iter(made))
        made = made[
            state.remembered(st.selectbox, panel.title, first, options=list(made)) if len(made) > 1 else first
        ]()
    elif panel.section not in (panels.OVERVIEW, panel.title) or made.figure is None:
        st.markdown(f"**{panel.title}**")
    if made.figure is not None:
        show.chart(made.figure, panel.title)
    if made.table is not None:
        right = st.column_config.Column(alignment="right")
        show.table(made.table, column_config=dict.fromkeys(made.table.columns[1:], right))
    for line in (*made.lines, *filter(None, [made.note])):
        show.note(line)
    if download := made.download:
        show.download("Download this table", lambda: to_csv(download()), f"{panel.title.lower()}.csv")
