"""A summary on screen: the verdict, the cards, and what sets the clusters apart."""

from collections.abc import Callable, Mapping
from functools import partial

import polars as pl
import streamlit as st

from clusterlab.dashboard.analysis.describe import MOST_NAME_LENGTH
from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.trust import Finding, stability_word
from clusterlab.dashboard.charts import portrait, profiles
from clusterlab.dashboard.charts.theme import color_of, glyph_of
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.ui import show, state
from clusterlab.dashboard.ui.text import literal, note
from clusterlab.dashboard.wording import counted, number, percent

STABILITY_HELP = (
    "How much of this cluster comes back when the method is run again on other rows: "
    "from 0.75 it is stable, and under 0.6 unreliable."
)


def verdict(finding: Finding) -> None:
    box, icon = {
        "distinct": (st.success, "check_circle"),
        "slices": (st.info, "donut_small"),
        "none": (st.warning, "blur_circular"),
    }[finding.verdict]
    text = " ".join([finding.meaning, finding.choice, *finding.cautions])
    box(literal(text), title=literal(finding.headline), icon=f":material/{icon}:")


def cards(
    summary: Summary, rename: Callable[[int, str], None], typed: Mapping[int, str] | None = None
) -> None:
    """Given the names as `typed`, edits count while they are typed, so that a click on Download has them."""
    grid = st.grid(4 if len(summary.cards) in (4, 7, 8) else 3, min_column_width=260)
    for cluster, card in enumerate(summary.cards):
        with grid.container(border=True, height="stretch", gap="xsmall"):
            with st.container(
                horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
            ):
                mark = f'<span style="color:{color_of(cluster)}">{glyph_of(cluster)}</span>'
                size = counted(summary.sizes[cluster], "row")
                st.html(f"{mark} <b>Cluster {cluster + 1}</b> · {size}", width="content")
                word = stability_word(card.stability)
                color = {"stable": ":green", "unreliable": ":orange"}.get(word, ":gray")
                st.markdown(
                    f"{color}-badge[{word} {card.stability:.2f}]", help=STABILITY_HELP, width="content"
                )
            state.bound(
                st.text_input,
                f"Name of cluster {cluster + 1}",
                (typed or {}).get(cluster, summary.names[cluster]),
                partial(rename, cluster),
                max_chars=MOST_NAME_LENGTH,
                placeholder=summary.names[cluster],
                label_visibility="collapsed",
                icon=":material/edit:",
                live=typed is not None,
            )
            st.text(card.sentence)
            if rule := card.shortcut:
                fit = f"{percent(rule.precision)} precise, covers {percent(rule.coverage)}"
                st.caption(f"**Rule:** {literal(rule.text)} ({fit})")
            if card.typical:
                st.caption(f"**Typical:** {literal(', '.join(name[:40] for name in card.typical))}")
    if len(summary.names) > len(summary.cards):
        st.caption(f"The largest {len(summary.cards)} of {len(summary.names):,} clusters are shown.")


def differences(summary: Summary) -> None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        st.markdown("**Columns that separate the clusters**")
        show.chart(portrait.separation_bars(summary), "How much each feature separates the clusters")
    if heat_map := portrait.heat_map(summary):
        with right:
            st.markdown("**Mean per cluster**")
            show.chart(heat_map, "Each feature's mean per cluster")
            st.caption("Orange is above the whole table's mean and blue is below it.")


def centres(summary: Summary) -> None:
    table = portrait.centres(summary)
    if table.is_empty():
        st.caption("No feature is a number, so there are no means. See the Columns tab for the categories.")
        return
    st.caption("Each cluster's mean, in your own units.")
    spreads = [profile.spread for profile in summary.numbers if profile.is_feature]
    texts = [
        pl.Series(
            means.name, [number(mean, step=step / 10) for mean, step in zip(means, spreads, strict=True)]
        )
        for means in table[:, 1:]
    ]
    right = {means.name: st.column_config.Column(alignment="right") for means in texts}
    show.table(table[:, :1].hstack(texts), column_config=right)
    show.download("Download the centres", lambda: to_csv(table), "centres.csv")
    if radar := portrait.radar(summary):
        show.chart(radar, "Radar chart of the centres")
        st.caption("In standard deviations from the whole table's mean.")


def columns(summary: Summary, draw_numbers: Callable[[NumberProfile], None] | None = None) -> None:
    """One column at a time, and how the columns that were not clustered on differ."""
    describing = portrait.most_separating(summary, features=False)
    known = {
        profile.column: profile for profile in portrait.most_separating(summary, features=True) + describing
    }
    if not known:
        st.caption("No column of numbers or categories is there to show.")
        return
    left, right = st.columns([3, 2], gap="medium") if describing else (st.container(), st.empty())
    with left:
        profile = known[
            state.remembered(st.selectbox, "Column to look at", next(iter(known)), options=list(known))
        ]
        if isinstance(profile, CategoryProfile):
            show.chart(portrait.category_shares(summary, profile), "Each category's share of each cluster")
        else:
            (draw_numbers or partial(_medians, summary))(profile)
    if describing:
        with right:
            st.markdown("**Columns that were not clustered on**")
            show.chart(portrait.separation_bars(summary, features=False), "How the other columns differ")
            note("The clusters were made without these, so a difference here is a finding of its own.")


def _medians(summary: Summary, profile: NumberProfile) -> None:
    medians = {"Cluster": list(summary.names), "Median": profile.medians, "Mean": profile.means}
    show.table(pl.DataFrame(medians, strict=False))


def sizes(counts: tuple[int, ...], n_noise: int) -> None:
    show.chart(profiles.size_bars(counts, n_noise), "Rows per cluster")
