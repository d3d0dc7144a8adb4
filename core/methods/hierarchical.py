"""Agglomerative clustering: join the two closest clusters until one is left, then cut the tree."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Progress, no_progress, part_of
from ..checks import check_choice, check_count, check_matrix, check_n_clusters
from ..linkages import chain_edges, ward_edges
from ..merges import merge_table
from ..neighbours import distinct_rows
from ..result import Clustering
from ..sampled import clustering_from_tree, rows_to_fit
from ..spanning_tree import spanning_tree, with_copies

Linkage = Literal["ward", "average", "complete", "single"]

# Average and complete linkage keep every pair's distance, which for this many rows takes 50 MB.
MOST_PAIRED_ROWS = 5_000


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

    A table longer than `max_rows` (at most 5,000 for average and complete linkage) is fitted on a sample.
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
