"""Exact nearest-row search, for the methods that look at neighbours rather than centres.

Rows are cut into cells with bounding boxes. For one cell of queries, the boxes rule out most rows, a
float32 product shortlists the rest, and only the shortlist is measured exactly. So the answer does not
depend on rounding, on the table's offset or on the other queries.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .arrays import Floats, Ints, Progress, no_progress
from .sketch import Side, Sketch

INDEX_CELL_ROWS = 256
QUERY_CELL_ROWS = 600
FIRST_LOOK_ROWS = 400
FAR_RATIO = 1e4
SCRATCH_CELLS = 1_000_000


def split_into_cells(X: Floats, most_rows: int) -> list[Ints]:
    """Row numbers in compact groups, cut again and again at the mean of the most spread column."""
    cells: list[Ints] = []
    pending = [np.arange(len(X))]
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


class RowIndex:
    """The rows of X, ready to be searched. `Side` says how a pair's cost is worked out."""

    def __init__(self, X: Floats, *, divisors: Floats | None = None) -> None:
        cells = split_into_cells(X, INDEX_CELL_ROWS)
        self.order = np.concatenate(cells)
        self.side = Side(X, divisors=divisors).take(self.order)
        self.cell_sizes = np.array([len(cell) for cell in cells])
        starts = np.cumsum(self.cell_sizes) - self.cell_sizes
        self.low = np.minimum.reduceat(self.side.rows, starts)
        self.high = np.maximum.reduceat(self.side.rows, starts)
        self.means = np.add.reduceat(self.side.rows, starts) / self.cell_sizes[:, None]
        # One buffer serves every search, as fresh memory is slow to touch.
        self.scratch = np.empty(max(SCRATCH_CELLS, 8 * len(X)), np.float32)

    def nearest(
        self,
        queries: Floats,
        k: int,
        *,
        limit: float | Floats = np.inf,
        floors: Floats | None = None,
        divisors: Floats | None = None,
        groups: tuple[Ints, Ints] | None = None,
        quick: bool = False,
        progress: Progress = no_progress,
    ) -> tuple[Ints, Floats]:
        """The k cheapest rows for each query and their costs, cheapest first, ties by row number.

        Places that no row fills at a cost within `limit` hold -1 and infinity. With `groups`, a pair of
        (the queries' groups, the rows' groups), a query sees only the rows of other groups. A `quick` search
        stops after the closest cells, so it may miss cheaper rows.
        """
        asking, side = Side(queries, divisors=divisors), self.side
        if floors is not None:
            side = replace(side, floors=floors[self.order])
        if groups is not None:
            asking, side = replace(asking, groups=groups[0]), replace(side, groups=groups[1][self.order])
        found, costs = np.empty((len(queries), k), np.intp), np.empty((len(queries), k))
        limits = np.broadcast_to(limit, len(queries))
        for cell in _query_cells(queries, progress):
            found[cell], costs[cell] = self._search(asking.take(cell), side, k, limits[cell], quick)
        return found, costs

    def kth_costs(
        self, queries: Floats, k: int, *, limit: float = np.inf, progress: Progress = no_progress
    ) -> Floats:
        """The last column of `nearest`'s costs, without holding the others."""
        costs = np.empty(len(queries))
        for cell in _query_cells(queries, progress):
            costs[cell] = self._search(Side(queries[cell]), self.side, k, np.full(len(cell), limit))[1][:, -1]
        return costs

    def _search(
        self, queries: Side, side: Side, k: int, limits: Floats, quick: bool = False
    ) -> tuple[Ints, Floats]:
        """Look at the closest cells to learn how far to look, then at every cell within that distance."""
        least_costs = self._least_costs(queries, side)
        visible = least_costs <= limits.max()
        if queries.groups is not None and np.ptp(queries.groups) == 0:
            visible &= side.groups != queries.groups[0]
            queries, side = replace(queries, groups=None), replace(side, groups=None)
        places: Ints = np.flatnonzero(visible)
        # Seen from very far, all the rows of a group look equally near in float32.
        far = least_costs[places].min(initial=np.inf) > FAR_RATIO * np.ptp(queries.rows, axis=0).max() ** 2
        scratch: Floats = self.scratch.view(np.float64) if far else self.scratch
        first_look = max(FIRST_LOOK_ROWS, 4 * k)
        if len(places) > 3 * first_look:
            closest = self._closest(queries, places, first_look)
            if quick:
                places = closest
            else:
                reach = Sketch(queries, side.take(closest), k, limits, scratch).reach()
                places = places[least_costs[places] <= reach]
        if len(places) == 0:
            return np.full((len(limits), k), -1), np.full((len(limits), k), np.inf)
        asker, other = Sketch(queries, side.take(places), k, limits, scratch).shortlist()
        place = places[other]
        costs = pair_squares(queries.rows, asker, side.rows, place)
        if queries.divisors is not None and side.divisors is not None:
            costs /= queries.divisors[asker] + side.divisors[place]
        if side.floors is not None:
            costs = np.maximum(costs, side.floors[place])
        kept = costs <= limits[asker]
        return _cheapest(asker[kept], self.order[place[kept]], costs[kept], len(limits), k)

    def _least_costs(self, queries: Side, side: Side) -> Floats:
        """For each row, a cost below which no query can have it, from the gap between their boxes."""
        gaps = np.maximum(
            np.maximum(self.low - queries.rows.max(axis=0), queries.rows.min(axis=0) - self.high), 0
        )
        costs: Floats = np.repeat(np.einsum("ij,ij->i", gaps, gaps) * (1 - 1e-9), self.cell_sizes)
        if queries.divisors is not None and side.divisors is not None:
            costs /= queries.divisors.max() + side.divisors
        return costs

    def _closest(self, queries: Side, places: Ints, count: int) -> Ints:
        """About `count` of the places, from the cells whose means are nearest to the queries' mean."""
        offsets = self.means - queries.rows.mean(axis=0)
        remoteness = np.repeat(np.einsum("ij,ij->i", offsets, offsets), self.cell_sizes)[places]
        closest: Ints = places[remoteness <= np.partition(remoteness, count)[count]]
        return closest


def _cheapest(asker: Ints, row: Ints, costs: Floats, n_queries: int, k: int) -> tuple[Ints, Floats]:
    """Of a list of pairs, each query's k cheapest rows and their costs, ties by row number."""
    order = np.argsort((asker << 32) + row)
    counts = np.bincount(asker, minlength=n_queries)
    filled = np.arange(max(k, counts.max())) < counts[:, None]
    found, table = np.full(filled.shape, -1), np.full(filled.shape, np.inf)
    found[filled], table[filled] = row[order], costs[order]
    best = np.arange(n_queries)[:, None], table.argsort(axis=1, kind="stable")[:, :k]
    return found[best], table[best]


def _query_cells(queries: Floats, progress: Progress) -> Iterator[Ints]:
    done = 0
    for cell in split_into_cells(queries, max(QUERY_CELL_ROWS, len(queries) // 1000)):
        if len(cell):
            yield cell
            done += len(cell)
            progress(done / len(queries))
