"""Lloyd's algorithm: give each row to its nearest centre, then move each centre to the mean of its rows."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Progress, no_progress
from ..checks import InputError
from ..distances import BLOCK_CELLS, Points, runs, squared_lengths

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
class Run:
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
) -> Run:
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
    return Run(np.array(path), np.array(inertias), now, converged)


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
        gaps = centers.take(labels[rows], axis=0)
        np.subtract(X[rows], gaps, out=gaps)
        weighted = gaps if weights is None else gaps * weights[rows, None]
        inertia += float(np.vdot(weighted, gaps))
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
    gaps = (points.X[rows] - now.centers[now.labels[rows]] for rows in points.blocks(points.n_columns))
    return np.concatenate([squared_lengths(block) for block in gaps])
