"""HDBSCAN (Campello, Moulavi and Sander, 2013): the clusters of DBSCAN that last over the most radii."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, Progress, no_progress, part_of
from ..checks import check_count, check_matrix
from ..merges import merge_table
from ..neighbours import NearestRow
from ..result import Clustering
from ..sampled import clustering_from_rows, rows_to_fit, scaled_count
from ..spanning_tree import spanning_tree


def hdbscan(
    X: ArrayLike,
    *,
    min_cluster_size: int | None = None,
    min_samples: int | None = None,
    max_rows: int = 20_000,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Find dense groups of at least `min_cluster_size` rows; a higher `min_samples` calls more rows noise.

    `min_samples` defaults to a given `min_cluster_size`. With neither, they are 5 and the root of the
    number of rows. They describe the whole table, and shrink in proportion for a sample.
    """
    X = check_matrix(X)
    if min_cluster_size is None:
        min_cluster_size = max(5, round(len(X) ** 0.5))
        min_samples = 5 if min_samples is None else min_samples
    min_samples = min_cluster_size if min_samples is None else min_samples
    check_count("min_cluster_size", min_cluster_size, least=2)
    check_count("min_samples", min_samples)
    chosen = {"min_cluster_size": min_cluster_size, "min_samples": min_samples}
    fitted = rows_to_fit(X, max_rows, seed)
    sample, share = X[fitted], len(fitted) / len(X)
    tree = spanning_tree(
        sample, min_samples=scaled_count(min_samples, share), progress=part_of(progress, 0, 0.6)
    )
    branches, last_branch = _condense(
        merge_table(tree.edges, tree.lengths), scaled_count(min_cluster_size, share)
    )
    labels, reach = _select(branches)
    rule = NearestRow(sample, labels[last_branch], reach[last_branch])
    return clustering_from_rows(X, fitted, rule.labels, rule, part_of(progress, 0.6, 1), chosen=chosen)


@dataclass
class _Branch:
    """A cluster of the condensed tree, from the radius at which it splits off until it splits or fades."""

    parent: int
    radius: float
    stability: float = 0.0  # the sum over its rows of how long they stay, measured in 1 / radius
    children: list[int] = field(default_factory=list)


def _condense(merges: Floats, min_cluster_size: int) -> tuple[list[_Branch], Ints]:
    """Undo the merges from the top. Returns the branches, parents first, and the last branch of each row.

    Only a split into two large enough parts starts new branches. A smaller part just leaves its branch.
    """
    n_rows = len(merges) + 1
    sizes = [1] * n_rows + merges[:, 3].tolist()
    branch_of, branches = [0] * len(sizes), [_Branch(parent=0, radius=np.inf)]
    steps = zip(merges[::-1, :2].astype(np.intp).tolist(), merges[::-1, 2].tolist(), strict=True)
    for node, (parts, radius) in zip(range(len(sizes) - 1, n_rows - 1, -1), steps, strict=True):
        number = branch_of[node]
        branch = branches[number]
        splits = min(sizes[parts[0]], sizes[parts[1]]) >= min_cluster_size
        for part in parts:
            branch_of[part] = len(branches) if splits else number
            if splits:
                branch.children.append(len(branches))
                branches.append(_Branch(number, radius))
            if splits or sizes[part] < min_cluster_size <= sizes[node]:
                branch.stability += sizes[part] * (1 / radius - 1 / branch.radius if radius else np.inf)
    return branches, np.array(branch_of[:n_rows])


def _select(branches: list[_Branch]) -> tuple[Ints, Floats]:
    """For each branch, the cluster it lies in (or -1) and that cluster's radius.

    A branch is a cluster unless its descendants are more stable together. The root never is one.
    """
    best = [0.0] * len(branches)
    for number, branch in reversed(list(enumerate(branches))):
        best[number] = max(branch.stability, sum(best[child] for child in branch.children))
    labels, radii, n_clusters = np.full(len(branches), -1), np.zeros(len(branches)), 0
    for number, branch in enumerate(branches[1:], 1):
        if labels[branch.parent] >= 0:
            labels[number], radii[number] = labels[branch.parent], radii[branch.parent]
        elif branch.stability == best[number]:
            labels[number], radii[number] = n_clusters, branch.radius
            n_clusters += 1
    return labels, radii
