"""Exact nearest-row search, for the methods that look at neighbours rather than centres.

Rows are cut into cells with bounding boxes. For one cell of queries, the boxes rule out most rows, a
float32 product shortlists the rest, and only the shortlist is measured exactly. So the answer does not
depend on rounding, on the table's offset or on the other queries.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints, Progress, no_progress

INDEX_CELL_ROWS = 96
QUERY_CELL_ROWS = 256
FIRST_LOOK_ROWS = 512
PRODUCT_CELLS = 1_000_000
# Scaled squares stay far below this, so it marks a pair that must not be chosen.
BARRED = 1e30


def split_into_cells(X: Floats, most_rows: int) -> list[Ints]:
    """Row numbers in compact groups, cut again and again at the mean of the most spread column."""
    cells, pending = [], [np.arange(len(X))]
    while pending:
        rows = pending.pop()
        if len(rows) <= most_rows:
            cells.append(rows)
            continue
        glimpse = X[rows[:: len(rows) // 64 + 1]]
        glimpse = glimpse - glimpse.sum(axis=0) / len(glimpse)
        values = X[rows, np.einsum("ij,ij->j", glimpse, glimpse).argmax()]
        low = values < values.sum() / len(rows)
        if not 0 < np.count_nonzero(low) < len(rows):
            low = np.arange(len(rows)) < len(rows) // 2
        pending += [rows[low], rows[~low]]
    return cells


def pair_squares(A: Floats, first: Ints, B: Floats, second: Ints) -> Floats:
    """The squared distance of each pair `A[first]`, `B[second]`, from the differences themselves."""
    squares = np.empty(len(first))
    step = max(1, 50_000 // A.shape[1])
    for start in range(0, len(first), step):
        pairs = slice(start, start + step)
        gaps = A.take(first[pairs], axis=0) - B.take(second[pairs], axis=0)
        # A running sum adds in one fixed order, so pairs that tie do so on every machine.
        squares[pairs] = np.cumsum(gaps * gaps, axis=1)[:, -1]
    return squares


@dataclass(frozen=True)
class Queries:
    rows: Floats
    limits: Floats  # per query, the largest square that is of interest
    groups: Ints | None

    def __getitem__(self, which: Ints | slice) -> "Queries":
        return Queries(
            self.rows[which], self.limits[which], None if self.groups is None else self.groups[which]
        )


class RowIndex:
    """The rows of X, ready to be searched. A row counts as no nearer than the square in its `floors`."""

    def __init__(self, X: Floats, floors: Floats | None = None) -> None:
        self.X, self.floors = np.ascontiguousarray(X), floors
        cells = split_into_cells(self.X, INDEX_CELL_ROWS)
        self.order = np.concatenate(cells)
        self.cell_sizes = np.array([len(cell) for cell in cells])
        self.columns = np.ascontiguousarray(self.X[self.order].T)
        starts = np.cumsum(self.cell_sizes) - self.cell_sizes
        self.low = np.minimum.reduceat(self.columns, starts, axis=1)
        self.high = np.maximum.reduceat(self.columns, starts, axis=1)

    def nearest(
        self,
        queries: Floats,
        k: int,
        *,
        limit: float | Floats = np.inf,
        groups: tuple[Ints, Ints] | None = None,
        progress: Progress = no_progress,
    ) -> tuple[Ints, Floats]:
        """The k nearest rows of each query and their squared distances, nearest first, ties by row number.

        Places that no row fills within the square `limit` hold -1 and infinity. With `groups`, a pair of
        (the queries' groups, the rows' groups), a query sees only the rows of other groups.
        """
        found, squares = np.full((len(queries), k), -1), np.full((len(queries), k), np.inf)
        for rows, *answer in self.nearest_by_cell(queries, k, limit=limit, groups=groups, progress=progress):
            found[rows], squares[rows] = answer
        return found, squares

    def nearest_by_cell(
        self,
        queries: Floats,
        k: int,
        *,
        limit: float | Floats = np.inf,
        groups: tuple[Ints, Ints] | None = None,
        progress: Progress = no_progress,
    ) -> Iterator[tuple[Ints, Ints, Floats]]:
        """`nearest` in pieces of (query numbers, rows, squares), for a caller that keeps only a part."""
        everyone = Queries(queries, np.broadcast_to(limit, len(queries)), groups[0] if groups else None)
        row_groups = groups[1][self.order] if groups else None
        done = 0
        for cell in split_into_cells(queries, max(QUERY_CELL_ROWS, len(queries) // 1000)):
            if len(cell):
                yield cell, *self._search(everyone[cell], k, row_groups)
                done += len(cell)
                progress(done / len(queries))

    def _search(self, queries: Queries, k: int, row_groups: Ints | None) -> tuple[Ints, Floats]:
        """Look at the closest cells to learn how far to look, then at every cell within that distance."""
        low, high = queries.rows.min(axis=0)[:, None], queries.rows.max(axis=0)[:, None]
        gaps = np.maximum(np.maximum(self.low - high, low - self.high), 0)
        row_gaps = np.repeat(np.einsum("ij,ij->j", gaps, gaps) * (1 - 1e-12), self.cell_sizes)
        visible = row_gaps <= queries.limits.max()
        if queries.groups is not None and np.ptp(queries.groups) == 0:
            visible &= row_groups != queries.groups[0]
            queries = Queries(queries.rows, queries.limits, None)
        places = np.flatnonzero(visible)
        first_look = max(FIRST_LOOK_ROWS, 4 * k)
        if len(places) > 2 * first_look:
            offsets = (self.low + self.high - low - high) / 2
            closeness = np.repeat(np.einsum("ij,ij->j", offsets, offsets), self.cell_sizes)[places]
            closest = places[closeness <= np.partition(closeness, first_look)[first_look]]
            reach = max(sketch.reach() for _, sketch in self._sketches(queries, closest, k, row_groups))
            places = places[row_gaps[places] <= reach]
        found, squares = np.full((len(queries.rows), k), -1), np.full((len(queries.rows), k), np.inf)
        if len(places):
            pairs = [
                (start, *sketch.shortlist())
                for start, sketch in self._sketches(queries, places, k, row_groups)
            ]
            asker = np.concatenate([start + askers for start, askers, _ in pairs])
            row = self.order[places[np.concatenate([columns for _, _, columns in pairs])]]
            exact = pair_squares(queries.rows, asker, self.X, row)
            if self.floors is not None:
                exact = np.maximum(exact, self.floors[row])
            order = np.lexsort((row, exact, asker))
            asker, row, exact = asker[order], row[order], exact[order]
            rank = np.arange(len(asker)) - np.searchsorted(asker, np.arange(len(found)))[asker]
            kept = (rank < k) & (exact <= queries.limits[asker])
            found[asker[kept], rank[kept]], squares[asker[kept], rank[kept]] = row[kept], exact[kept]
        return found, squares

    def _sketches(
        self, queries: Queries, places: Ints, k: int, row_groups: Ints | None
    ) -> Iterator[tuple[int, "Sketch"]]:
        """Rough squares from runs of queries to the rows at `places`, in the layout of the distance kernel.

        The origin is one of the queries, not the table's mean: float32 is then sharp where it matters.
        """
        origin = queries.rows[0]
        near, far = queries.rows - origin, self.columns.take(places, axis=1)
        far -= origin[:, None]
        unit = max(np.abs(near).max(), far.max(), -far.min(), 1e-150)
        depth = max(1, int(np.sqrt(len(places) / (4 * k))))
        data = np.zeros((len(origin) + 2, -(-len(places) // depth) * depth), np.float32)
        np.multiply(far, 1 / unit, out=data[:-2, : len(places)], casting="same_kind")
        data[-2], data[-1] = 1, np.einsum("ij,ij->j", data[:-2], data[:-2])
        data[-1, len(places) :] = BARRED
        near /= unit
        norms = np.einsum("ij,ij->i", near, near)
        probes = np.column_stack([-2 * near, norms, np.ones(len(near))]).astype(np.float32)
        with np.errstate(over="ignore"):
            limits = np.minimum(queries.limits / unit**2, BARRED / 4)
            if self.floors is not None:
                floors = np.minimum(self.floors[self.order[places]] / unit**2, BARRED / 8).astype(np.float32)
        step = max(1, PRODUCT_CELLS // len(places))
        for start in range(0, len(near), step):
            run = slice(start, start + step)
            block = probes[run] @ data
            real = block[:, : len(places)]
            if self.floors is not None:
                np.maximum(real, floors, out=real)
            if queries.groups is not None and row_groups is not None:
                np.copyto(real, BARRED, where=queries.groups[run, None] == row_groups[places])
            stacks = block.reshape(len(block), depth, -1)
            yield start, Sketch(stacks, k, norms[run], limits[run], len(origin), unit)


class Sketch:
    """Rough squares, dealt into stacks, and for each query a bound that its k nearest rows cannot exceed.

    The k-th smallest of the stacks' minima is such a bound, and takes one quick pass to find.
    """

    def __init__(
        self, stacks: Floats, k: int, norms: Floats, limits: Floats, n_columns: int, unit: float
    ) -> None:
        self.stacks, self.unit = stacks, unit
        self.minima = stacks.min(axis=1)
        if k == 1:
            limits = np.minimum(limits, self.minima.min(axis=1))
        elif k <= self.minima.shape[1]:
            limits = np.minimum(limits, np.partition(self.minima, k - 1, axis=1)[:, k - 1])
        rounding = (n_columns + 6) * float(np.finfo(np.float32).eps)
        self.bounds = (limits + rounding * (8 * norms + 2 * np.abs(limits)) + 1e-36).astype(np.float32)

    def reach(self) -> float:
        """The largest bound, as a square in the table's own units."""
        largest = float(self.bounds.max())
        return largest * float(self.unit) ** 2 if largest < BARRED / 8 else np.inf

    def shortlist(self) -> tuple[Ints, Ints]:
        """The (query, column) pairs within the bounds."""
        _, depth, width = self.stacks.shape
        asker, stack = np.divmod(np.flatnonzero(self.minima <= self.bounds[:, None]), width)
        hit, level = np.divmod(
            np.flatnonzero(self.stacks[asker, :, stack] <= self.bounds[asker, None]), depth
        )
        return asker[hit], level * width + stack[hit]
