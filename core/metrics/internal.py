"""Scores from the data alone: of hard clusters, fuzzy memberships, uncertain objects, and columns.

Noise (-1) is left out, and a score that is undefined is NaN.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, cluster_means, cluster_sizes, sample_rows
from ..checks import InputError, check_matrix
from ..distances import BLOCK_CELLS, Points, runs, squared_distances, squared_lengths
from ..neighbors import nearest_neighbors
from ..uncertain import UncertainObjects, check_objects

TILE = 256
# The search for the largest distance is exact unless more objects than this lie on the rim.
MOST_RIM_OBJECTS = 20_000

N_NEIGHBOURS = 5
SAMPLE_SIZE = 2000


def inertia(X: ArrayLike, labels: ArrayLike) -> float:
    """The sum of squared distances from the rows of `X` to their cluster's mean.

    `labels` holds each row's cluster from 0. Noise (-1) is left out. NaN if every row is noise.
    """
    clusters = _measure(X, labels)
    return float(clusters.squares.sum()) if len(clusters.sizes) else math.nan


def davies_bouldin(X: ArrayLike, labels: ArrayLike) -> float:
    """The mean over clusters of the worst (radius + other's radius) / distance. Lower is better.

    `X` and `labels` are as for `inertia`. NaN for under two clusters, or if two centres coincide.
    """
    clusters = _measure(X, labels)
    if len(clusters.sizes) < 2:
        return math.nan
    radii = np.bincount(clusters.labels, np.sqrt(clusters.squares)) / clusters.sizes
    apart = _center_distances(clusters.centers)
    np.fill_diagonal(apart, np.inf)
    if not apart.all():
        return math.nan
    return float(((radii[:, None] + radii) / apart).max(axis=1).mean())


def calinski_harabasz(X: ArrayLike, labels: ArrayLike) -> float:
    """The variance between clusters over the variance within them. Higher is better.

    `X` and `labels` are as for `inertia`. NaN for under two clusters, or if the inertia is 0.
    """
    clusters = _measure(X, labels)
    n_clusters, within = len(clusters.sizes), clusters.squares.sum()
    if n_clusters < 2 or within == 0:
        return math.nan
    between = clusters.sizes @ ((clusters.centers - clusters.middle) ** 2).sum(axis=1)
    return float(between / (n_clusters - 1) / (within / (len(clusters.labels) - n_clusters)))


def i_index(X: ArrayLike, labels: ArrayLike) -> float:
    """Maulik and Bandyopadhyay's (E_1 / E_K * largest distance between centres / K)^2. Higher is better.

    E_K sums the plain distances from the rows to their centres, and E_1 those to the mean of all rows.
    `X` and `labels` are as for `inertia`. NaN for under two clusters, or if the inertia is 0.
    """
    clusters = _measure(X, labels)
    n_clusters, within = len(clusters.sizes), np.sqrt(clusters.squares).sum()
    if n_clusters < 2 or within == 0:
        return math.nan
    as_one = squares_to_centers(clusters.X, np.zeros_like(clusters.labels), clusters.middle[None])
    return float(
        (np.sqrt(as_one).sum() / within * _center_distances(clusters.centers).max() / n_clusters) ** 2
    )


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
        mean: Floats = self.sizes @ self.centers / len(self.labels)
        return mean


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


def _center_distances(centers: Floats) -> Floats:
    """The distances between centres, by subtraction: one far centre must not blur the near ones."""
    return np.array([np.linalg.norm(centers - center, axis=1) for center in centers])


def partition_coefficient(memberships: ArrayLike) -> float:
    """How crisp (rows, clusters) `memberships` are: 1 / clusters if all are even, 1 if no row is shared."""
    shares = check_matrix(memberships)
    return float(np.einsum("ij,ij", shares, shares) / len(shares))


def partition_entropy(memberships: ArrayLike) -> float:
    """How fuzzy (rows, clusters) `memberships` are: 0 if no row is shared, ln(clusters) if all are even."""
    shares = check_matrix(memberships)
    return abs(float(np.einsum("ij,ij", shares, np.log(np.where(shares > 0, shares, 1))) / len(shares)))


def xie_beni(X: ArrayLike, centers: ArrayLike, memberships: ArrayLike, m: float = 2) -> float:
    """The mean fuzzy cost over the squared distance between the closest centres. Lower is better.

    `centers` and (rows, clusters) `memberships` are those of a fit to `X` with the fuzzifier `m`.
    It is NaN for one cluster, and infinite if two centres coincide.
    """
    X, shares = check_matrix(X), check_matrix(memberships)
    centers = check_matrix(centers, n_columns=X.shape[1])
    if shares.shape != (len(X), len(centers)):
        raise InputError(f"memberships must have the shape {len(X), len(centers)}, not {shares.shape}")
    if len(centers) < 2:
        return np.nan
    blocks = Points(X, precise=True).distance_blocks(centers)
    cost = sum(np.vdot(shares[rows].T ** m, block) for rows, block in blocks)
    closest = squared_distances(centers, centers)[np.triu_indices(len(centers), 1)].min()
    return float(cost / (len(X) * closest)) if closest else np.inf


def separation_q(objects: UncertainObjects | ArrayLike, labels: ArrayLike) -> float:
    """Mean expected squared distance between clusters, less that within them, over the largest one.

    The Q of Xiao, He, Wan and Li (2015), signed so that higher is better, from -1 to 1. `objects` are
    `UncertainObjects` or a plain matrix, and `labels` their clusters. Means are over pairs of different
    objects, and noise (-1) is left out. It is NaN for fewer than two clusters.
    """
    objects, labels = check_objects(objects), np.asarray(labels)
    if labels.shape != (len(objects),) or labels.dtype.kind not in "iu":
        raise InputError("labels must hold one whole number per object")
    X, spreads = objects.values[labels >= 0], objects.spreads[labels >= 0]
    _, labels, sizes = np.unique(labels[labels >= 0], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return np.nan
    # Over the ordered pairs of a set of n, the distances sum to 2n x its scatter + 2(n - 1) x its spreads.
    means = cluster_means(X, labels, len(sizes))
    scatters = np.bincount(labels, squares_to_centers(X, labels, means))
    within = 2 * (sizes @ scatters + (sizes - 1) @ np.bincount(labels, spreads))
    squares = squares_to_centers(X, np.zeros_like(labels), X.mean(axis=0, keepdims=True))
    between = 2 * (len(X) * squares.sum() + (len(X) - 1) * spreads.sum()) - within
    difference = between / (sizes @ (len(X) - sizes)) - within / max(sizes @ (sizes - 1), 1)
    largest = _largest_distance(X, spreads, squares)
    return float(difference / largest) if largest > 0 else 0.0


def _largest_distance(X: Floats, spreads: Floats, squares: Floats) -> float:
    """The largest expected squared distance between two objects. `squares` are measured from the mean."""
    # No pair is farther apart than the sum of its two bounds, so the search runs from the rim inwards.
    bounds = 2 * squares + spreads
    rim = np.argsort(-bounds)[:MOST_RIM_OBJECTS]
    points, spreads, bounds = Points(X[rim], precise=True), spreads[rim], bounds[rim]
    largest = 0.0
    for first in range(0, len(rim), TILE):
        end = int(np.count_nonzero(bounds + bounds[first] > largest))
        if end <= first:
            break
        rows = slice(first, first + TILE)
        block = points.probes(points.X[rows]) @ points.data[:, first:end]
        block += spreads[first:end]
        np.fill_diagonal(block, -np.inf)
        largest = max(largest, float((block.max(axis=1) + spreads[rows]).max()))
    return largest


def laplacian_scores(X: ArrayLike, *, seed: int = 0) -> Floats:
    """One score per column: near 0 if neighbours agree on it, near 1 if it is noise, and NaN if constant.

    Neighbours are found in `X` as it is, so scale it first. `seed` fixes the sample of up to 2,000 rows.
    """
    X = check_matrix(X)
    X = X[sample_rows(len(X), SAMPLE_SIZE, np.random.default_rng(seed))]
    X -= X[0].copy()  # so that a constant column has exactly no variance
    scores = np.full(X.shape[1], np.nan)
    if not X.any():
        return scores
    neighbours, distances = nearest_neighbors(X, N_NEIGHBOURS)
    ends = np.sort([np.repeat(np.arange(len(X)), neighbours.shape[1]), neighbours.ravel()], axis=0)
    (first, second), kept = np.unique(ends, axis=1, return_index=True)
    squares = distances.ravel()[kept] ** 2
    # The median sets the heat kernel's width, because one far row would decide the mean.
    links = np.exp(-squares / (np.median(squares[squares > 0]) if squares.any() else 1))
    degrees = np.bincount(first, links, len(X)) + np.bincount(second, links, len(X))
    roughness = links @ (X[first] - X[second]) ** 2
    spread = degrees @ (X - degrees @ X / degrees.sum()) ** 2
    np.divide(roughness, spread, out=scores, where=spread > 0)
    return scores
