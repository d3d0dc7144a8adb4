"""Charts that say how a fit went: curves over a setting, silhouettes, trees and flows."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from clusterlab.core.arrays import Floats, Ints
from clusterlab.dashboard.charts.theme import (
    ACCENT,
    GREY,
    color_of,
    faded,
    figure,
    named_axis,
    plain,
    shape_of,
)

MOST_LEAVES = 60


def curve(
    xs: ArrayLike, ys: ArrayLike, *, x: str, y: str, mark: object = None, level: float | None = None
) -> go.Figure:
    """One line. The point at x = `mark` is ringed, and `level` is drawn across."""
    across, up = np.asarray(xs), np.asarray(ys, dtype=float)
    mode = "lines+markers" if len(across) <= 60 else "lines"
    traces = [go.Scatter(x=across, y=up, mode=mode, line={"color": ACCENT}, name="")]
    if (marked := np.array([value == mark for value in across.tolist()], dtype=bool)).any():
        ring = {"symbol": "circle-open", "size": 16, "color": color_of(1), "line": {"width": 3}}
        traces.append(
            go.Scatter(x=across[marked], y=up[marked], mode="markers", marker=ring, hoverinfo="skip")
        )
    whole_steps = {"dtick": 1} if across.dtype.kind == "i" and np.ptp(across) <= 15 else {}
    chart = figure(traces, x=x, y=y, height=270, xaxis=whole_steps)
    if level is not None:
        chart.add_hline(y=level, line={"color": color_of(1), "dash": "dash"})
    return chart


def lines(series: Mapping[str, tuple[ArrayLike, ArrayLike]], *, x: str, y: str) -> go.Figure:
    """Several named lines, each given as (xs, ys)."""
    traces = [
        go.Scatter(
            x=xs,
            y=ys,
            name=plain(name),
            mode="lines+markers",
            line={"color": color_of(index)},
            marker={"symbol": shape_of(index), "size": 8},
        )
        for index, (name, (xs, ys)) in enumerate(series.items())
    ]
    return figure(traces, x=x, y=y, height=340, showlegend=True)


def silhouette_plot(values: Floats, labels: Ints, n_clusters: int) -> go.Figure:
    """Each cluster's silhouettes, sorted, as a blade as thick as the cluster is large."""
    traces, middles, top = [], [], 0.0
    for cluster in range(n_clusters):
        own = values[labels == cluster]
        thickness = len(own) / len(values)
        if len(own):
            ranks = np.linspace(0, 1, 80)
            blade = go.Scatter(
                x=np.quantile(own, 1 - ranks, method="nearest"),
                y=top + thickness * ranks,
                fill="tozerox",
                mode="lines",
                line={"color": color_of(cluster), "width": 1},
                fillcolor=faded(color_of(cluster), 0.7),
                hovertemplate=f"%{{x:.2f}}<extra>Cluster {cluster + 1}</extra>",
            )
            traces.append(blade)
        middles.append(top + thickness / 2)
        top += thickness + 0.02
    axis = named_axis([str(cluster + 1) for cluster in range(n_clusters)], autorange="reversed")
    height = max(270, 18 * n_clusters)
    chart = figure(traces, x="Silhouette", y="Cluster", height=height, yaxis=axis | {"tickvals": middles})
    return chart.add_vline(x=float(np.nanmean(values)), line={"color": GREY, "dash": "dash"})


def dendrogram(merges: Floats, labels: Ints, name_row: Callable[[int], str], n_clusters: int) -> go.Figure:
    """The top of a linkage matrix. A branch has its cluster's colour, and merges above the cut are dotted.

    A leaf has the name of one of its rows, and the number of the others.
    """
    n_rows = len(merges) + 1
    first_shown = 2 * n_rows - min(max(MOST_LEAVES, n_clusters), n_rows)
    first_cut = 2 * n_rows - n_clusters
    leaves: list[str] = []
    paths: dict[int, list[tuple[float, float]]] = {}

    def place(node: int) -> tuple[float, float, int]:
        if node < first_shown:
            others = f" +{merges[node - n_rows, 3] - 1:,.0f}" if node >= n_rows else ""
            while node >= n_rows:
                node = int(merges[node - n_rows, 0])
            leaves.append(name_row(node) + others)
            return 0.0, len(leaves) - 1, int(labels[node])
        left, right, height = merges[node - n_rows, :3]
        ends = place(int(left)), place(int(right))
        cluster = -1 if node >= first_cut else ends[0][2]
        for x, y, own in ends:
            paths.setdefault(own, []).extend([(x, y), (height, y), (np.nan, np.nan)])
        paths.setdefault(cluster, []).extend([(height, ends[0][1]), (height, ends[1][1]), (np.nan, np.nan)])
        return height, (ends[0][1] + ends[1][1]) / 2, cluster

    place(2 * n_rows - 2)
    traces = [
        go.Scatter(
            x=[x for x, _ in path],
            y=[y for _, y in path],
            mode="lines",
            line={"color": color_of(cluster), "dash": "dot" if cluster < 0 else "solid"},
            hoverinfo="x",
        )
        for cluster, path in paths.items()
    ]
    down = named_axis(leaves, most=30, autorange="reversed", tickfont={"size": 11})
    return figure(traces, x="Merge distance", height=90 + 15 * len(leaves), yaxis=down)


def flow(
    counts: Ints, left: Sequence[tuple[str, int]], right: Sequence[tuple[str, int]], height: int = 380
) -> go.Figure:
    """Rows flowing from one clustering to another. Each side lists (name, whose colour it has)."""
    sources, targets = np.nonzero(counts)
    nodes = [*left, *right]
    trace = go.Sankey(
        node={
            "label": [plain(name, 30) for name, _ in nodes],
            "color": [color_of(look) for _, look in nodes],
            "pad": 12,
            "line": {"width": 0},
        },
        link={
            "source": sources,
            "target": targets + len(left),
            "value": counts[sources, targets],
            "color": [faded(color_of(left[source][1]), 0.35) for source in sources.tolist()],
        },
        valueformat=",d",
        textfont={"size": 13, "shadow": "none"},
    )
    return figure([trace], height=height)
