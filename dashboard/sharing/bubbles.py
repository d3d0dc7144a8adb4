"""A map without rows: each cluster as bubbles, each of which is the mean of several neighbouring rows."""

from dataclasses import dataclass

import numpy as np

from clusterlab.core.neighbors.index import split_into_cells
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.views import View, natural_columns, view_of
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.sharing.privacy import LEAST_ROWS

MOST_PER_BUBBLE = 2 * LEAST_ROWS + 3  # in a small table
N_BUBBLES = 150  # about as many in a large one


@dataclass(frozen=True)
class Bubbles:
    titles: tuple[str, str]
    log_axes: tuple[bool, bool]
    marks: tuple[tuple[int, int, float, float], ...]  # cluster, rows, x, y


def main_view(workspace: Workspace, analysis: Analysis) -> View:
    """The axes that the Cluster page starts with."""
    weights = analysis.clustering.feature_weights
    return view_of(workspace, analysis.recipe, natural_columns(analysis.features, weights), weights)


def bubbles_of(workspace: Workspace, analysis: Analysis) -> Bubbles:
    return workspace.remember(
        lambda: _gather(main_view(workspace, analysis), analysis), "bubbles", analysis.key
    )


def _gather(view: View, analysis: Analysis) -> Bubbles:
    logged = np.array(view.log_axes[:2])
    drawn = np.isfinite(view.positions).all(axis=1)
    positions, labels = view.positions[drawn], analysis.clustering.labels[drawn]
    positions[:, logged] = np.log(positions[:, logged])
    most = max(MOST_PER_BUBBLE, len(positions) // N_BUBBLES)
    marks = []
    for cluster in np.unique(labels[labels >= 0]).tolist():
        own = positions[labels == cluster]
        spreads = np.ptp(own, axis=0)
        for rows in split_into_cells(own / np.where(spreads > 0, spreads, 1), most):
            if len(rows) >= LEAST_ROWS:
                middle = own[rows].mean(axis=0)
                middle[logged] = np.exp(middle[logged])
                marks.append((cluster, len(rows), float(middle[0]), float(middle[1])))
    return Bubbles((view.titles[0], view.titles[1]), (bool(logged[0]), bool(logged[1])), tuple(marks))
