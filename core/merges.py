"""Joining rows into groups: one pair at a time, all at once, and as a tree of merges."""

import numpy as np

from .arrays import Floats, Ints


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
