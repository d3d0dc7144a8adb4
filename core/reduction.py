"""Attribute reduction: a few columns that together tell as much about a target as all of them do."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints, Progress, no_progress, sample_rows
from .checks import InputError, check_count, check_matrix, count_distinct_rows
from .methods.kmeans import kmeans
from .metrics.external import entropy

N_BINS = 5
SAMPLE_SIZE = 5000


def reduce_attributes(
    X: ArrayLike,
    target: ArrayLike | None = None,
    *,
    n_clusters: int = 3,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Ints:
    """Choose a few columns that together tell as much about a target as all of them do.

    Clusters found on columns that were chosen by the true classes must not be scored against those classes.

    Parameters
    ----------
    X, target, n_clusters : (rows, columns), and a class per row; by default k-means' `n_clusters` clusters.
    seed, progress : fixes the sample of up to 5,000 rows and k-means; is called with the share done.

    Returns
    -------
    The indices of the columns to keep, in the order of choice; all of them if none tells anything.
    """
    X = check_matrix(X)
    check_count("n_clusters", n_clusters)
    rows = sample_rows(len(X), SAMPLE_SIZE, np.random.default_rng(seed))
    sample = X[rows]
    if target is None:
        classes = kmeans(sample, count_distinct_rows(sample, enough=n_clusters), seed=seed).labels
    elif np.shape(target) == (len(X),):
        classes = _numbered(np.asarray(target)[rows])
    else:
        raise InputError(f"target must hold one value per row of X, but its shape is {np.shape(target)}")

    bins = np.array([_equal_count_bins(column) for column in sample.T])
    relevance, redundancy = _information(bins, classes), np.zeros(len(bins))
    goal = _uncertainty(classes, _numbered(bins.T))
    if goal >= entropy(np.bincount(classes)) - 1e-9:
        return np.arange(len(bins))  # no column says anything about the target, so none can be preferred
    kept: list[int] = []
    cells: Ints = np.zeros(
        len(rows), np.intp
    )  # rows share a cell while the kept columns cannot tell them apart
    useless = np.ptp(bins, axis=1) == 0
    while _uncertainty(classes, cells) > goal + 1e-9:
        progress(float(useless.mean()))
        column = int(np.where(useless, -np.inf, relevance - redundancy / max(len(kept), 1)).argmax())
        useless[column] = True
        finer = _numbered(cells * N_BINS + bins[column])
        if finer.max() > cells.max():  # a column that tells no more rows apart only repeats the kept ones
            kept.append(column)
            cells = finer
            redundancy += _information(bins, bins[column])
    return np.array(kept)


def _equal_count_bins(column: Floats) -> Ints:
    """Ties share a bin. A column of few values gets a bin for each, however rare."""
    _, levels, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(counts) <= N_BINS:
        return levels
    bins: Ints = (N_BINS * (2 * counts.cumsum() - counts) // (2 * len(column)))[levels]
    return bins


def _numbered(values: Ints) -> Ints:
    """Distinct values, or distinct rows, numbered from 0."""
    return np.unique(values, axis=0, return_inverse=True)[1].ravel()


def _uncertainty(classes: Ints, cells: Ints) -> float:
    """The entropy of the classes that is left once a row's cell is known."""
    return entropy(np.unique_counts(cells * len(cells) + classes).counts) - entropy(np.bincount(cells))


def _information(bins: Ints, other: Ints) -> Floats:
    """The mutual information of each column of bins, given as a row, with `other`."""
    apart = entropy(np.bincount(other))
    return np.array(
        [apart + entropy(np.bincount(row)) - entropy(np.bincount(other * N_BINS + row)) for row in bins]
    )
