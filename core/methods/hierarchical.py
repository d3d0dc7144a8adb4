"""Agglomerative clustering, and Genie (Gagolewski, Bartoszuk and Cena, 2016), which keeps its sizes even."""

from collections import Counter
from heapq import heapify, heappop, heappush
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Progress, no_progress, part_of
from ..checks import InputError, check_choice, check_count, check_matrix, check_n_clusters
from ..neighbors import distinct_rows
from ..neighbors.linkage import DisjointSets, chain_edges, merge_table, ward_edges
from ..neighbors.spanning_tree import SpanningTree, spanning_tree, with_copies
from ..result import Clustering, remembers_columns
from .sampled import clustering_from_tree, rows_to_fit

Linkage = Literal["ward", "average", "complete", "single"]

# Average and complete linkage keep every pair's distance, which for this many rows takes 50 MB.
MOST_PAIRED_ROWS = 5_000


@remembers_columns
def hierarchical(
    X: ArrayLike,
    n_clusters: int,
    *,
    linkage: Linkage = "ward",
    max_rows: int = 10_000,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Build the tree of merges and cut it into `n_clusters`.

    Parameters
    ----------
    X, n_clusters : (rows, columns) of finite numbers, and the number of clusters.
    linkage : "ward", "average", "complete" or "single".
    max_rows : a longer table is fitted on a sample. It is at most 5,000 for average and complete linkage.
    seed, progress : fixes that sample; is called with the share done.

    Returns
    -------
    A `Clustering` with the fitted rows' `merges`. Any other row joins the nearest fitted row.
    """
    X = check_matrix(X)
    check_n_clusters(X, n_clusters)
    check_choice("linkage", linkage, get_args(Linkage))
    check_count("max_rows", max_rows)
    if linkage in ("average", "complete"):
        max_rows = min(max_rows, MOST_PAIRED_ROWS)
    fitted = rows_to_fit(X, max_rows, seed, n_clusters)
    merges = _merges(X[fitted], linkage, part_of(progress, 0, 0.6))
    return clustering_from_tree(X, fitted, merges, n_clusters, part_of(progress, 0.6, 1))


def _merges(X: Floats, linkage: Linkage, progress: Progress) -> Floats:
    if linkage == "single":
        tree = spanning_tree(X, progress=progress)
        return merge_table(tree.edges, tree.lengths)
    firsts, kinds = distinct_rows(X)
    if linkage == "ward":
        edges, heights = ward_edges(X[firsts], np.bincount(kinds), progress)
    else:
        edges, heights = chain_edges(X[firsts], np.bincount(kinds), progress, average=linkage == "average")
    tree = with_copies(firsts[edges], heights, firsts[kinds], np.zeros(len(X)))
    return merge_table(tree.edges, tree.lengths)


@remembers_columns
def genie(
    X: ArrayLike,
    n_clusters: int,
    *,
    gini: float = 0.3,
    max_rows: int = 20_000,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Find `n_clusters` groups of any shape, by single linkage that keeps the cluster sizes even.

    Parameters
    ----------
    X, n_clusters, seed, progress : as for `hierarchical`.
    gini : from 0 to 1. A lower value asks for more even sizes; 1 is single linkage.
    max_rows : a longer table is fitted on a sample.

    Returns
    -------
    A `Clustering` with the fitted rows' `merges`. Any other row joins the nearest fitted row.

    References
    ----------
    Gagolewski, Bartoszuk and Cena (2016).
    """
    X = check_matrix(X)
    check_n_clusters(X, n_clusters)
    if not 0 <= gini <= 1:
        raise InputError(f"gini must be from 0 to 1, not {gini!r}")
    fitted = rows_to_fit(X, max_rows, seed, n_clusters)
    tree = spanning_tree(X[fitted], progress=part_of(progress, 0, 0.6))
    return clustering_from_tree(X, fitted, genie_merges(tree, gini), n_clusters, part_of(progress, 0.6, 1))


def genie_merges(tree: SpanningTree, gini: float = 0.3) -> Floats:
    """Every merge in Genie's order, as a linkage matrix: `merges.cut` gives the labels for any count.

    Edges are taken shortest first, but while the Gini index of the sizes is above `gini`, only those that
    touch a smallest cluster count. A height is the longest edge taken so far, so that heights never fall.
    """
    forest = _Forest(tree)
    shortest = 0
    while len(forest.order) < len(tree.edges):
        while forest.taken[shortest]:
            shortest += 1
        forest.take(forest.edge_of_smallest() if forest.gini_index() > gini else shortest)
    return merge_table(tree.edges[forest.order], np.maximum.accumulate(tree.lengths[forest.order]))


class _Forest:
    """The clusters so far. Edges are numbered by length, so the lowest number is the shortest."""

    def __init__(self, tree: SpanningTree) -> None:
        self.edges: list[list[int]] = tree.edges.tolist()
        self.n_rows = len(self.edges) + 1
        self.sets = DisjointSets(self.n_rows)
        self.order: list[int] = []
        self.taken = [False] * len(self.edges)
        self.size_counts = Counter({1: self.n_rows})
        self.size_differences = 0  # the sum of |a - b| over all pairs of cluster sizes
        self.exits: list[list[int]] = [[] for _ in range(self.n_rows)]  # per root, a heap of its edges
        for edge, ends in enumerate(self.edges):
            for row in ends:
                self.exits[row].append(edge)
        self.queue = [(1, exits[0], row) for row, exits in enumerate(self.exits) if exits]
        heapify(self.queue)

    def gini_index(self) -> float:
        return self.size_differences / ((self.n_rows - len(self.order) - 1) * self.n_rows)

    def edge_of_smallest(self) -> int:
        """The shortest edge that touches a smallest cluster."""
        while True:
            size, edge, root = heappop(self.queue)
            if self.sets.parents[root] == root and self.sets.sizes[root] == size:
                return edge

    def take(self, edge: int) -> None:
        first, second = map(self.sets.root, self.edges[edge])
        self._count_merge(self.sets.sizes[first], self.sets.sizes[second])
        self.sets.join(first, second)
        self.taken[edge] = True
        self.order.append(edge)
        root, joined = (first, second) if self.sets.parents[first] == first else (second, first)
        exits = self.exits[root]
        for other in self.exits[joined]:
            heappush(exits, other)
        while exits and self.taken[exits[0]]:
            heappop(exits)
        if exits:
            heappush(self.queue, (self.sets.sizes[root], exits[0], root))

    def _count_merge(self, a: int, b: int) -> None:
        counts = self.size_counts
        for size in (a, b):
            counts[size] -= 1
            if not counts[size]:
                del counts[size]
        both = a + b
        change = sum(n * (abs(size - both) - abs(size - a) - abs(size - b)) for size, n in counts.items())
        self.size_differences += change - abs(a - b)
        counts[both] += 1
