"""Maps of the rows: coloured by cluster, with error marks, or replayed step by step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import plotly.graph_objects as go

from clusterlab.core.arrays import Floats, Ints, cluster_means
from clusterlab.dashboard.analysis.views import NEIGHBOUR_AXES, Bubbles
from clusterlab.dashboard.charts.theme import INK, SEQUENTIAL, color_of, faded, figure, plain, shape_of

MOST_IN_LEGEND, MOST_DISCS = 12, 8
MOST_DRAWN_APART = 70

ErrorMarks = Literal["bars", "boxes", "clouds"]


@dataclass(frozen=True, eq=False)
class Dots:
    """The rows to draw."""

    positions: Floats  # (dots, 2 or 3)
    titles: Sequence[str]  # one per axis
    names: Sequence[str]  # one per dot, shown on hover
    log_axes: Sequence[bool] = (False, False, False)
    ranges: Sequence[tuple[float, float] | None] = (None, None, None)
    aspect: float | None = None
    are_labelled: bool = False  # whether the names stand beside the dots


def cluster_map(
    dots: Dots,
    labels: Ints,
    names: Sequence[str],
    *,
    centers: Floats | None = None,
    certainty: Floats | None = None,
    colors: Sequence[int] | None = None,
    unassigned: str = "Noise",
    height: int = 460,
    legend: bool = True,
) -> go.Figure:
    """One trace per cluster. Less certain rows are smaller. `colors` gives clusters other numbers."""
    size = float(np.clip(60 / len(labels) ** 0.3, 3, 9))
    hover = np.array([plain(name) for name in dots.names], dtype=object)
    if len(names) > MOST_DRAWN_APART:
        labels, names = np.minimum(labels, MOST_DRAWN_APART), [*names[:MOST_DRAWN_APART], "Smaller clusters"]
    traces = []
    for cluster in range(-1, len(names)):
        rows = labels == cluster
        if not rows.any():
            continue
        look = cluster if colors is None or cluster < 0 else colors[cluster]
        marker: dict[str, Any] = {"color": color_of(look), "symbol": shape_of(look), "size": size}
        extra: dict[str, Any] = {"hovertemplate": "%{text}"}
        if certainty is not None:
            share = certainty[rows].astype(np.float32)
            marker |= {"size": size * (0.25 + 0.9 * share**2), "line": {"width": 0}, "opacity": 1}
            extra = {"customdata": share, "hovertemplate": "%{text}<br>membership %{customdata:.0%}"}
        name = plain(names[cluster], 60) if cluster >= 0 else unassigned
        look_of: dict[str, Any] = {"marker": marker, "opacity": 0.8, "name": name, "text": hover[rows]}
        traces.append(_scatter(dots.positions[rows], **look_of, **extra, **_labels(dots)))
    if centers is not None:
        traces.append(center_marks(centers[:MOST_DRAWN_APART], colors))
    return _framed(traces, dots, height, showlegend=legend and len(names) <= MOST_IN_LEGEND)


def _labels(dots: Dots) -> dict[str, Any]:
    labelled = {"mode": "markers+text", "textposition": "top center", "textfont": {"size": 10}}
    return labelled if dots.are_labelled else {}


def value_map(
    dots: Dots, values: Floats, title: str, centers: Floats, *, are_dates: bool = False
) -> go.Figure:
    """Coloured by a number, from its 2nd to its 98th percentile. Rows without one are grey."""
    size, known = float(np.clip(60 / len(values) ** 0.3, 3, 9)), ~np.isnan(values)
    hover = np.array([plain(name) for name in dots.names], dtype=object)
    low, high = np.quantile(values[known], [0.02, 0.98]) if known.any() else (0, 1)
    bar: dict[str, Any] = {"title": {"text": plain(title, 40), "side": "right"}, "thickness": 10}
    if are_dates:
        days = np.linspace(low, high, 4).round()
        bar |= {"tickvals": days, "ticktext": days.astype(int).astype("datetime64[D]").astype(str)}
    scale = {"color": values[known], "colorscale": SEQUENTIAL, "colorbar": bar, "size": size}
    scale |= {"cmin": low, "cmax": high} if low < high else {}
    tip = "%{text}" + ": %{marker.color:,.4~g}" * (not are_dates) + "<extra></extra>"
    traces = [
        _scatter(dots.positions[~known], marker={"color": color_of(-1), "size": size}, hoverinfo="skip"),
        _scatter(dots.positions[known], marker=scale, text=hover[known], hovertemplate=tip, **_labels(dots)),
        center_marks(centers[:MOST_DRAWN_APART], plain_rings=True),
    ]
    return _framed(traces, dots, 460)


def add_rings(chart: go.Figure, positions: Floats) -> go.Figure:
    ring = {"symbol": "circle-open", "size": 20, "color": "#E0245E", "line": {"width": 3}}
    return chart.add_trace(_scatter(positions, marker=ring, hoverinfo="skip", showlegend=False))


def emblem() -> go.Figure:
    """Three made-up clusters, with no axes."""
    labels, centers = np.repeat([0, 1, 2], [70, 50, 35]), np.array([[0, 0], [5.5, 2], [1.5, 5]])
    positions = centers[labels] + np.random.default_rng(3).normal(0, 0.85, (len(labels), 2))
    dots = Dots(positions, ("", ""), [""] * len(labels))
    return cluster_map(dots, labels, [""] * 3, centers=centers, height=330, legend=False)


def add_error_marks(chart: go.Figure, marks: Floats, labels: Ints, kind: ErrorMarks) -> go.Figure:
    """Draw marks under the dots. `marks` is (dots, points, 2): a path for each dot, or a cloud."""
    breaks = np.full((len(marks), 1, 2), np.nan)
    paths = np.concatenate([marks, breaks], axis=1)
    dots = chart.data
    for cluster in np.unique(labels):
        color = faded(color_of(int(cluster)), 0.35)
        chart.add_trace(
            _scatter(
                paths[labels == cluster].reshape(-1, 2),
                mode="markers" if kind == "clouds" else "lines",
                marker={"color": color, "size": 3},
                line={"color": color, "width": 1},
                hoverinfo="skip",
                showlegend=False,
            )
        )
    chart.data = chart.data[len(dots) :] + chart.data[: len(dots)]
    return chart


def replay(dots: Dots, centers: Floats, labels: Ints, steps: Sequence[int]) -> go.Figure:
    """An animation: `centers` is (frames, clusters, 2), and `labels` is (frames, dots)."""

    def scene(frame: int) -> list[Any]:
        marker = {
            "color": [color_of(label) for label in labels[frame]],
            "symbol": [shape_of(label) for label in labels[frame]],
            "size": 6,
        }
        trail = np.concatenate([centers[: frame + 1], np.full((1, *centers.shape[1:]), np.nan)])
        line = {"color": color_of(-1), "width": 2}
        return [
            _scatter(dots.positions, marker=marker, opacity=0.7, hoverinfo="skip"),
            _scatter(trail.transpose(1, 0, 2).reshape(-1, 2), mode="lines", line=line, hoverinfo="skip"),
            center_marks(centers[frame]),
        ]

    def go_to(frames: list[str] | None, milliseconds: int) -> dict[str, Any]:
        timing = {"frame": {"duration": milliseconds}, "transition": {"duration": 0}, "mode": "immediate"}
        return {"method": "animate", "args": [frames, timing]}

    play = {"type": "buttons", "showactive": False, "x": 0, "xanchor": "left", "y": 1.1}
    button = {"bgcolor": "#F3F6F9", "font": {"color": INK}}
    chart = _framed(
        scene(0),
        dots,
        500,
        updatemenus=[{**play, **button, "buttons": [{"label": "▶ Play", **go_to(None, 450)}]}],
        sliders=[
            {
                "currentvalue": {"prefix": "Step "},
                "pad": {"t": 40},
                "steps": [{"label": str(step), **go_to([str(step)], 0)} for step in steps],
            }
        ],
    )
    chart.frames = [go.Frame(data=scene(frame), name=str(step)) for frame, step in enumerate(steps)]
    return chart


def map_centers(positions: Floats, labels: Ints, n_clusters: int) -> Floats:
    """Where each cluster's mean falls on the map. An empty cluster is not drawn."""
    drawn = np.where(np.isfinite(positions).all(axis=1), labels, -1)
    centers = cluster_means(np.nan_to_num(positions), drawn, n_clusters)
    return np.where(np.isin(np.arange(n_clusters), drawn)[:, None], centers, np.nan)


def onto_own_rows(centers: Floats, positions: Floats, labels: Ints) -> Floats:
    """A crescent's mean can lie beside other rows. Such a mark moves to its own cluster's nearest row."""
    moved, units = centers.copy(), np.nanstd(positions, axis=0) + 1e-300
    for cluster in np.unique(labels[(labels >= 0) & (labels < MOST_DRAWN_APART)]):
        squares = np.nan_to_num((((positions - centers[cluster]) / units) ** 2).sum(axis=1), nan=np.inf)
        nearest_own = np.where(labels == cluster, squares, np.inf).argmin()
        if labels[squares.argmin()] != cluster and labels[nearest_own] == cluster:
            moved[cluster] = positions[nearest_own]
    return moved


def center_marks(centers: Floats, colors: Sequence[int] | None = None, *, plain_rings: bool = False) -> Any:
    looks = range(len(centers)) if colors is None else colors[: len(centers)]
    ring = {"color": [color_of(-1 if plain_rings else look) for look in looks], "width": 2.5}
    are_many = len(centers) > MOST_DISCS  # then discs would hide the dots
    return _scatter(
        centers,
        mode="markers+text",
        text=[str(look + 1) for look in looks],
        textposition="middle center",
        textfont={"size": 11, "weight": "bold", "shadow": "auto"} if are_many else {"color": INK, "size": 12},
        marker={
            "size": 21 if centers.shape[1] == 2 else 11,
            "color": "#FFFFFF",
            "line": ring,
            "opacity": int(not are_many),
        },
        hovertemplate="Middle of cluster %{text}<extra></extra>",
        showlegend=False,
    )


def _scatter(positions: Floats, *, mode: str = "markers", **options: Any) -> Any:
    if positions.shape[1] == 3:
        marker = options.pop("marker")
        shape = marker.get("symbol", "circle")  # 3-D charts have no triangles
        solid = {"triangle-up": "square-open", "triangle-down": "diamond-open"}.get(shape, shape)
        marker = marker | {"symbol": solid, "size": np.multiply(marker["size"], 0.6)}
        x, y, z = positions.T
        return go.Scatter3d(x=x, y=y, z=z, mode=mode, marker=marker, **options)
    return go.Scatter(x=positions[:, 0], y=positions[:, 1], mode=mode, **options)


def _framed(traces: Sequence[Any], dots: Dots, height: int, **layout: Any) -> go.Figure:
    axes: dict[str, Any] = {}
    for name, title, log, span in zip("xyz", dots.titles, dots.log_axes, dots.ranges, strict=False):
        axis = {
            "title": {"text": plain(title, 44)},
            "type": "log" if log else "linear",
            "visible": bool(title),
        }
        if title in NEIGHBOUR_AXES:
            axis |= {"showticklabels": False, "showgrid": False}
        axes[f"{name}axis"] = axis | {"range": None if span is None else np.log10(span) if log else span}
    if len(axes) == 3:
        return figure(
            traces,
            height=height,
            scene=axes
            | {
                "aspectmode": "cube",
                "camera": {"eye": {"x": 1.6, "y": 1.6, "z": 1.0}, "center": {"z": -0.2}},
            },
            **layout,
        )
    if dots.aspect:
        axes["yaxis"] |= {"scaleanchor": "x", "scaleratio": dots.aspect}
    return figure(traces, height=height, dragmode="lasso", **axes, **layout)


def bubble_map(bubbles: Bubbles, names: Sequence[str]) -> go.Figure | None:
    if not bubbles.marks:
        return None
    marks = np.array(bubbles.marks)
    labels, counts = marks[:, :2].astype(int).T
    dots = Dots(marks[:, 2:], bubbles.titles, [f"{count:,} rows" for count in counts], bubbles.log_axes)
    chart = cluster_map(dots, labels, names, height=420)
    drawn = np.minimum(labels, MOST_DRAWN_APART)
    for trace, cluster in zip(chart.data, np.unique(drawn), strict=True):
        sizes = 4 + 16 * np.sqrt(counts[drawn == cluster] / counts.max())
        trace.update(marker={"size": sizes, "opacity": 1, "line": {"width": 0}})
    return chart.update_layout(dragmode="zoom")
