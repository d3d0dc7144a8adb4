"""What the tree and density methods share: they fit at most a sample, and its rows place the others."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Floats, Ints, Progress, cluster_means, sample_rows
from ..checks import check_count, count_distinct_rows
from ..neighbors import distinct_rows
from ..neighbors.index import pair_squares
from ..neighbors.linkage import cut
from ..neighbors.nearest_row import NearestRow
from ..result import Clustering


def rows_to_fit(X: Floats, max_rows: int, seed: int, n_distinct: int = 1) -> Ints:
    """All rows, or a random `max_rows` of them, topped up if they hold fewer than `n_distinct` kinds."""
    check_count("max_rows", max_rows, least=max(2, n_distinct))
    rows = sample_rows(len(X), max_rows, np.random.default_rng(seed))
    if count_distinct_rows(X[rows], enough=n_distinct) < n_distinct:
        return np.union1d(rows, distinct_rows(X)[0][:n_distinct])
    return rows


def scaled_count(count: int, share: float) -> int:
    """What `count` rows of a table come to in a sample; not below 5, as fewer say nothing about density."""
    return max(round(count * share), min(count, 5))


def clustering_from_tree(
    X: Floats, fitted: Ints, merges: Floats, n_clusters: int, progress: Progress
) -> Clustering:
    """The result of cutting the tree of the `fitted` rows."""
    labels = cut(merges, n_clusters)
    return clustering_from_rows(X, fitted, labels, NearestRow(X[fitted], labels), progress, merges=merges)


def clustering_from_rows(
    X: Floats,
    fitted: Ints,
    labels: Ints,
    rule: NearestRow,
    progress: Progress,
    *,
    merges: Floats | None = None,
    chosen: Mapping[str, float] | None = None,
) -> Clustering:
    """The result for all of X, given the `labels` of the `fitted` rows.

    Its objective is the sum of squared distances to the cluster means, noise left out.
    """
    sampled = len(fitted) < len(X)
    if sampled:
        labels = rule.assign(X, progress)
    centers = cluster_means(X, labels, int(labels.max()) + 1)
    progress(1.0)
    return Clustering(
        labels=labels,
        centers=centers,
        objective=_sum_of_squares(X, labels, centers),
        n_iter=1,
        converged=True,
        rule=rule,
        merges=merges,
        sample_size=len(fitted) if sampled else None,
        chosen=chosen or {},
    ).numbered_by_size()


def _sum_of_squares(X: Floats, labels: Ints, centers: Floats) -> float:
    members = np.flatnonzero(labels >= 0)
    return float(pair_squares(X, members, centers, labels[members]).sum())
