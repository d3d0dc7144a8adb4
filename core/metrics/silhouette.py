"""The silhouette of a row: (b - a) / max(a, b).

a is its mean distance to the other rows of its cluster, and b to the rows of the nearest other cluster.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, Progress, cluster_sizes, no_progress, sample_rows
from ..checks import InputError, check_count, check_matrix
from ..distances import Points, runs

SAMPLE_SIZE = 5_000
# A cluster with fewer rows than this in the sample is topped up, so that distances to it can be measured.
LEAST_PER_CLUSTER = 20
FLOAT64_ROWS = 2_000
TILE = 256
MOST_SUMS = 2_000_000


def silhouette(X: ArrayLike, labels: ArrayLike, *, progress: Progress = no_progress) -> Floats:
    """The exact silhouette of each row of `X`, from -1 to 1. A row alone in its cluster scores 0.

    `labels` holds each row's cluster. Noise (-1) is left out and scores NaN, as does every row if there are
    under two clusters. `progress` is called with the share done; the time grows with the square of the rows.
    """
    X = check_matrix(X)
    scores: Floats = sampled_silhouettes(X, [labels], size=len(X), progress=progress)[1][0]
    return scores


def affordable_rows(X: Floats, most: int = SAMPLE_SIZE) -> int:
    """How many rows to score. The work is their square times the columns."""
    return int(np.clip(40_000 / X.shape[1] ** 0.5, 500, most))


def sampled_silhouettes(
    X: ArrayLike,
    labelings: Iterable[ArrayLike],
    *,
    size: int = SAMPLE_SIZE,
    seed: int = 0,
    progress: Progress = no_progress,
) -> tuple[Ints, Floats]:
    """The silhouettes of many labelings, on one uniform sample of rows. They are exact up to `size` rows.

    Parameters
    ----------
    X, labelings : (rows, columns), and arrays of labels. Each is read once, so a generator will do.
    size, seed, progress : the most rows to score; fixes which; is called with the share done.

    Returns
    -------
    The indices of the sampled rows, and their silhouettes as (labelings, rows); NaN for noise.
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


def _silhouettes(X: Floats, labelings: Ints, progress: Progress) -> Floats:
    """Exact silhouettes for (labelings, rows) clusters that are counted consecutively from 0."""
    scores = np.full(labelings.shape, np.nan)
    counts = labelings.max(axis=1, initial=-1) + 1
    if counts.max(initial=0) < 2:
        return scores
    # Sorted by cluster, the finest labeling first, a tile of rows meets only a few of the clusters.
    order = np.lexsort(labelings[counts.argsort()])
    labelings, ends = labelings[:, order], counts.cumsum()
    clusters = np.where(labelings < 0, -1, labelings + (ends - counts)[:, None])
    for rows, sums in _distance_sums(X[order], clusters, progress):
        for i in np.flatnonzero(counts >= 2):
            own_sums = sums[ends[i] - counts[i] : ends[i]]
            scores[i, order[rows]] = _scores(own_sums, labelings[i, rows], cluster_sizes(labelings[i]))
    return scores


@dataclass(frozen=True, eq=False)
class _Tile:
    rows: slice
    clusters: Ints  # those that have rows here
    members: Floats  # (those clusters, rows): 1 where the row belongs


def _distance_sums(X: Floats, clusters: Ints, progress: Progress) -> Iterator[tuple[slice, Floats]]:
    """Bands of rows, and their summed distances to each cluster as (clusters, rows).

    Within a band each pair is measured once. All rows are one band unless there are very many clusters.
    """
    points, n_clusters = Points(X, precise=True), int(clusters.max()) + 1
    # Roots take most of the time. Once the squares are right, float32 roots are good to seven digits.
    dtype: type[np.floating] = np.float32 if len(X) > FLOAT64_ROWS and points.fit_float32() else np.float64
    tiles = [_tile(rows, clusters[:, rows], dtype) for rows in runs(len(X), TILE)]
    for part in runs(len(tiles), MOST_SUMS // (n_clusters * TILE)):
        band, outside = tiles[part], tiles[: part.start] + tiles[part.stop :]
        sums = [np.zeros((n_clusters, tile.members.shape[1])) for tile in band]
        for i, tile in enumerate(band):
            progress((part.start + i * (2 - i / len(band))) / len(tiles))
            for j, other in enumerate(band[i:] + outside, i):
                distances = points.distances(X[other.rows], tile.rows).astype(dtype, copy=False)
                np.sqrt(distances, out=distances)
                sums[i][other.clusters] += other.members @ distances
                if i < j < len(band):
                    sums[j][tile.clusters] += tile.members @ distances.T
        yield slice(band[0].rows.start, band[-1].rows.stop), np.hstack(sums)


def _tile(rows: slice, clusters: Ints, dtype: type[np.floating]) -> _Tile:
    present = np.unique(clusters[clusters >= 0])
    return _Tile(rows, present, (clusters == present[:, None, None]).any(axis=1).astype(dtype))


def _scores(sums: Floats, labels: Ints, sizes: Ints) -> Floats:
    own = labels, np.arange(len(labels))
    within = sums[own] / np.maximum(sizes[labels] - 1, 1)
    sums[own] = np.inf
    sums /= sizes[:, None]
    between = sums.min(axis=0)
    larger = np.maximum(within, between)
    scores = np.where(labels < 0, np.nan, 0.0)
    np.divide(between - within, larger, out=scores, where=(labels >= 0) & (sizes[labels] > 1) & (larger > 0))
    return scores
