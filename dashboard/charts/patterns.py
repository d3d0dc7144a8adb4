"""Charts of many columns at once: heat maps, curves, and the shares of answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from clusterlab.core.arrays import Floats, Ints
from clusterlab.dashboard.charts.theme import DIVERGING, INK, color_of, faded, figure, named_axis, plain

MOST_ACROSS = 8  # clusters side by side; more go down the page
MOST_NAMED = 60  # rows
MOST_BANDS = 6  # more would run together, so each cluster gets a frame of its own
SCALE = {"colorscale": DIVERGING, "zmin": -2, "zmax": 2}
COLOR_BAR = {
    "title": {"text": "SD from the mean", "side": "right"},
    "thickness": 10,
    "lenmode": "pixels",
    "len": 160,
}


def profile_heat_map(
    columns: Sequence[str], names: Sequence[str], contrasts: Floats, texts: Sequence[Sequence[str]]
) -> go.Figure:
    """`contrasts` is (columns, clusters). It colours the cells, and `texts` fills them if there is room."""
    hover = np.array([[f"{plain(name)}<br>{plain(column)}" for name in names] for column in columns])
    numbers, cells = [str(cluster + 1) for cluster in range(len(names))], [contrasts, np.array(texts), hover]
    are_many = len(names) > MOST_ACROSS
    z, text, customdata = (own.T for own in cells) if are_many else cells
    trace = go.Heatmap(
        z=z,
        text=text,
        texttemplate=None if are_many else "%{text}",
        textfont={"color": INK},
        customdata=customdata,
        hovertemplate="%{customdata}: %{text} (%{z:+.1f} SD)<extra></extra>",
        showscale=are_many,
        colorbar=COLOR_BAR,
        xgap=2,
        ygap=2,
        **SCALE,
    )
    if are_many:
        across, down = (
            named_axis(columns, side="top", tickangle=-90),
            named_axis(numbers, autorange="reversed"),
        )
        return figure([trace], y="Cluster", height=190 + 20 * len(names), xaxis=across, yaxis=down)
    across, down = named_axis(numbers, side="top", tickangle=0), named_axis(columns, autorange="reversed")
    return figure([trace], x="Cluster", height=80 + 30 * len(columns), xaxis=across, yaxis=down)


def row_heat_map(
    scores: Floats,
    columns: Sequence[str],
    rows: Sequence[str],
    labels: Ints,
    classes: tuple[str, Ints, Sequence[str]] | None,
) -> go.Figure:
    """`scores` is (rows, columns), in the order to draw. The rows go across, under strips of their groups."""
    n_rows, strips = len(rows), 1 + (classes is not None)
    traces: list[Any] = [
        go.Heatmap(
            z=scores.T.round(2), colorbar=COLOR_BAR, hovertemplate="%{z:+.1f} SD<extra></extra>", **SCALE
        )
    ]
    thickness = max(1, len(columns) / 30)

    def strip(level: int, codes: Ints, code: int, **look: Any) -> None:
        edges = np.flatnonzero(np.diff(codes == code, prepend=False, append=False)).reshape(-1, 2)
        place = {"x": edges.mean(axis=1) - 0.5, "width": np.ptp(edges, axis=1), "y": [thickness] * len(edges)}
        traces.append(go.Bar(**place, base=-0.6 - thickness * 1.15 * level, hoverinfo="name", **look))

    for cluster in np.unique(labels).tolist():
        look = {
            "marker": {"color": color_of(cluster), "line": {"width": 0}},
            "textfont": {"color": "#FFFFFF"},
            "textangle": 0,
        }
        name = str(cluster + 1) if cluster >= 0 else "Noise"
        strip(
            strips, labels, cluster, name=name, text=name, insidetextanchor="middle", showlegend=False, **look
        )
    if classes:
        shades = sample_colorscale(
            "Cividis" if len(classes[2]) < 4 else "Turbo", max(2, len(classes[2])), 0.1, 0.9
        )
        for code, name in enumerate(classes[2]):
            strip(
                1,
                classes[1],
                code,
                name=plain(name, 30),
                marker={"color": shades[code], "line": {"width": 0}},
            )
    titles = ["Cluster", *([classes[0]] if classes else [])]
    down = named_axis(
        [*titles, *columns],
        range=[len(columns) - 0.5, -0.7 - 1.15 * thickness * strips],
        tickfont={"size": 11},
    )
    down["tickvals"] = [
        *(-0.6 - thickness * (1.15 * level - 0.5) for level in range(strips, 0, -1)),
        *range(len(columns)),
    ]
    across = named_axis(
        rows if n_rows <= MOST_NAMED else [],
        most=16,
        range=[-0.5, n_rows - 0.5],
        tickangle=-90,
        tickfont={"size": 10},
    )
    height = int(np.clip(130 + 15 * (len(columns) + strips), 320, 760))
    return figure(
        traces, height=height, xaxis=across, yaxis=down, barmode="overlay", showlegend=classes is not None
    )


def _frames(titles: Sequence[str], n_across: int, top: float) -> tuple[dict[str, Any], list[dict[str, str]]]:
    """The layout of small frames that share their scales, and the axes of each. `top` is a title's share."""
    n_down = -(-len(titles) // n_across)
    layout: dict[str, Any] = {"annotations": []}
    axes = []
    for place, title in enumerate(titles):
        (row, column), number = divmod(place, n_across), str(place + 1 if place else "")
        x = [(column + 0.04) / n_across, (column + 0.96) / n_across]
        y = [1 - (row + 1) / n_down, 1 - (row + top) / n_down]
        shared = {"zeroline": False, "automargin": True}
        layout[f"xaxis{number}"] = shared | {
            "domain": x,
            "anchor": f"y{number}",
            "showticklabels": place >= len(titles) - n_across,
        }
        layout[f"yaxis{number}"] = shared | {
            "domain": y,
            "anchor": f"x{number}",
            "showticklabels": column == 0,
        }
        where = {
            "x": x[0],
            "y": y[1],
            "xref": "paper",
            "yref": "paper",
            "xanchor": "left",
            "yanchor": "bottom",
        }
        layout["annotations"].append(
            where | {"text": f"<b>{title}</b>", "showarrow": False, "font": {"color": color_of(place)}}
        )
        axes.append({"xaxis": f"x{number}", "yaxis": f"y{number}"})
    return layout, axes


def curves(
    columns: Sequence[str], places: Floats, names: Sequence[str], means: Floats, spreads: Floats
) -> go.Figure:
    """`means` and `spreads` are (clusters, columns)."""
    are_many = len(names) > MOST_BANDS
    layout, frames = (
        _frames([str(cluster + 1) for cluster in range(len(names))], 4, 0.2)
        if are_many
        else ({"xaxis": {}}, [{}] * len(names))
    )
    bands, lines = [], []
    low, high = means - np.nan_to_num(spreads), means + np.nan_to_num(spreads)
    for cluster, (name, frame) in enumerate(zip(names, frames, strict=True)):
        color, known = color_of(cluster), ~np.isnan(means[cluster])
        outline = {
            "x": np.append(places[known], places[known][::-1]),
            "y": np.append(low[cluster, known], high[cluster, known][::-1]),
        }
        look = {
            "fill": "toself",
            "fillcolor": faded(color, 0.16),
            "mode": "none",
            "hoverinfo": "skip",
            "showlegend": False,
        }
        bands.append(go.Scatter(**outline, **look, **frame, legendgroup=str(cluster)))
        tips = {
            "text": [plain(column) for column in columns],
            "hovertemplate": "%{text}: %{y:,.4~g}",
            "name": plain(name, 60),
        }
        lines.append(
            go.Scatter(
                x=places,
                y=means[cluster],
                mode="lines",
                line={"color": color, "width": 2.5},
                legendgroup=str(cluster),
                **tips,
                **frame,
            )
        )
    step = -(-len(columns) // (3 if are_many else 6))
    ticks = named_axis(columns[::step], most=12) | {"tickvals": places[::step]}
    for key, axis in layout.items():
        if key.startswith("xaxis"):
            axis |= ticks
        elif key.startswith("yaxis"):
            axis["range"] = [np.nanmin(low), np.nanmax(high)]
    height = 60 + 120 * -(-len(names) // 4) if are_many else 460
    return figure([*bands, *lines], height=height, showlegend=not are_many, legend_tracegroupgap=0, **layout)


def answer_shares(
    questions: Sequence[str], answers: Sequence[str], names: Sequence[str], shares: Floats, *, ordered: bool
) -> go.Figure:
    """`shares` is (clusters, questions, answers). Each cluster has a frame, with a bar for each question."""
    n_across = len(names) if len(names) <= 5 else 4
    n_down, row_height = -(-len(names) // n_across), 30 + 26 * len(questions)
    layout, frames = _frames([str(cluster + 1) for cluster in range(len(names))], n_across, 30 / row_height)
    scale = [[0, "#1F66A8"], [0.5, "#D5D9DC"], [1, "#D9661F"]]
    colors = (
        sample_colorscale(scale, len(answers))
        if ordered
        else [color_of(place) for place in range(len(answers))]
    )
    traces = [
        go.Bar(
            x=shares[cluster, :, place],
            orientation="h",
            name=plain(answer, 40),
            marker={"color": colors[place], "line": {"width": 0}},
            hovertext=[f"{plain(name)}<br>{plain(question)}" for question in questions],
            hovertemplate="%{hovertext}: %{x:.0%}",
            legendgroup=str(place),
            showlegend=cluster == 0,
            **frame,
        )
        for cluster, (name, frame) in enumerate(zip(names, frames, strict=True))
        for place, answer in enumerate(answers)
    ]
    for key, axis in layout.items():
        if key.startswith("xaxis"):
            axis |= {"range": [0, 1], "tickvals": [0.5], "tickformat": ".0%", "showgrid": False}
        elif key.startswith("yaxis"):
            axis |= named_axis(questions, most=30, autorange="reversed")
    return figure(
        traces,
        height=110 + n_down * row_height,
        barmode="stack",
        showlegend=True,
        legend_traceorder="normal",
        **layout,
    )
