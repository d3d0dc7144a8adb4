"""Means with their spreads. Each series has its own shape as well as its own colour."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from clusterlab.dashboard.charts.bars import grid
from clusterlab.dashboard.charts.theme import GREY, color_of, faded, figure, named_axis, plain, shape_of

Cells = Mapping[str, Mapping[str, tuple[float, float]]]  # a series -> a place -> (mean, standard deviation)
DASHES = ("solid", "dash", "dot")
LEGEND_LINE = 20  # pixels


def places_in(cells: Cells) -> list[str]:
    return list(dict.fromkeys(place for series in cells.values() for place in series))


def span(panels: Sequence[Cells], *, log: bool = False) -> list[float] | None:
    """An axis range that holds all the panels, so that they can be read against each other."""
    means, sds = np.reshape(
        [cell for cells in panels for own in cells.values() for cell in own.values()], (-1, 2)
    ).T
    sds = np.nan_to_num(sds)
    ends = (
        np.log10(np.concatenate([means, means + sds])[np.tile(means > 0, 2)])
        if log
        else np.concatenate([means - sds, means + sds])
    )
    ends = ends[np.isfinite(ends)]
    if len(ends) == 0:
        return None
    room = 0.06 * (np.ptp(ends) or 1)
    return [ends.min() - room, ends.max() + room]


def dots(cells: Cells, *, x: str, limits: list[float] | None = None) -> go.Figure:
    """A band for each place, and in it a dot with whiskers for each series."""
    places, traces = places_in(cells), []
    for index, (name, series) in enumerate(cells.items()):
        shift = 0.76 * ((index + 0.5) / len(cells) - 0.5)
        means, whiskers, look = _parts(index, name, series)
        rows = [places.index(place) + shift for place in series]
        traces.append(go.Scatter(x=means, y=rows, error_x=whiskers, mode="markers", **look))
    chart = figure(
        traces,
        x=x,
        height=80 + len(places) * max(32, 11 * len(cells) + 8) + _legend_height(cells),
        showlegend=len(cells) > 1,
        xaxis={"range": limits, "showgrid": True},
        yaxis=_two_line_names(places) | {"range": [len(places) - 0.5, -0.5]},
    )
    for row in range(0, len(places), 2):
        chart.add_hrect(row - 0.5, row + 0.5, fillcolor=faded(GREY, 0.12), line_width=0, layer="below")
    return chart


def lines(cells: Cells, *, x: str, y: str, limits: list[float] | None = None, log: bool = False) -> go.Figure:
    """A line with whiskers for each series, over places that are numbers."""
    traces = []
    for index, (name, series) in enumerate(cells.items()):
        means, whiskers, look = _parts(index, name, series)
        line = {"color": color_of(index), "dash": DASHES[index % len(DASHES)]}
        across = [float(place) for place in series]
        traces.append(
            go.Scatter(x=across, y=means, error_y=whiskers, mode="lines+markers", line=line, **look)
        )
    scale = "log" if log else "linear"
    return figure(
        traces,
        x=x,
        y=y,
        height=330 + _legend_height(cells),
        showlegend=True,
        xaxis={"type": scale, "tickvals": [float(place) for place in places_in(cells)]},
        yaxis={
            "type": scale,
            "range": limits,
            **({"dtick": "D2", "minorloglabels": "complete"} if log else {}),
        },
    )


def shares(cells: Cells, *, y: str) -> go.Figure:
    """A column of shaded shares for each series."""
    places = places_in(cells)
    values = np.array([[own.get(place, (math.nan,))[0] for place in places] for own in cells.values()]).T
    chart = grid(values, places, list(cells), text="%{z:.0%}", top=1, y=y)
    chart.update_xaxes(_two_line_names(list(cells)))
    written = [[f"{share:.0%}" if share > 0 else "" for share in row] for row in values]
    return chart.update_traces(text=written, texttemplate="%{text}", hoverongaps=False)


def _two_line_names(names: Sequence[str]) -> dict[str, Any]:
    """An axis whose names have their bracket on a second line, which leaves room on a narrow screen."""
    axis = named_axis(names, most=36)
    return axis | {"ticktext": ["<br>(".join(name.rsplit(" (", 1)) for name in axis["ticktext"]]}


def _parts(
    index: int, name: str, series: Mapping[str, tuple[float, float]]
) -> tuple[list[float], dict[str, Any], dict[str, Any]]:
    """A series' means, its whiskers, and the rest of its look."""
    whiskers = {
        "array": [sd for _, sd in series.values()],
        "color": color_of(index),
        "thickness": 1.5,
        "width": 0,
    }
    look = {
        "name": plain(name, 44),
        "marker": {"color": color_of(index), "symbol": shape_of(index), "size": 9},
        "hovertext": [
            f"{plain(place)}: {mean:.4g}" + f" ± {sd:.2g}" * math.isfinite(sd)
            for place, (mean, sd) in series.items()
        ],
        "hoverinfo": "text+name",
    }
    return [mean for mean, _ in series.values()], whiskers, look


def _legend_height(cells: Cells) -> int:
    return LEGEND_LINE * len(cells) if len(cells) > 1 else 0
