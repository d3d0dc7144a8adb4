"""PCA-weighted k-means with an adaptive number of clusters (Pan, Zhou, Wu and Wang, 2017)."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, Progress, cluster_means, no_progress, part_of, sample_rows
from ..checks import check_count, check_matrix, check_n_clusters, check_share, count_distinct_rows
from ..distances import Points, squared_lengths
from ..metrics.internal import davies_bouldin, squares_to_centers
from ..projection import Projection, pca
from ..result import Clustering, remembers_columns
from ..rules import Projected
from .kmeans import kmeans

# The farthest pair is sought among this many rows, the farthest from the mean.
PAIR_CANDIDATES = 2000
TRAIN_SHARE, VARIANCE_KEPT = 0.5, 0.95


@remembers_columns
def pca_weighted_kmeans(
    X: ArrayLike,
    *,
    n_clusters: int | None = None,
    train_share: float = TRAIN_SHARE,
    variance_kept: float = VARIANCE_KEPT,
    per_column: bool = False,
    max_iter: int = 300,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """k-means on the leading principal components, each weighted by its share of the variance.

    Parameters
    ----------
    X, n_clusters : (rows, columns), and the count; None adds centres while the Davies-Bouldin index falls.
    train_share : the random share of the rows that gives the components, the starts and their number.
    variance_kept : the share of the variance that the kept components must reach.
    per_column : scale each column by its own range first, instead of all by the table's.
    max_iter, seed, progress : the most Lloyd steps; fixes the training rows; is called with the share done.

    Returns
    -------
    A `Clustering` with `feature_weights`. Its objective is the inertia on the weighted components.

    References
    ----------
    Pan, Zhou, Wu and Wang (2017).
    """
    X = check_matrix(X)
    check_share("train_share", train_share)
    check_share("variance_kept", variance_kept)
    check_count("max_iter", max_iter)
    if n_clusters is not None:
        check_n_clusters(X, n_clusters)
    training = learn(X, n_clusters, train_share, variance_kept, per_column, seed, part_of(progress, 0, 0.4))
    weighted, loadings, shares = training.weighted, training.loadings, training.weighted.variance_shares
    Z = weighted.transform(X)
    starts = Z[training.start_rows]
    fit = kmeans(Z, len(starts), init=starts, max_iter=max_iter, progress=part_of(progress, 0.4, 1))
    centers = cluster_means(X, fit.labels, fit.n_clusters)
    # Lloyd moves the centres along the kept components only, so the path is drawn back from where they end.
    path, back = fit.center_history, (loadings / np.sqrt(shares)).T * training.spans
    return replace(
        fit,
        centers=centers,
        rule=Projected(weighted.origin, weighted.axes, fit.rule),
        feature_weights=loadings**2 @ shares / shares.sum(),
        center_history=None if path is None else centers + (path - fit.centers) @ back,
        chosen={"n_components": len(shares), "variance_kept": float(shares.sum())},
    ).numbered_by_size()


class Training(NamedTuple):
    """What the paper's first two stages learn from the training rows."""

    spans: Floats  # what each column is divided by
    contributions: Floats  # of every component, kept or not
    loadings: Floats  # (columns, kept components)
    weighted: Projection  # from X to the weighted components
    start_rows: Ints  # the initial centres, as rows of X


def learn(
    X: Floats,
    n_clusters: int | None,
    train_share: float = TRAIN_SHARE,
    variance_kept: float = VARIANCE_KEPT,
    per_column: bool = False,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Training:
    """The stages before Lloyd's algorithm, for arguments that `pca_weighted_kmeans` would accept."""
    spans = np.ptp(X, axis=0 if per_column else None) * np.ones(X.shape[1])
    spans[spans == 0] = 1
    rows = sample_rows(len(X), math.ceil(train_share * len(X)), np.random.default_rng(seed))
    least = n_clusters or 2
    if count_distinct_rows(X[rows], enough=least) < least:
        rows = np.arange(len(X))
    every, kept = _components(X[rows] / spans, variance_kept, least)
    loadings, shares = kept.axes, kept.variance_shares
    weighted = Projection(kept.origin * spans, loadings * np.sqrt(shares) / spans[:, None], shares)
    progress(0.25)

    most = count_distinct_rows(X[rows], enough=n_clusters or max(2, math.isqrt(len(rows))))
    starts = _starts(weighted.transform(X[rows]), most, n_clusters is None, part_of(progress, 0.25, 1))
    return Training(spans, every.variance_shares, loadings, weighted, rows[starts])


def _components(train: Floats, variance_kept: float, n_distinct: int) -> tuple[Projection, Projection]:
    """All components, and the fewest that reach `variance_kept` and leave enough rows distinct."""
    every = pca(train)
    shares = every.variance_shares if every.variance_shares.any() else np.ones(1)
    for goal in (variance_kept, 1):
        count = 1 + np.count_nonzero(shares.cumsum()[:-1] < goal - 1e-12)
        leading = Projection(every.origin, every.axes[:, :count], shares[:count])
        if count_distinct_rows(leading.transform(train), enough=n_distinct) == n_distinct:
            break
    return every, leading


def _starts(Z: Floats, most: int, adaptive: bool, progress: Progress) -> list[int]:
    """Up to `most` far-flung rows. If `adaptive`, one is added only while the Davies-Bouldin index falls."""
    rows: list[int] = []
    lowest = math.inf
    for row, labels in islice(_farthest_first(Z), most):
        progress(len(rows) / most)
        if adaptive and rows:
            index = davies_bouldin(Z, labels)
            if len(rows) >= 2 and not index < lowest:
                break
            lowest = index
        rows.append(row)
    return rows


def _farthest_first(Z: Floats) -> Iterator[tuple[int, Ints]]:
    """The farthest pair and then each row farthest from those before it, with the partition they give."""
    everywhere = np.zeros(len(Z), np.intp)
    row, labels, nearest = _end_of_farthest_pair(Z), everywhere, np.full(len(Z), np.inf)
    for number in range(len(Z)):
        squares = squares_to_centers(Z, everywhere, Z[[row]])
        labels, nearest = np.where(squares < nearest, number, labels), np.minimum(squares, nearest)
        yield row, labels
        row = int(nearest.argmax())
        if nearest[row] == 0:
            return


def _end_of_farthest_pair(Z: Floats) -> int:
    count = min(PAIR_CANDIDATES, len(Z))
    outermost = np.argpartition(squared_lengths(Z), -count)[-count:]
    blocks = Points(Z[outermost], precise=True).distance_blocks(Z[outermost])
    return int(outermost[np.concatenate([block.max(axis=0) for _, block in blocks]).argmax()])
