"""Figures that only the papers' experiments need."""

import math
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from clusterlab.core.arrays import Flags, Floats
from clusterlab.dashboard.charts import spreads
from clusterlab.dashboard.charts.theme import GREY, color_of, figure, plain, shape_of


def scores(cells: spreads.Cells, *, y: str) -> go.Figure:
    """A column of shaded scores, which reach 1 at most, for each series."""
    chart = spreads.shares(cells, y=y)
    written = [["" if math.isnan(score) else f"{score:.2f}" for score in row] for row in chart.data[0].z]
    return chart.update_traces(text=written, hovertemplate="%{customdata}: %{z:.3f}<extra></extra>")


def classes(points: Floats, names: Sequence[str], misplaced: Flags, axes: tuple[str, str]) -> go.Figure:
    """Rows marked by their class, with a ring around the misplaced ones."""
    marks = {
        name: (np.array(names) == name, {"color": color_of(index), "symbol": shape_of(index), "size": 7})
        for index, name in enumerate(sorted(set(names)))
    }
    marks["Misplaced"] = misplaced, {"color": GREY, "symbol": "circle-open", "size": 14}
    traces = [
        go.Scatter(x=points[rows, 0], y=points[rows, 1], mode="markers", name=plain(name), marker=marker)
        for name, (rows, marker) in marks.items()
    ]
    return figure(traces, x=axes[0], y=axes[1], height=360, showlegend=True)
