"""Distinct rows, nearest neighbours, and the rule that gives a new row its nearest fitted row's cluster."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Flags, Floats, Ints, Progress, cluster_means, no_progress
from ..distances import Points, runs, squared_distances
from ..rules import Rule
from .index import RowIndex, pair_squares

MANY_ROWS, MOST_LABELS, N_WITNESSES = 50_000, 40, 500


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


@dataclass(frozen=True, eq=False)
class NearestRow(Rule):
    """A row takes the label of the nearest kept row, or is noise if that lies beyond its `reach`."""

    kind = "nearest_row"
    rows: Floats
    labels: Ints  # -1 for a kept row that is noise
    reach: float | Floats | None = None  # one distance, or one for each kept row

    def assign(self, X: Floats, progress: Progress = no_progress) -> Ints:
        if len(self.rows) == 0:
            return np.full(len(X), -1)
        kept = first_copies(self.rows, 1)
        limits = np.broadcast_to(np.inf if self.reach is None else np.square(self.reach), len(self.rows))
        labels: Ints = np.empty(len(X), np.intp)
        is_open: Flags = np.ones(len(X), bool)
        if len(X) > MANY_ROWS and 1 < len(np.unique(self.labels)) <= MOST_LABELS:
            labels, is_open = _beyond_doubt(self.rows, self.labels, limits, X)
        if is_open.any():
            queries = X if is_open.all() else X[is_open]
            found, squares = RowIndex(self.rows[kept]).nearest(
                queries, 1, limit=limits.max(), progress=progress
            )
            nearest = kept[found[:, 0]]
            labels[is_open] = np.where(squares[:, 0] <= limits[nearest], self.labels[nearest], -1)
        return labels

    def reordered(self, order: Ints) -> Self:
        return replace(self, labels=np.append(np.argsort(order), -1)[self.labels])


def _beyond_doubt(rows: Floats, labels: Ints, limits: Floats, X: Floats) -> tuple[Ints, Flags]:
    """Each row of X takes the label of the nearest of a few `rows`. Gives those, and which may be wrong.

    One is right if, along the line between their means, all other clusters start farther away than that.
    """
    names, codes = np.unique(labels, return_inverse=True)
    origin, witnesses = rows.mean(axis=0), np.arange(0, len(rows), len(rows) // N_WITNESSES + 1)
    means = cluster_means(rows - origin, codes, len(names))
    lengths = np.sqrt(squared_distances(means, means).clip(0)) + 1e-300
    along = (rows - origin) @ means.T
    starts = np.column_stack(
        [(own[:, [b]] - own).min(axis=0) for b in range(len(names)) for own in [along[codes == b]]]
    )
    np.fill_diagonal(starts, np.inf)
    least_limits = np.array([limits[codes == code].min() for code in range(len(names))])
    found, is_open = np.empty(len(X), np.intp), np.empty(len(X), bool)
    for part in runs(len(X), MANY_ROWS):
        nearest = witnesses[Points(X[part]).nearest(rows[witnesses])[0]]
        places, own = np.arange(len(nearest)), codes[nearest]
        squares, along = 1.001 * pair_squares(X[part], places, rows, nearest), (X[part] - origin) @ means.T
        room = starts[own] - along + along[places, own][:, None]
        is_clear = (room > np.sqrt(squares)[:, None] * lengths[own]).all(axis=1)
        found[part], is_open[part] = names[own], ~is_clear | (squares > least_limits[own])
    return found, is_open
