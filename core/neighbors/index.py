"""Exact nearest-row search, narrowed by rough costs with a known error.

Rows are cut into cells with bounding boxes. For one cell of queries, the boxes rule out most rows, a
float32 product shortlists the rest, and only the shortlist is measured exactly. So the answer does not
depend on rounding, on the table's offset or on the other queries.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from ..arrays import Floats, Ints, Progress, no_progress

# Scaled costs stay far below this, so it marks a pair that must not be chosen.
BARRED = 1e30
LEAST_STACKS = 512

INDEX_CELL_ROWS = 256
QUERY_CELL_ROWS = 600
FIRST_LOOK_ROWS = 400
FAR_RATIO = 1e4
SCRATCH_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Side:
    """The rows on one side of a search.

    A pair costs its squared distance, adjusted by the other fields where they are set.
    """

    rows: Floats
    floors: Floats | None = None  # of the searched rows: the cost is no less than this
    divisors: Floats | None = None  # the cost is divided by the sum of both sides' divisors
    groups: Ints | None = None  # a pair from one group is barred

    def take(self, which: Ints) -> Self:
        parts = {name: part.take(which, axis=0) for name, part in vars(self).items() if part is not None}
        return replace(self, **parts)


class Sketch:
    """The rough costs from some queries that lie close together to many other rows.

    It has the layout of the distance kernel, but around one of the queries instead of the table's mean, so
    float32 is sharp where it matters. The costs pass through `scratch`, whose type sets their precision.
    """

    def __init__(self, queries: Side, others: Side, k: int, limits: Floats, scratch: Floats) -> None:
        self.queries, self.others, self.k, self.scratch = queries, others, k, scratch
        self.dtype = scratch.dtype
        self.n_others, n_columns = others.rows.shape
        self.depth = max(1, self.n_others // max(LEAST_STACKS, 32 * k))
        near = queries.rows - queries.rows[0]
        far = np.subtract(others.rows.T, queries.rows[0][:, None], order="C")
        self.unit = float(max(np.abs(near).max(), far.max(), -far.min(), 1e-100))
        self.data = np.zeros((n_columns + 2, -(-self.n_others // self.depth) * self.depth), self.dtype)
        np.multiply(far, 1 / self.unit, out=self.data[:-2, : self.n_others], casting="same_kind")
        self.data[-2], self.data[-1] = 1, np.einsum("ij,ij->j", self.data[:-2], self.data[:-2])
        self.data[-1, self.n_others :] = BARRED
        near /= self.unit
        norms = np.einsum("ij,ij->i", near, near)
        self.probes = np.ones((len(near), n_columns + 2), self.dtype)
        self.probes[:, :-2], self.probes[:, -2] = -2 * near, norms
        self.limits = self._scaled(limits)
        # A row at distance r from query q has a norm of at most |q| + r, which bounds the rounding.
        self.rounding = (n_columns + 6) * float(np.finfo(self.dtype).eps)
        self.errors = (8 * self.rounding * norms + 1e-36) / (
            1 if queries.divisors is None else queries.divisors
        )

    def reach(self) -> float:
        """A cost within which every query has its k cheapest rows, or its limit."""
        largest = max(float(bounds.max()) for *_, bounds in self._runs())
        return largest * self.unit**2 if largest < BARRED / 8 else np.inf

    def shortlist(self) -> tuple[Ints, Ints]:
        """(query, other row) pairs, among which are each query's k cheapest and all that tie with them."""
        askers, others = [], []
        for start, stacks, minima, bounds in self._runs():
            width = minima.shape[1]
            asker, stack = np.divmod(np.flatnonzero(minima <= bounds), width)
            hit, level = np.divmod(np.flatnonzero(stacks[asker, :, stack] <= bounds[asker]), self.depth)
            askers.append(start + asker[hit])
            others.append(level * width + stack[hit])
        return np.concatenate(askers), np.concatenate(others)

    def _runs(self) -> Iterator[tuple[int, Floats, Floats, Floats]]:
        """For each run of queries: its start, its costs dealt into stacks, their minima, and its bounds.

        The k-th smallest minimum cannot be below the k-th smallest cost, and is far quicker to find.
        """
        length = self.data.shape[1]
        step = len(self.scratch) // length
        for start in range(0, len(self.probes), step):
            run = slice(start, start + step)
            block = self.scratch[: len(self.probes[run]) * length].reshape(-1, length)
            np.matmul(self.probes[run], self.data, out=block)
            self._adjust(block[:, : self.n_others], run)
            stacks = block.reshape(len(block), self.depth, -1)
            minima, kth = stacks.min(axis=1) if self.depth > 1 else block, self.limits[run]
            if self.k <= minima.shape[1]:
                kth = np.minimum(kth, _kth_smallest(minima, self.k))
            bounds = kth + 2 * self.rounding * np.abs(kth) + self.errors[run]
            yield start, stacks, minima, bounds.astype(self.dtype)[:, None]

    def _adjust(self, block: Floats, run: slice) -> None:
        queries, others = self.queries, self.others
        if queries.divisors is not None and others.divisors is not None:
            # Queries with the same divisor are scaled together, which is quickest if they come sorted.
            own = queries.divisors[run]
            starts = np.flatnonzero(np.diff(own, prepend=0)).tolist()
            factors = 1 / (own[starts, None].astype(self.dtype) + others.divisors.astype(self.dtype))
            for factor, (start, stop) in zip(factors, pairwise([*starts, len(own)]), strict=True):
                block[start:stop] *= factor
        if others.floors is not None:
            np.maximum(block, self._scaled(others.floors), out=block)
        if queries.groups is not None and others.groups is not None:
            np.copyto(block, BARRED, where=queries.groups[run, None] == others.groups)

    def _scaled(self, costs: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled: Floats = np.minimum(costs / self.unit**2, BARRED / 4)
        return scaled.astype(self.dtype)


def _kth_smallest(values: Floats, k: int) -> Floats:
    """Of each row. For the first few, striking out minima is several times quicker than partitioning."""
    if k > 5:
        return np.partition(values, k - 1)[:, k - 1]
    remaining = values.copy()
    for _ in range(k - 1):
        remaining[np.arange(len(values)), remaining.argmin(axis=1)] = np.inf
    smallest: Floats = remaining.min(axis=1)
    return smallest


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
        offsets = A.take(first[pairs], axis=0) - B.take(second[pairs], axis=0)
        # Unlike a dot product, this adds in one fixed order, so pairs that tie do so on every machine.
        squares[pairs] = np.square(offsets, out=offsets).sum(axis=1)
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
        """For each row, a cost below which no query can have it, from the distance between their boxes."""
        above: Floats = self.low - queries.rows.max(axis=0)
        below: Floats = queries.rows.min(axis=0) - self.high
        gaps: Floats = np.maximum(above, below)
        offsets: Floats = np.maximum(gaps, 0)
        costs: Floats = np.repeat(np.einsum("ij,ij->i", offsets, offsets) * (1 - 1e-9), self.cell_sizes)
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
    filled = np.arange(counts.max(initial=k)) < counts[:, None]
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
