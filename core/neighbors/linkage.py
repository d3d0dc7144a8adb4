"""Joining rows into groups, SciPy's linkage matrix, and the merges of Ward, average and complete linkage.

All three can join any two clusters that are each other's nearest, in any order, and reach the same tree.
`ward_edges` and `chain_edges` take distinct rows with their numbers of copies, and return unsorted pairs of
rows, one from each of the joined clusters, with the heights of the merges.
"""

import numpy as np

from ..arrays import Floats, Ints, Progress
from ..distances import Points
from .index import RowIndex, pair_squares

# For fewer searches than this, building an index costs more than it saves.
FEW_SEARCHES = 8


class DisjointSets:
    """Items 0..n-1 in sets that can be joined. A set is named by one of its items, its root."""

    def __init__(self, n_items: int) -> None:
        self.parents = list(range(n_items))
        self.sizes = [1] * n_items

    def root(self, item: int) -> int:
        parents = self.parents
        while parents[item] != item:
            item = parents[item]
        return item

    def join(self, first: int, second: int) -> bool:
        """Join the sets of two items under the larger one's root. False if they were one set already."""
        large, small = self.root(first), self.root(second)
        if large == small:
            return False
        if self.sizes[large] < self.sizes[small]:
            large, small = small, large
        self.parents[small] = large
        self.sizes[large] += self.sizes[small]
        return True


def connected(n_items: int, first: Ints, second: Ints) -> Ints:
    """The component of each item, from 0, given links between `first` and `second`."""
    roots = np.arange(n_items)
    while len(first):
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(jumped := roots[roots], roots):
            roots = jumped
        first, second = roots[first], roots[second]
        apart = first != second
        first, second = first[apart], second[apart]
    numbers: Ints = np.cumsum(roots == np.arange(n_items)) - 1
    return numbers[roots]


def merge_table(edges: Ints, heights: Floats) -> Floats:
    """SciPy's linkage matrix for joining the clusters of each pair of rows in turn.

    Row i holds two nodes, the height and the size of the new node n + i; nodes below n are single rows.
    """
    n_rows = len(edges) + 1
    sets, nodes = DisjointSets(n_rows), list(range(n_rows))
    steps = []
    for node, (first, second) in enumerate(edges.tolist(), n_rows):
        first, second = sets.root(first), sets.root(second)
        steps.append((nodes[first], nodes[second], sets.sizes[first] + sets.sizes[second]))
        sets.join(first, second)
        nodes[first] = nodes[second] = node
    table = np.array(steps, dtype=np.float64).reshape(-1, 3)
    return np.column_stack([np.sort(table[:, :2], axis=1), heights, table[:, 2]])


def cut(merges: Floats, n_clusters: int) -> Ints:
    """The cluster of each row, from 0, when merging stops at `n_clusters`."""
    n_rows = len(merges) + 1
    made = np.arange(n_rows, 2 * n_rows - n_clusters)
    children = merges[: len(made), :2].astype(np.intp)
    return connected(n_rows + len(made), children.ravel(), made.repeat(2))[:n_rows]


def ward_edges(X: Floats, copies: Ints, progress: Progress) -> tuple[Ints, Floats]:
    """Join all mutually nearest clusters at once, round after round. Only the centres are kept."""
    # Ties go to the lower number. In table order, evenly spaced rows would pair off one per round.
    rows = np.random.default_rng(0).permutation(len(X))
    centers, sizes = X[rows], copies[rows].astype(np.float64)
    nearest, costs, stale = np.zeros(len(X), np.intp), np.zeros(len(X)), np.ones(len(X), bool)
    edges, heights = [np.empty((0, 2), np.intp)], [np.empty(0)]
    while len(rows) > 1:
        progress(1 - len(rows) / len(X))
        asking = np.flatnonzero(stale)[sizes[stale].argsort()]
        nearest[asking], costs[asking] = _ward_nearest(centers, sizes, asking)
        numbers = np.arange(len(rows))
        kept = np.flatnonzero((nearest[nearest] == numbers) & (numbers < nearest))
        if len(kept) == 0:  # tied costs led round in a ring, and the cheapest pair is always safe
            kept = np.array([costs.argmin()])
        gone = nearest[kept]
        edges.append(np.column_stack([rows[kept], rows[gone]]))
        heights.append(np.sqrt(costs[kept]))
        sizes[kept] += sizes[gone]
        centers[kept] += (centers[gone] - centers[kept]) * (sizes[gone] / sizes[kept])[:, None]
        merged, alive = np.zeros(len(rows), bool), np.ones(len(rows), bool)
        merged[kept], merged[gone], alive[gone] = True, True, False
        # A merged cluster is never nearer than the nearer of its parts, so the other answers still hold.
        stale = (merged | merged[nearest])[alive]
        nearest = (np.cumsum(alive) - 1)[nearest[alive]]
        rows, centers, sizes, costs = rows[alive], centers.compress(alive, axis=0), sizes[alive], costs[alive]
    return np.vstack(edges), np.concatenate(heights)


def _ward_nearest(centers: Floats, sizes: Floats, asking: Ints) -> tuple[Ints, Floats]:
    """The cheapest partner of each asking cluster, where a merge costs |a - b|^2 / (1 / 2m + 1 / 2n)."""
    divisors = 0.5 / sizes
    if len(asking) > FEW_SEARCHES:
        found, costs = RowIndex(centers, divisors=divisors).nearest(
            centers[asking], 2, divisors=divisors[asking]
        )
        other = np.arange(len(asking)), (found[:, 0] == asking).astype(np.intp)
        return found[other], costs[other]
    costs = np.array(
        [np.einsum("ij,ij->i", offsets := centers - center, offsets) for center in centers[asking]]
    )
    costs /= divisors[asking, None] + divisors
    costs[np.arange(len(asking)), asking] = np.inf
    return costs.argmin(axis=1), costs.min(axis=1)


def chain_edges(X: Floats, copies: Ints, progress: Progress, *, average: bool) -> tuple[Ints, Floats]:
    """Average or complete linkage: follow nearest neighbours until two point at each other, and join them."""
    table, sizes = _PairTable(X), copies.tolist()
    edges: list[tuple[int, int]] = []
    heights: list[float] = []
    chain: list[int] = []
    while len(edges) < len(X) - 1:
        chain = chain or [int(table.alive[0])]
        distances = table.read(chain[-1])
        place = distances.argmin()
        if len(chain) == 1 or distances[place] < distances[table.alive.searchsorted(chain[-2])]:
            chain.append(int(table.alive[place]))
            continue
        gone, kept = chain.pop(), chain.pop()
        edges.append((kept, gone))
        heights.append(distances[place])
        others = table.read(kept)
        share = sizes[gone] / (sizes[gone] + sizes[kept])
        sizes[kept] += sizes[gone]
        table.merge(
            kept, gone, share * distances + (1 - share) * others if average else np.maximum(distances, others)
        )
        if len(edges) % 64 == 0:
            progress(len(edges) / len(X))
    return np.array(edges, np.intp).reshape(-1, 2), np.array(heights, np.float64) * table.unit


class _PairTable:
    """The distances between the clusters still alive, each pair stored once in float32."""

    def __init__(self, X: Floats) -> None:
        self.alive = np.arange(len(X))
        # Pair (i, j) with j <= i lies at starts[i] + j. A cluster's distance to itself is infinite.
        self.starts = np.cumsum(self.alive)
        self.values = np.empty(self.starts[-1] + len(X), np.float32)
        points = Points(X, precise=True)
        self.unit = float(np.sqrt(points.data[-1].max())) or 1.0
        for rows in points.blocks(len(X)):
            squares = points.probes(X[rows]) @ points.data[:, : rows.stop]
            # The product cannot resolve pairs that are close together but far from the mean.
            first, second = np.divmod(
                np.flatnonzero(squares <= 1e-7 * points.data[-1, rows, None]), rows.stop
            )
            squares[first, second] = pair_squares(X[rows], first, X, second)
            for row, distances in enumerate(np.sqrt(squares) / self.unit, rows.start):
                self.values[self.starts[row] : self.starts[row] + row] = distances[:row]
        self.values[self.starts + self.alive] = np.inf

    def read(self, cluster: int) -> Floats:
        """The distances from one cluster to those in `alive`."""
        return self.values.take(self._places(cluster))

    def merge(self, kept: int, gone: int, distances: Floats) -> None:
        self.values[self._places(kept)] = distances
        self.alive = self.alive[self.alive != gone]

    def _places(self, cluster: int) -> Ints:
        split = self.alive.searchsorted(cluster)
        return np.concatenate(
            [self.starts[cluster] + self.alive[:split], self.starts.take(self.alive[split:]) + cluster]
        )
