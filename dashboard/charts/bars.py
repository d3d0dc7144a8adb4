"""Charts that say what the clusters are like."""

from collections.abc import Sequence

import plotly.graph_objects as go

from clusterlab.core.arrays import Floats, Ints
from clusterlab.dashboard.charts.theme import (
    ACCENT,
    INK,
    color_of,
    figure,
    named_axis,
    plain,
)

MOST_SIZES = 20


def bars(
    names: Sequence[str],
    values: Sequence[float] | Floats,
    *,
    title: str,
    texts: Sequence[str],
    colors: Sequence[str] | str = ACCENT,
    most: int = 26,
) -> go.Figure:
    """Named horizontal bars, the first on top."""
    trace = go.Bar(
        x=list(values),
        y=list(range(len(names))),
        orientation="h",
        marker={"color": colors},
        text=list(texts),
        textposition="outside",
        cliponaxis=False,
        hovertext=[plain(name, 120) for name in names],
        hovertemplate="%{hovertext}: %{text}<extra></extra>",
    )
    longest = max(values, default=0) or 1
    return figure(
        [trace],
        x=title,
        height=70 + (32 if len(names) < 12 else 22) * len(names),
        xaxis={"range": [0, 1.45 * longest], "showticklabels": False, "showgrid": False},
        yaxis=named_axis(names, most=most, autorange="reversed"),
    )


def size_bars(sizes: Sequence[int], n_noise: int) -> go.Figure:
    """The largest clusters, and the noise."""
    shown = dict(enumerate(sizes[:MOST_SIZES])) | ({-1: n_noise} if n_noise else {})
    clusters, counts = list(shown), list(shown.values())
    return bars(
        [f"Cluster {cluster + 1}" if cluster >= 0 else "Noise" for cluster in clusters],
        counts,
        title="Rows" if len(sizes) <= MOST_SIZES else f"Rows in the largest {MOST_SIZES} of {len(sizes):,}",
        texts=[f"{count:,} ({count / (sum(sizes) + n_noise):.0%})" for count in counts],
        colors=[color_of(cluster) for cluster in clusters],
    )


def box_plots(column: str, names: Sequence[str], quantiles: Floats, *, log: bool = False) -> go.Figure:
    """`quantiles` is (clusters, 5): the whiskers' ends, the quartiles and the median, in rising order."""
    parts = ("lowerfence", "q1", "median", "q3", "upperfence")
    traces = [
        go.Box(
            y=[cluster],
            orientation="h",
            name=plain(name),
            marker={"color": color_of(cluster)},
            hoverinfo="x",
            **{part: [value] for part, value in zip(parts, values, strict=True)},
        )
        for cluster, (name, values) in enumerate(zip(names, quantiles, strict=True))
    ]
    return figure(
        traces,
        x=column,
        height=90 + 34 * len(names),
        xaxis={"type": "log" if log else "linear", "showgrid": True},
        yaxis=named_axis(names, autorange="reversed"),
    )


def grid(
    values: Floats | Ints,
    rows: Sequence[str],
    columns: Sequence[str],
    *,
    text: str,
    top: float | None = None,
    x: str = "",
    y: str = "",
) -> go.Figure:
    """A table of numbers, shaded by size."""
    trace = go.Heatmap(
        z=values,
        texttemplate=text if len(columns) <= 15 else None,
        textfont={"color": INK},
        customdata=[[f"{plain(row)}<br>{plain(column)}" for column in columns] for row in rows],
        hovertemplate=f"%{{customdata}}: {text}<extra></extra>",
        colorscale=[[0, "#F2F5F8"], [1, "#4A97D2"]],
        zmin=0,
        zmax=values.max() if top is None else top,
        showscale=False,
        xgap=2,
        ygap=2,
    )
    return figure(
        [trace],
        x=x,
        y=y,
        height=130 + (34 if len(rows) < 12 else 20) * len(rows),
        xaxis=named_axis(columns, most=20),
        yaxis=named_axis(rows, autorange="reversed"),
    )
