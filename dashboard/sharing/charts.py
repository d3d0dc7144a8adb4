"""The charts that only shared analyses have."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from clusterlab.dashboard.analysis.describe import numbered
from clusterlab.dashboard.charts import maps, profiles
from clusterlab.dashboard.sharing.bubbles import Bubbles
from clusterlab.dashboard.sharing.privacy import LEAST_ROWS
from clusterlab.dashboard.sharing.shift import Shift

BUBBLE_NOTE = f"Each mark is the mean of {LEAST_ROWS} or more neighbouring rows. No single row is drawn."
MOST_MOVED = 30  # clusters


def bubble_map(bubbles: Bubbles, names: Sequence[str]) -> go.Figure | None:
    if not bubbles.marks:
        return None
    marks = np.array(bubbles.marks)
    labels, counts = marks[:, :2].astype(int).T
    dots = maps.Dots(marks[:, 2:], bubbles.titles, [f"{count:,} rows" for count in counts], bubbles.log_axes)
    chart = maps.cluster_map(dots, labels, numbered(names), height=420)
    drawn = np.minimum(labels, maps.MOST_DRAWN_APART)
    for trace, cluster in zip(chart.data, np.unique(drawn), strict=True):
        sizes = 4 + 16 * np.sqrt(counts[drawn == cluster] / counts.max())
        trace.update(marker={"size": sizes, "opacity": 1, "line": {"width": 0}})
    return chart.update_layout(dragmode="zoom")


def moves_grid(shift: Shift) -> go.Figure:
    clusters = shift.shares()["cluster"].head(MOST_MOVED).to_list()
    counts = np.array([[shift.moves[then, now] for now in clusters] for then in clusters])
    names = [str(cluster or "Noise") for cluster in clusters]
    return profiles.grid(counts, names, names, text="%{z:,}", x="Cluster now", y="Cluster before")
