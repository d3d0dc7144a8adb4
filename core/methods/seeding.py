"""Drawing rows: the centres to start from, many starts at once, and the samples to search on."""

import numpy as np

from ..arrays import Floats, Ints, Progress, no_progress
from ..distances import Points


def random_rows(points: Points, n_clusters: int, rng: np.random.Generator, n_starts: int = 1) -> Floats:
    """Rows drawn without replacement, as (starts, clusters, columns)."""
    chances = None if points.weights is None else points.weights / points.weights.sum()
    draws = [rng.choice(points.n_rows, n_clusters, replace=False, p=chances) for _ in range(n_starts)]
    return points.X[np.array(draws)]


def plus_plus(
    points: Points,
    n_clusters: int,
    rng: np.random.Generator,
    n_starts: int = 1,
    progress: Progress = no_progress,
) -> Floats:
    """Greedy k-means++, as (starts, clusters, columns). It holds a few arrays of (starts, rows)."""
    chosen = np.empty((n_starts, n_clusters), np.intp)
    chosen[:, 0] = draw_rows(points.weights_of()[None], n_starts, rng)[0]
    squares = points.distances(points.X[chosen[:, 0]])
    n_trials = 2 + int(np.log(n_clusters))
    for cluster in range(1, n_clusters):
        progress(cluster / n_clusters)
        chosen[:, cluster], squares = next_center(points, squares, n_trials, rng)
    return points.X[chosen]


def next_center(
    points: Points, squares: Floats, n_trials: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """For each start, the row to add as a centre, and the rows' squared distances once it is added.

    `squares` is (starts, rows). The row is the best of a few, drawn with chances in proportion to them.
    """
    weights, starts = points.weights_of(), np.arange(len(squares))
    trials = draw_rows(squares if points.weights is None else squares * weights, n_trials, rng)
    left = points.distances(points.X.take(trials.T.ravel(), axis=0)).reshape(n_trials, *squares.shape)
    np.minimum(left, squares, out=left)
    best = (left @ weights).argmin(axis=0)
    return trials[starts, best], left[best, starts]


def draw_rows(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """For (starts, rows) chances on any scale, (starts, count) rows drawn with replacement."""
    ladder = chances.cumsum(axis=1, dtype=np.float64)
    starts = np.arange(len(chances))[:, None]
    # Start i climbs from i to i + 1, so that one search serves them all.
    ladder /= np.maximum(ladder[:, -1:], np.finfo(np.float64).tiny)
    ladder += starts
    found: Ints = ladder.ravel().searchsorted(starts + rng.random((len(chances), count))) % chances.shape[1]
    return found


def weighted_sample(points: Points, size: int, rng: np.random.Generator, favour: float = 2) -> Points:
    """About `size` rows and some far ones, weighted so that their inertia estimates that of all rows.

    Ordinary rows are drawn evenly. Far or heavy ones, which an even draw would miss, get a chance in
    proportion to `favour` and to their squared distance from the middle.
    """
    importance = points.data[-1]
    if points.weights is not None:
        importance = (importance + importance.mean()) * points.weights
    mean, even_chance = float(importance.mean()), size / points.n_rows
    ordinary = ((np.arange(size) + rng.random(size)) / even_chance).astype(np.intp)
    ordinary = ordinary[importance[ordinary] <= 2 * mean]
    far = np.flatnonzero(importance > 2 * mean)
    chances = np.minimum(favour * even_chance * importance[far] / mean, 1)
    drawn = rng.random(len(far)) < chances
    rows = np.concatenate([ordinary, far[drawn]])
    weights = 1 / np.concatenate([np.full(len(ordinary), even_chance), chances[drawn]])
    if points.weights is not None:
        weights *= points.weights[rows]
    return Points(points.X.take(rows, axis=0), precise=points.precise, weights=weights)
