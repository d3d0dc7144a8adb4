"""Lloyd's algorithm: give each row to its nearest centre, move each centre to the mean of its rows."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Progress, no_progress
from ..distances import Points


@dataclass(frozen=True, eq=False)
class Run:
    """A path of centres, from its start to its end."""

    path: Floats  # (steps, clusters, columns)
    inertias: Floats  # at each step
    converged: bool

    @property
    def centers(self) -> Floats:
        centers: Floats = self.path[-1]
        return centers

    @property
    def inertia(self) -> float:
        return float(self.inertias[-1])


def lloyd(
    points: Points, centers: Floats, *, max_iter: int = 300, tol: float = 1e-4, progress: Progress = no_progress
) -> Run:
    """Plain Lloyd from `centers`. Rows count by `points.weights`; `points.nearest` gives the labels."""
    weights = np.ones(points.n_rows) if points.weights is None else points.weights
    path, inertias, shift = [centers], [], np.inf
    still = tol * points.total_squares / weights.sum() / points.n_columns
    while True:
        progress(len(inertias) / (max_iter + 1))
        labels, squares = points.nearest(path[-1])
        inertias.append(squares @ weights)
        if shift <= still or len(path) > max_iter:
            return Run(np.array(path), np.array(inertias), bool(shift <= still))
        own = np.arange(len(centers))[:, None]
        sums = sum(points.weighted_sums(r, (labels[r] == own) * weights[r]) for r in points.blocks(len(own)))
        path.append(points.means(sums, path[-1]))
        shift = ((path[-1] - path[-2]) ** 2).sum()
