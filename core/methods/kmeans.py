"""k-means: Lloyd's algorithm from k-means++ starts."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Progress, cluster_means, no_progress
from ..checks import check_matrix, check_n_clusters
from ..distances import Points
from ..result import Clustering
from ..rules import NearestCenter


def kmeans(
    X: ArrayLike,
    n_clusters: int,
    *,
    init: str | ArrayLike = "k-means++",
    n_init: int = 10,
    max_iter: int = 300,
    tol: float = 1e-4,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Split the rows into `n_clusters` groups with the least sum of squared distances to their means."""
    X = check_matrix(X)
    check_n_clusters(X, n_clusters)
    points, rng = Points(X, precise=True), np.random.default_rng(seed)
    if isinstance(init, str):
        starts = [_plus_plus(points, n_clusters, rng) for _ in range(n_init)]
    else:
        starts = [check_matrix(init, n_columns=X.shape[1])]
    fits = [_lloyd(points, start, max_iter, tol) for start in starts]
    progress(1.0)
    return min(fits, key=lambda fit: fit.objective).numbered_by_size()


def _plus_plus(points: Points, n_clusters: int, rng: np.random.Generator) -> Floats:
    rows = [int(rng.integers(points.n_rows))]
    while len(rows) < n_clusters:
        squares = points.nearest(points.X[rows])[1]
        rows.append(rng.choice(points.n_rows, p=squares / squares.sum()))
    return points.X[rows]


def _lloyd(points: Points, centers: Floats, max_iter: int, tol: float) -> Clustering:
    still = tol * points.total_squares / points.X.size
    n_iter, shift = 0, np.inf
    while n_iter < max_iter and shift > still:
        moved = cluster_means(points.X, points.nearest(centers)[0], len(centers))
        n_iter, shift, centers = n_iter + 1, ((moved - centers) ** 2).sum(), moved
    labels, squares = points.nearest(centers)
    return Clustering(
        labels=labels,
        centers=centers,
        objective=float(squares.sum()),
        n_iter=n_iter,
        converged=bool(shift <= still),
        rule=NearestCenter(centers),
    )
