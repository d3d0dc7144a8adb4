"""Lloyd's algorithm, its seedings (random rows and greedy k-means++), and weighted samples of the rows."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints, Progress, no_progress
from ...checks import InputError
from ...distances import BLOCK_CELLS, Points, runs, squared_lengths

# scikit-learn measures `tol` against the table's variance. One far row makes that so large that any step
# looks small, so it counts as no more than this many times the variance within the clusters.
MOST_SPREAD_RATIO = 1000.0


@dataclass(frozen=True, eq=False)
class Partition:
    """Centres and the rows nearest to them, measured in float64."""

    centers: Floats
    labels: Ints
    squares: Floats  # each row's squared distance, in the kernel's precision
    inertia: float
    masses: Floats  # per cluster, the weight of its rows
    pulls: Floats  # per cluster, the weighted sum of (row - centre)

    @property
    def shifts(self) -> Floats:
        """From each centre to the mean of its rows."""
        return self.pulls / np.where(self.masses > 0, self.masses, 1)[:, None]

    @property
    def gain(self) -> float:
        """What moving the centres to the means takes off the inertia."""
        return float(np.vdot(self.pulls, self.shifts))


@dataclass(frozen=True, eq=False)
class LloydRun:
    """The steps of one run, from its start to its end."""

    path: Floats  # (steps, clusters, columns)
    inertias: Floats  # at each step
    end: Partition
    converged: bool


def lloyd(
    points: Points,
    centers: Floats,
    *,
    max_iter: int = 300,
    tol: float = 1e-4,
    least_gain: float = 0.0,
    progress: Progress = no_progress,
) -> LloydRun:
    """Plain Lloyd from `centers`. Rows count by `points.weights`, and no cluster ends empty.

    It has converged once the centres' squared moves add up to at most `tol` times the mean variance of the
    columns, or another step would gain less than the share `least_gain` of the inertia.
    """
    now = _partition(points, centers, *points.nearest(centers))
    path, inertias, converged = [centers], [now.inertia], False
    while not converged and len(path) <= max_iter:
        progress(len(path) / (len(path) + 10))
        now = _step(points, now)
        path.append(now.centers)
        inertias.append(now.inertia)
        converged = now.gain < least_gain * now.inertia or _is_still(points, path[-2], now, tol)
    if not now.masses.all():
        now = _without_empty_clusters(points, now)
        path[-1], inertias[-1], converged = now.centers, now.inertia, converged and now.gain == 0
    return LloydRun(np.array(path), np.array(inertias), now, converged)


def _is_still(points: Points, before: Floats, now: Partition, tol: float) -> bool:
    spread = min(points.total_squares, MOST_SPREAD_RATIO * now.inertia) if tol else 0
    variance = spread / now.masses.sum() / points.n_columns
    return bool(squared_lengths(now.centers - before).sum() <= tol * variance)


def _step(points: Points, now: Partition) -> Partition:
    if not now.masses.all():
        now = _with_rows_for_idle_centers(points, now)
    elif not now.pulls.any():
        return now
    centers = now.centers + now.shifts
    labels, squares = points.nearest(centers)
    movers = np.flatnonzero(labels != now.labels)
    if len(movers) < points.n_rows // 8:
        # About the means nothing pulls, so only the rows that change cluster need to be measured.
        rows, weights = points.X[movers], None if points.weights is None else points.weights[movers]
        lost, pulls_lost = _measure(rows, weights, centers, now.labels[movers])
        added, pulls_added = _measure(rows, weights, centers, labels[movers])
        inertia = now.inertia - now.gain - lost + added
        if inertia > now.inertia / 2:  # otherwise the difference may have lost its digits
            masses = cluster_masses(points, labels, len(centers)) if len(movers) else now.masses
            return Partition(centers, labels, squares, inertia, masses, pulls_added - pulls_lost)
    return _partition(points, centers, labels, squares)


def _partition(points: Points, centers: Floats, labels: Ints, squares: Floats) -> Partition:
    inertia, pulls = _measure(points.X, points.weights, centers, labels)
    return Partition(centers, labels, squares, inertia, cluster_masses(points, labels, len(centers)), pulls)


def cluster_masses(points: Points, labels: Ints, n_clusters: int) -> Floats:
    """The weight of each cluster's rows."""
    return np.bincount(labels, points.weights, n_clusters).astype(np.float64)


def _measure(X: Floats, weights: Floats | None, centers: Floats, labels: Ints) -> tuple[float, Floats]:
    """The inertia of these rows, and their pull on each centre."""
    inertia, pulls = 0.0, np.zeros(centers.shape)
    clusters = np.arange(len(centers))[:, None]
    for rows in runs(len(X), BLOCK_CELLS // sum(centers.shape)):
        offsets = centers.take(labels[rows], axis=0)
        np.subtract(X[rows], offsets, out=offsets)
        weighted = offsets if weights is None else offsets * weights[rows, None]
        inertia += float(np.vdot(weighted, offsets))
        pulls += (labels[rows] == clusters).astype(np.float64) @ weighted
    return inertia, pulls


def _with_rows_for_idle_centers(points: Points, now: Partition) -> Partition:
    """Each empty cluster takes one of the worst-served rows, as in scikit-learn."""
    empty = np.flatnonzero(now.masses == 0)
    worst = _exact_squares(points, now).argsort()[-len(empty) :]
    centers, labels = now.centers.copy(), now.labels.copy()
    centers[empty], labels[worst] = points.X[worst], empty
    return _partition(points, centers, labels, now.squares)


def _without_empty_clusters(points: Points, now: Partition) -> Partition:
    """Put idle centres on the worst-served rows. Such a centre keeps its row, so this comes to an end."""
    while not now.masses.all():
        squares = _exact_squares(points, now)
        if not squares.any():
            raise InputError("the rows of X differ too little to be told apart")
        centers = now.centers.copy()
        centers[now.masses.argmin()] = points.X[squares.argmax()]
        now = _partition(points, centers, *points.nearest(centers))
    return now


def _exact_squares(points: Points, now: Partition) -> Floats:
    offsets = (points.X[rows] - now.centers[now.labels[rows]] for rows in points.blocks(points.n_columns))
    return np.concatenate([squared_lengths(block) for block in offsets])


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
