"""Closer looks at a result, which need the rows themselves."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from clusterlab.dashboard.analysis.describe import numbered
from clusterlab.dashboard.analysis.profiles import NumberProfile, quantiles
from clusterlab.dashboard.analysis.results import in_doubt
from clusterlab.dashboard.analysis.rows import rows_behind
from clusterlab.dashboard.analysis.run import LEFT_OUT, NOISE, Analysis
from clusterlab.dashboard.analysis.scores import MEANINGS, silhouettes
from clusterlab.dashboard.analysis.tuning import scores_of
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts import curves, profiles
from clusterlab.dashboard.ui import map_view, show, state
from clusterlab.dashboard.ui.work import working
from clusterlab.dashboard.wording import counted, number

MOST_BOXES = 50


def distribution(analysis: Analysis, names: Sequence[str], profile: NumberProfile) -> None:
    shown = numbered(names[:MOST_BOXES])
    spread = quantiles(analysis.features.values[profile.column], analysis.row_labels, len(names))[:MOST_BOXES]
    long_tailed = bool(np.nanmin(spread, initial=np.inf) > 0 and profile.mean > 1.5 * profile.median)
    show.chart(profiles.box_plots(profile.column, shown, spread, log=long_tailed), "The column's spread")
    st.caption("A box holds the middle half of a cluster's rows; its whiskers reach from 5% to 95%.")


def how_many(workspace: Workspace, analysis: Analysis) -> None:
    result = analysis.clustering
    with working("Trying each k") as progress:
        sweep = workspace.sweep(analysis.recipe, progress)
    scored = workspace.remember(lambda: silhouettes(analysis), "silhouettes", analysis.key)
    elbow, best, plot = st.columns(3, gap="medium")
    with elbow:
        st.markdown("**Elbow**")
        chart = curves.curve(sweep.ks, sweep.inertias, x="k", y="Sum of squares", mark=result.n_clusters)
        show.chart(chart, "Elbow curve of k-means")
        st.caption("More k-means clusters always fit better. Look for where the gain levels off.")
    with best:
        st.markdown("**Silhouette by k**")
        chart = curves.curve(sweep.ks, sweep.silhouettes, x="k", y="Mean silhouette", mark=result.n_clusters)
        show.chart(chart, "Silhouette of k-means for each k")
        edge = " That is the edge of the range tried, so a larger k may be better still." * sweep.best_at_edge
        lowest = " That is the lower edge of the range: it does not show that there are groups at all."
        st.caption(f"k-means scores best at k = {sweep.best_k}.{edge or lowest * (sweep.best_k == 2)}")
    if scored.mean is not None:
        with plot:
            st.markdown(f"**These clusters: silhouette {scored.mean:.2f}**")
            labels = result.labels[scored.rows]
            chart = curves.silhouette_plot(scored.values, labels, min(result.n_clusters, MOST_BOXES))
            show.chart(chart, "Silhouette plot")
            sampled = f" From a sample of {len(scored.rows):,} rows." * (
                len(scored.rows) < len(result.labels)
            )
            st.caption(MEANINGS["Silhouette"] + sampled)


def rows(workspace: Workspace, analysis: Analysis, names: Sequence[str]) -> None:
    """The rows, by cluster or by what is special about them."""
    features, labels = analysis.features, analysis.row_labels
    contradicted = analysis.clustering.contradicted
    special = {
        "Unusual rows": np.flatnonzero(features.clipped),
        "Rows in doubt": rows_behind(features, in_doubt(analysis)),
        "Labels that the data contradicts": rows_behind(
            features, np.flatnonzero([] if contradicted is None else contradicted)
        ),
        "Noise": np.flatnonzero(labels == NOISE),
        "Rows with filled gaps": np.flatnonzero(features.imputed),
        "Rows left out": np.flatnonzero(labels == LEFT_OUT),
    }
    lists = {f"{title} ({len(found):,})": found for title, found in special.items() if len(found)}
    clusters = numbered(names)
    options = [*lists, "All rows", *clusters]
    choice = state.remembered(st.selectbox, "Rows to list", options[0], options=options, width=420)
    if choice in lists:
        found = lists[choice]
    else:
        found = (
            np.flatnonzero(labels == clusters.index(choice)) if choice in clusters else np.arange(len(labels))
        )
    map_view.list_rows(workspace, analysis, names, found, "rows")


def scores(workspace: Workspace, analysis: Analysis) -> None:
    found = scores_of(workspace, analysis)
    grid = st.grid(4, min_column_width=220)
    for name, score in found.items():
        with grid.container(border=True, height="stretch", gap="xxsmall"):
            st.metric(name, number(score))
            st.caption(MEANINGS[name])
    if not found:
        st.caption("Scores need at least two clusters.")
    if analysis.given is not None:
        shown = counted(int(np.count_nonzero(analysis.given.codes >= 0)), "row")
        st.caption(f"The {shown} whose label the method was given are not scored against the class.")
