"""The rule that gives a new row its nearest fitted row's cluster.

Only the cluster is wanted, not the row. So in a long table two quick looks settle most rows, and the exact
search is left with the close calls.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Flags, Floats, Ints, Progress, cluster_means, no_progress, part_of
from ..distances import Points, runs, squared_distances
from ..parallel import in_parallel
from ..rules import Rule
from . import first_copies
from .index import RowIndex, pair_squares

MANY_ROWS, MOST_LABELS, N_WITNESSES = 50_000, 40, 500
MANY_COLUMNS = 8  # from here on, the index's boxes rule out too few rows to pay
TILE = (64, 2048)  # fitted rows by new rows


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
        limits = np.broadcast_to(np.inf if self.reach is None else np.square(self.reach), len(self.rows))
        kept = first_copies(self.rows, 1)
        labels, is_open = np.empty(len(X), np.intp), np.ones(len(X), bool)
        if len(X) > MANY_ROWS and len(np.unique(self.labels)) <= MOST_LABELS:
            clusters = _Clusters(self.rows[kept], self.labels[kept], limits[kept])
            parts = list(runs(len(X), MANY_ROWS))
            looks = in_parallel(clusters.look_at, (X[part] for part in parts))
            for part, look in zip(parts, looks, strict=True):
                labels[part], is_open[part] = look
                progress(0.5 * part.stop / len(X))
            progress = part_of(progress, 0.5, 1)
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


class _Clusters:
    """The kept rows by label. Each look gives a label for every row of X, and which of them may be wrong."""

    def __init__(self, rows: Floats, labels: Ints, limits: Floats) -> None:
        order = labels.argsort(kind="stable")
        self.rows = rows[order]
        self.names, starts, self.codes = np.unique(labels[order], return_index=True, return_inverse=True)
        self.members = np.split(self.rows, starts[1:])
        self.least_limits = np.where(self.names < 0, np.inf, np.minimum.reduceat(limits[order], starts))
        self.most_limits = np.maximum.reduceat(limits[order], starts)
        self.origin = rows.mean(axis=0)
        self.means = cluster_means(self.rows - self.origin, self.codes, len(starts))
        self.lengths = np.sqrt(squared_distances(self.means, self.means).clip(0)) + 1e-300
        along = np.split((self.rows - self.origin) @ self.means.T, starts[1:])
        # Where the cluster of each column starts, on the line to its mean from that of each row.
        self.starts = np.column_stack([(own[:, [b]] - own).min(axis=0) for b, own in enumerate(along)])
        np.fill_diagonal(self.starts, np.inf)

    def look_at(self, X: Floats) -> tuple[Ints, Flags]:
        labels, is_open = self.by_witnesses(X)
        if X.shape[1] >= MANY_COLUMNS and len(rows := np.flatnonzero(is_open)):
            labels[rows], is_open[rows] = self.by_all_rows(X[rows])
        return labels, is_open

    def by_witnesses(self, X: Floats) -> tuple[Ints, Flags]:
        """The nearest of a few rows will do if, along the lines of means, all others start farther away."""
        witnesses = np.arange(0, len(self.rows), len(self.rows) // N_WITNESSES + 1)
        nearest = witnesses[Points(X).nearest(self.rows[witnesses])[0]]
        places, own = np.arange(len(X)), self.codes[nearest]
        squares, along = 1.001 * pair_squares(X, places, self.rows, nearest), (X - self.origin) @ self.means.T
        room = self.starts[own] - along + along[places, own][:, None]
        is_clear = (room > np.sqrt(squares)[:, None] * self.lengths[own]).all(axis=1)
        return self.names[own], ~is_clear | (squares > self.least_limits[own])

    @np.errstate(over="ignore", invalid="ignore")  # a row too far for float32 only stays open
    def by_all_rows(self, X: Floats) -> tuple[Ints, Flags]:
        """The least distance to each cluster, which takes a third of the time of finding the row too."""
        points = Points(X)
        least = np.full((len(self.names), len(X)), np.inf, points.data.dtype)
        for own, members in zip(least, self.members, strict=True):
            tiles = [points.probes(members[some]) for some in runs(len(members), TILE[0])]
            for rows in runs(len(X), TILE[1]):
                data = np.ascontiguousarray(points.data[:, rows])
                own[rows] = np.min([(tile @ data).min(axis=0) for tile in tiles], axis=0)
        codes, squares = least.argmin(axis=0), least.min(axis=0)
        error = 4 * points.rounding * (np.abs(squares) + points.data[-1]) + 1e-30
        is_alone = np.count_nonzero(least <= squares + error, axis=0) == 1
        is_beyond = squares - error > self.most_limits[codes]
        is_sure = is_alone & (is_beyond | (squares + error <= self.least_limits[codes]))
        return np.where(is_beyond, -1, self.names[codes]), ~is_sure
