"""Where the centres start."""

import numpy as np

from ..arrays import Floats, Ints
from ..distances import Points


def random_rows(points: Points, n_clusters: int, rng: np.random.Generator, n_starts: int = 1) -> Floats:
    """Rows drawn without replacement, as (starts, clusters, columns)."""
    chances = None if points.weights is None else points.weights / points.weights.sum()
    draws = [rng.choice(points.n_rows, n_clusters, replace=False, p=chances) for _ in range(n_starts)]
    return points.X[np.array(draws)]


def plus_plus(points: Points, n_clusters: int, rng: np.random.Generator, n_starts: int = 1) -> Floats:
    """Greedy k-means++, as (starts, clusters, columns). It holds a few arrays of (starts, rows).

    Each centre is the best of a few rows, drawn with chances in proportion to their squared distance from
    the centres so far.
    """
    n_trials, starts = 2 + int(np.log(n_clusters)), np.arange(n_starts)
    weights = np.ones(points.n_rows, points.data.dtype) if points.weights is None else points.weights
    chosen = np.empty((n_starts, n_clusters), np.intp)
    chosen[:, 0] = draw_rows(weights[None], n_starts, rng)[0]
    squares = points.distances(points.X[chosen[:, 0]])
    for cluster in range(1, n_clusters):
        trials = draw_rows(squares * weights, n_trials, rng)
        left = points.distances(points.X[trials.ravel()]).reshape(n_starts, n_trials, -1)
        np.minimum(left, squares[:, None], out=left)
        best = (left @ weights).argmin(axis=1)
        chosen[:, cluster], squares = trials[starts, best], left[starts, best]
    return points.X[chosen]


def draw_rows(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """For (starts, rows) chances on any scale, (starts, count) rows drawn with replacement."""
    ladder = np.cumsum(chances, axis=1, dtype=np.float64)
    marks = rng.random((len(chances), count)) * ladder[:, -1:]
    return np.array([steps.searchsorted(at) for steps, at in zip(ladder, marks, strict=True)])
