"""How tight and how far apart clusters are, judged from the data alone.

Noise (-1) is left out, and a score that is undefined is NaN.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, cluster_means, cluster_sizes
from ..checks import InputError, check_matrix
from ..distances import BLOCK_CELLS, runs, squared_lengths


def inertia(X: ArrayLike, labels: ArrayLike) -> float:
    """The sum of squared distances from the rows to their cluster's mean."""
    clusters = _measure(X, labels)
    return float(clusters.squares.sum()) if len(clusters.sizes) else math.nan


def davies_bouldin(X: ArrayLike, labels: ArrayLike) -> float:
    """The mean over clusters of the worst (radius + other's radius) / distance. Lower is better."""
    clusters = _measure(X, labels)
    if len(clusters.sizes) < 2:
        return math.nan
    radii = np.bincount(clusters.labels, np.sqrt(clusters.squares)) / clusters.sizes
    gaps = _gaps(clusters.centers)
    np.fill_diagonal(gaps, np.inf)
    if not gaps.all():
        return math.nan
    return float(((radii[:, None] + radii) / gaps).max(axis=1).mean())


def calinski_harabasz(X: ArrayLike, labels: ArrayLike) -> float:
    """The variance between clusters over the variance within them. Higher is better."""
    clusters = _measure(X, labels)
    n_clusters, within = len(clusters.sizes), clusters.squares.sum()
    if n_clusters < 2 or within == 0:
        return math.nan
    between = clusters.sizes @ ((clusters.centers - clusters.middle) ** 2).sum(axis=1)
    return float(between / (n_clusters - 1) / (within / (len(clusters.labels) - n_clusters)))


def i_index(X: ArrayLike, labels: ArrayLike) -> float:
    """Maulik and Bandyopadhyay's (E_1 / E_K * widest gap between centres / K)^2. Higher is better.

    E_K sums the plain distances from the rows to their centres, and E_1 those to the mean of all rows.
    """
    clusters = _measure(X, labels)
    n_clusters, within = len(clusters.sizes), np.sqrt(clusters.squares).sum()
    if n_clusters < 2 or within == 0:
        return math.nan
    as_one = squares_to_centers(clusters.X, np.zeros_like(clusters.labels), clusters.middle[None])
    return float((np.sqrt(as_one).sum() / within * _gaps(clusters.centers).max() / n_clusters) ** 2)


def squares_to_centers(X: Floats, labels: Ints, centers: Floats) -> Floats:
    """Each row's squared distance to its own centre, by subtraction, which is exact at any offset."""
    squares = np.empty(len(X))
    for rows in runs(len(X), BLOCK_CELLS // X.shape[1]):
        squares[rows] = squared_lengths(X[rows] - centers.take(labels[rows], axis=0))
    return squares


class _Clusters(NamedTuple):
    """The rows that are not noise, and the clusters that are not empty."""

    X: Floats
    labels: Ints
    sizes: Ints
    centers: Floats
    squares: Floats

    @property
    def middle(self) -> Floats:
        return self.sizes @ self.centers / len(self.labels)


def _measure(X: ArrayLike, labels: ArrayLike) -> _Clusters:
    X, labels = check_matrix(X), np.asarray(labels)
    if labels.shape != (len(X),) or labels.dtype.kind not in "iu" or labels.min() < -1:
        raise InputError("labels must hold one whole number per row of X: its cluster from 0, or -1")
    if labels.min() == -1:
        X, labels = X[labels >= 0], labels[labels >= 0]
    sizes = cluster_sizes(labels.astype(np.intp))
    codes = (np.cumsum(sizes > 0) - 1)[labels]
    centers = cluster_means(X, codes, int(np.count_nonzero(sizes)))
    return _Clusters(X, codes, sizes[sizes > 0], centers, squares_to_centers(X, codes, centers))


def _gaps(centers: Floats) -> Floats:
    """The distances between centres, by subtraction: one far centre must not blur the near ones."""
    return np.array([np.linalg.norm(centers - center, axis=1) for center in centers])
