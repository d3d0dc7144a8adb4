"""The silhouette of a row: (b - a) / max(a, b).

a is its mean distance to the other rows of its cluster, and b to the rows of the nearest other cluster.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints, Progress, cluster_sizes, no_progress, sample_rows
from ..checks import InputError, check_count, check_matrix

SAMPLE_SIZE = 5_000
# A cluster with fewer rows than this in the sample is topped up, so that distances to it can be measured.
LEAST_PER_CLUSTER = 20
TILE_HEIGHT, TILE_WIDTH = 128, 512


def silhouette(X: ArrayLike, labels: ArrayLike, *, progress: Progress = no_progress) -> Floats:
    """The exact silhouette of each row. A row alone in its cluster scores 0.

    Noise (-1) is left out and scores NaN, as does every row if there are under two clusters.
    """
    X = check_matrix(X)
    scores: Floats = sampled_silhouettes(X, [labels], size=len(X), progress=progress)[1][0]
    return scores


def sampled_silhouettes(
    X: ArrayLike,
    labelings: Iterable[ArrayLike],
    *,
    size: int = SAMPLE_SIZE,
    seed: int = 0,
    progress: Progress = no_progress,
) -> tuple[Ints, Floats]:
    """A uniform sample of rows, and their silhouettes as (labelings, rows). Exact up to `size` rows.

    Each labeling is read once and let go, so `labelings` may be a generator.
    """
    X = check_matrix(X)
    check_count("size", size)
    rng = np.random.default_rng(seed)
    sample = sample_rows(len(X), size, rng)
    members = [_members(_numbered(labels, len(X)), sample, rng) for labels in labelings]
    rows = np.unique(np.concatenate([sample, *(own for own, _ in members)]))
    clusters = np.full((len(members), len(rows)), -1)
    for labeling, (own, labels) in zip(clusters, members, strict=True):
        labeling[np.searchsorted(rows, own)] = labels
    return sample, _silhouettes(X[rows], clusters, progress)[:, np.searchsorted(rows, sample)]


def _numbered(labels: ArrayLike, n_rows: int) -> Ints:
    """The labels as small numbers from 0, with noise still at -1. Some numbers may be unused."""
    labels = np.asarray(labels)
    if labels.shape != (n_rows,) or labels.dtype.kind not in "iub":
        raise InputError(f"labels must be {n_rows} whole numbers, one for each row")
    if labels.min() >= -1 and labels.max() < n_rows:
        return labels.astype(np.intp, copy=False)
    return np.where(labels == -1, -1, np.unique(labels, return_inverse=True)[1])


def _members(labels: Ints, sample: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The rows that stand for the clusters of one labeling, and their clusters counted from 0."""
    sizes = cluster_sizes(labels)
    scarce = cluster_sizes(labels[sample], len(sizes)) < np.minimum(sizes, LEAST_PER_CLUSTER)
    rows = sample[labels[sample] >= 0]
    if scarce.any():
        spare = rng.permutation(np.flatnonzero(np.append(scarce, False)[labels]))
        spare = spare[np.argsort(labels[spare], kind="stable")]
        rank = np.arange(len(spare)) - np.searchsorted(labels[spare], labels[spare])
        # Shattering a table into specks must not turn the sample into the whole table.
        each = np.clip(len(sample) // scarce.sum(), 2, LEAST_PER_CLUSTER)
        rows = np.union1d(rows, spare[rank < each])
    return rows, np.unique(labels[rows], return_inverse=True)[1]


def _silhouettes(X: Floats, clusters: Ints, progress: Progress) -> Floats:
    """Exact silhouettes for (labelings, rows) clusters that are counted from 0 without gaps."""
    scores = np.full(clusters.shape, np.nan)
    counts = clusters.max(axis=1) + 1
    scored = np.flatnonzero(counts >= 2)
    if len(scored) == 0:
        return scores
    order = np.lexsort(clusters[np.argsort(counts)])
    clusters = clusters[:, order]
    belongs = np.concatenate([clusters[i] == np.arange(counts[i])[:, None] for i in scored])
    sums = _distance_sums(X[order], belongs, clusters[counts.argmax()], progress)
    for i, own_sums in zip(scored, np.split(sums, np.cumsum(counts[scored])[:-1]), strict=True):
        scores[i, order] = _scores(own_sums, clusters[i])
    return scores


def _distance_sums(X: Floats, belongs: Flags, groups: Ints, progress: Progress) -> Floats:
    """Each row's summed distance to each cluster, as (clusters, rows). Each pair is measured once."""
    sums = np.zeros(belongs.shape)
    for rows, columns, distances in _upper_tiles(X, groups, progress):
        present = np.flatnonzero(belongs[:, rows].any(axis=1))
        sums[present, columns] += belongs[present, rows] @ distances
        if columns != rows:
            present = np.flatnonzero(belongs[:, columns].any(axis=1))
            sums[present, rows] += belongs[present, columns] @ distances.T
    return sums


def _upper_tiles(X: Floats, groups: Ints, progress: Progress) -> Iterator[tuple[slice, slice, Floats]]:
    from ..distances import Points

    edges = [*range(0, len(X), TILE_HEIGHT), len(X)]
    points = Points(X, precise=True)
    for start, end in pairwise(edges):
        progress(1 - (1 - start / len(X)) ** 2)
        probes = points.probes(X[start:end])
        for left, right in pairwise([start, *range(end, len(X), TILE_WIDTH), len(X)]):
            tile = probes @ points.data[:, left:right]
            if left == start:
                np.fill_diagonal(tile, 0)
            yield slice(start, end), slice(left, right), np.sqrt(np.abs(tile, out=tile), out=tile)


def _scores(sums: Floats, labels: Ints) -> Floats:
    sizes = cluster_sizes(labels)
    own = labels, np.arange(len(labels))
    within = sums[own] / np.maximum(sizes[labels] - 1, 1)
    sums[own] = np.inf
    sums /= sizes[:, None]
    between = sums.min(axis=0)
    larger = np.maximum(within, between)
    scores = np.where(labels < 0, np.nan, 0.0)
    np.divide(between - within, larger, out=scores, where=(labels >= 0) & (sizes[labels] > 1) & (larger > 0))
    return scores
