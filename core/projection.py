"""Principal components: the directions along which the rows spread most."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats
from .checks import check_count, check_matrix
from .distances import BLOCK_CELLS, runs

# Thinner blocks than this would spend their time adding up products instead of making them.
LEAST_BLOCK = 512
# Above this many rows and columns, a few components are found by iteration instead of finding them all.
EXACT_SIZE = 1000
KRYLOV_STEPS, KRYLOV_SPARES = 30, 5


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
