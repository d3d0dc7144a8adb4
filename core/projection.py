"""Fewer columns: principal components, and attribute reduction, which keeps a few of the given ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints, Progress, no_progress, sample_rows
from .checks import InputError, check_count, check_matrix, count_distinct_rows
from .distances import BLOCK_CELLS, runs
from .methods.kmeans import kmeans
from .metrics.external import entropy

# Thinner blocks than this would spend their time adding up products instead of making them.
LEAST_BLOCK = 512
# Above this many rows and columns, a few components are found by iteration instead of finding them all.
EXACT_SIZE = 1000
KRYLOV_STEPS, KRYLOV_SPARES = 30, 5

N_BINS = 5
FEW_ROWS = 200
SAMPLE_SIZE = 5000


@dataclass(frozen=True, eq=False)
class Projection:
    origin: Floats  # the mean row
    axes: Floats  # (columns, components); the largest entry of each is positive
    variance_shares: Floats  # per component, of the whole table's variance; zeros if there is none

    def transform(self, X: ArrayLike) -> Floats:
        """The rows' coordinates along the axes, as (rows, components)."""
        X = check_matrix(X, n_columns=len(self.origin))
        scores = np.empty((len(X), self.axes.shape[1]))
        for rows in _runs(*X.shape):
            scores[rows] = (X[rows] - self.origin) @ self.axes
        return scores


def pca(X: ArrayLike, n_components: int | None = None) -> Projection:
    """The first principal components.

    Parameters
    ----------
    X, n_components : (rows, columns), centred here but not scaled; at most and by default its smaller side.

    Returns
    -------
    A `Projection`, with `origin`, `axes` as (columns, components), `variance_shares` and `transform(X)`.
    """
    X = check_matrix(X)
    if n_components is not None:
        check_count("n_components", n_components)
    count = min(*X.shape, n_components or len(X))
    origin = _mean_row(X)
    find_axes = _axes_from_columns if X.shape[1] <= len(X) else _axes_from_rows
    axes, shares = find_axes(X, origin, count)
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
    return Projection(origin, axes * signs, shares)


def _runs(length: int, breadth: int) -> Iterator[slice]:
    return runs(length, max(LEAST_BLOCK, BLOCK_CELLS // breadth))


def _mean_row(X: Floats) -> Floats:
    """Measured from the first row, so that a constant column centres to exactly zero."""
    offsets = (X[rows] - X[0] for rows in _runs(*X.shape))
    mean: Floats = X[0] + sum(np.ones(len(block)) @ block for block in offsets) / len(X)
    return mean


def _axes_from_columns(X: Floats, origin: Floats, count: int) -> tuple[Floats, Floats]:
    scatter = np.zeros((X.shape[1], X.shape[1]))
    for rows in _runs(*X.shape):
        block = X[rows] - origin
        scatter += block.T @ block
    return _leading(scatter, count)


def _axes_from_rows(X: Floats, origin: Floats, count: int) -> tuple[Floats, Floats]:
    """With more columns than rows, the rows' products are the smaller matrix with the same eigenvalues."""
    strips = list(_runs(X.shape[1], len(X)))
    products = np.zeros((len(X), len(X)))
    for columns in strips:
        block = X[:, columns] - origin[columns]
        products += block @ block.T
    mixes, shares = _leading(products, count)
    axes = np.concatenate([(X[:, columns] - origin[columns]).T @ mixes for columns in strips])
    # QR gives unit axes at right angles even for components that hold no variance.
    return np.linalg.qr(axes).Q, shares


def _leading(scatter: Floats, count: int) -> tuple[Floats, Floats]:
    """The first eigenvectors, and their eigenvalues as shares of the total."""
    if len(scatter) > max(EXACT_SIZE, 2 * KRYLOV_STEPS * (count + KRYLOV_SPARES)):
        basis = _krylov_basis(scatter, count + KRYLOV_SPARES)
        values, mixes = np.linalg.eigh(basis.T @ scatter @ basis)
        vectors = basis @ mixes
    else:
        values, vectors = np.linalg.eigh(scatter)
    return vectors[:, ::-1][:, :count], np.maximum(values[::-1][:count], 0) / (np.trace(scatter) or 1)


def _krylov_basis(scatter: Floats, width: int) -> Floats:
    """Orthonormal columns that span a random block times rising powers of `scatter`.

    The leading eigenvectors lie in that small space, all but exactly.
    """
    blocks = [np.linalg.qr(np.random.default_rng(0).standard_normal((len(scatter), width))).Q]
    for _ in range(KRYLOV_STEPS - 1):
        known, block = np.hstack(blocks), scatter @ blocks[-1]
        for _ in range(2):  # the second pass removes what rounding left of the first
            block = np.linalg.qr(block - known @ (known.T @ block)).Q
        blocks.append(block)
    return np.linalg.qr(np.hstack(blocks)).Q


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


def main_axes(centred: Floats, most: int) -> Floats:
    """The first principal axes. A wide table is first narrowed by a few rounds of subspace iteration."""
    if centred.shape[1] <= most:
        return np.eye(centred.shape[1])
    if centred.shape[1] <= 4 * most or len(centred) <= FEW_ROWS:
        return pca(centred, most).axes
    # A start from some of the rows would leave those standing out, as if they were a group.
    basis = centred.T @ np.random.default_rng(0).standard_normal((len(centred), 2 * most))
    for _ in range(3):
        basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
    axes: Floats = basis @ pca(centred @ basis, most).axes
    return axes
