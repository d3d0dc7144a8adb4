"""Distinct rows and nearest neighbours."""

import numpy as np

from ..arrays import Floats, Ints, Progress, no_progress
from .index import RowIndex


def distinct_rows(X: Floats) -> tuple[Ints, Ints]:
    """Where each distinct row first occurs, in rising order, and for every row which of those it equals."""
    if np.diff(np.sort(X[:, 0])).all():
        return np.arange(len(X)), np.arange(len(X))
    rows = np.ascontiguousarray(X) + 0.0  # adding zero makes -0.0 equal 0.0
    keys = rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order)[kinds]


def first_copies(X: Floats, most: int) -> Ints:
    """The rows of X without the copies of a row beyond the first `most`, which a search would only tie on."""
    firsts, kinds = distinct_rows(X)
    if most == 1 or len(firsts) == len(X):
        return firsts
    order = np.argsort(kinds, kind="stable")
    copy_number = np.arange(len(X)) - np.searchsorted(kinds[order], kinds[order])
    return np.sort(order[copy_number < most])


def nearest_neighbors(X: Floats, k: int, *, progress: Progress = no_progress) -> tuple[Ints, Floats]:
    """The k nearest other rows of each row and their distances, both (rows, k), nearest first.

    A row is not its own neighbour, but its copies are. k is cut to the number of other rows.
    """
    k = min(k, len(X) - 1)
    kept = first_copies(X, k + 1)
    found, squares = RowIndex(X[kept]).nearest(X, k + 1, progress=progress)
    found = kept[found]
    others = found != np.arange(len(X))[:, None]
    others[others.all(axis=1), -1] = False
    return found[others].reshape(len(X), k), np.sqrt(squares[others].reshape(len(X), k))


def core_squares(
    X: Floats, min_samples: int, *, queries: Floats | None = None, progress: Progress = no_progress
) -> Floats:
    """The squared radius around each row (or each of `queries`) that holds `min_samples` rows of X."""
    index = RowIndex(X[first_copies(X, min_samples)])
    return index.kth_costs(X if queries is None else queries, min(min_samples, len(X)), progress=progress)
