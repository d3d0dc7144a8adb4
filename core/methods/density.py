"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996) and HDBSCAN (Campello, Moulavi and Sander, 2013).

Connected dense regions are clusters, and the rest is noise. HDBSCAN keeps those that last longest as the
radius shrinks.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, Progress, no_progress, part_of, sample_rows
from ..checks import InputError, check_count, check_matrix
from ..neighbors import core_squares, distinct_rows, first_copies
from ..neighbors.index import RowIndex
from ..neighbors.linkage import connected, merge_table
from ..neighbors.nearest_row import NearestRow
from ..neighbors.spanning_tree import spanning_tree
from ..result import Clustering, remembers_columns
from .sampled import clustering_from_rows, rows_to_fit, scaled_count

PROBE_ROWS = 2_000
LISTED_NEIGHBOURS = 16
# At the knee itself, thin groups fall into pieces and fringes break off as tiny clusters.
KNEE_MARGIN = 1.5


@remembers_columns
def dbscan(
    X: ArrayLike,
    *,
    eps: float | None = None,
    min_samples: int = 5,
    max_rows: int = 20_000,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Join the core rows, those with `min_samples` rows within `eps`, that lie within `eps` of each other.

    Parameters
    ----------
    X : (rows, columns) of finite numbers.
    eps, min_samples : the radius, by default 1.5 times the knee of `k_distances`; the count, self included.
    max_rows : a longer table is fitted on a sample. Both settings describe the whole table, and are converted
        to `chosen["sample_eps"]` and `chosen["sample_min_samples"]`.
    seed, progress : fixes the samples; is called with the share done.

    Returns
    -------
    A `Clustering` with `chosen["eps"]`. A non-core row joins the nearest core row within `eps`, or is noise.

    References
    ----------
    Ester, Kriegel, Sander and Xu (1996).
    """
    X = check_matrix(X)
    check_count("min_samples", min_samples)
    if eps is not None and not 0 < eps < 1e150:
        raise InputError(f"eps must be a positive distance, not {eps!r}")
    fitted = rows_to_fit(X, max_rows, seed)
    sample, chosen = X[fitted], {}
    if eps is None or len(sample) < len(X):
        distances = k_distances(X, min_samples, seed=seed, progress=part_of(progress, 0, 0.2))
        eps = suggest_radius(distances) if eps is None else eps
    chosen["eps"] = float(eps)
    if len(sample) < len(X):
        min_samples = scaled_count(min_samples, len(sample) / len(X))
        eps = _sample_radius(sample, min_samples, eps, core_share=float(np.mean(distances <= eps)))
        chosen |= {"sample_eps": eps, "sample_min_samples": min_samples}
    labels = _core_labels(sample, eps, min_samples, part_of(progress, 0.2, 0.6))
    core = labels >= 0
    rule = NearestRow(sample[core], labels[core], float(eps))
    labels[~core] = rule.assign(sample[~core])
    return clustering_from_rows(X, fitted, labels, rule, part_of(progress, 0.6, 1), chosen=chosen)


def k_distances(
    X: ArrayLike, min_samples: int = 5, *, seed: int = 0, progress: Progress = no_progress
) -> Floats:
    """The radius at which each row becomes a core row of `dbscan`.

    Parameters
    ----------
    X, min_samples, seed, progress : as for `dbscan`.

    Returns
    -------
    The radii in rising order. Of a longer table, those of 2,000 random rows, each measured against all rows.
    """
    X = check_matrix(X)
    check_count("min_samples", min_samples)
    probes = X[sample_rows(len(X), PROBE_ROWS, np.random.default_rng(seed))]
    return np.sort(np.sqrt(core_squares(X, min_samples, queries=probes, progress=progress)))


def suggest_radius(distances: Floats) -> float:
    """A radius above the knee of `k_distances`, the point farthest below the line between its ends."""
    # The top hundredth is left out, or one far row would drag the knee to the very end.
    curve = distances[: len(distances) - len(distances) // 100]
    knee = curve[np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)]
    return _just_above(KNEE_MARGIN * float(knee))


def _just_above(distance: float) -> float:
    """A positive radius that takes in all pairs at `distance`, however their squares were rounded."""
    return max(float(distance) * (1 + 1e-9), 1e-100)


def _sample_radius(sample: Floats, min_samples: int, eps: float, core_share: float) -> float:
    """A sample is sparser than its table: widen `eps` until the same share of its rows are core rows."""
    radius = np.quantile(k_distances(sample, min_samples), min(core_share, 0.99), method="lower")
    return max(float(eps), _just_above(float(radius))) if core_share > 0 else float(eps)


def _core_labels(X: Floats, eps: float, min_samples: int, progress: Progress) -> Ints:
    """The cluster of each core row, and -1 for the others."""
    firsts, kinds = distinct_rows(X)
    labels: Ints = np.full(len(firsts), -1)
    if min_samples > len(X):
        return labels[kinds]
    counted = first_copies(X, min_samples)
    index = RowIndex(X[counted])
    # Any rows within reach will do, and for most core rows the closest cells hold enough of them.
    listed = min(min_samples, LISTED_NEIGHBOURS)
    found = index.nearest(X[firsts], listed, limit=eps**2, quick=True, progress=part_of(progress, 0, 0.3))[0]
    core = (found[:, -1] >= 0) & (listed == min_samples)
    costs = index.kth_costs(X[firsts[~core]], min_samples, limit=eps**2, progress=part_of(progress, 0.3, 0.8))
    core[~core] = costs < np.inf
    if core.any():
        # The neighbours already found connect most core rows, which leaves little to search for.
        neighbours = kinds[counted[found[core]]]
        row, place = np.nonzero(core[neighbours] & (found[core] >= 0))
        component = connected(int(core.sum()), row, (np.cumsum(core) - 1)[neighbours[row, place]])
        labels[core] = _join_within(X[firsts[core]], component, eps, part_of(progress, 0.8, 0.8))
    return labels[kinds]


def _join_within(X: Floats, component: Ints, eps: float, progress: Progress) -> Ints:
    """Join components until no two have rows within `eps` of each other."""
    index, hopeful = RowIndex(X), np.ones(len(X), bool)
    while True:
        # The largest component need not search: whatever touches it will find it.
        asking = np.flatnonzero(hopeful & (component != np.bincount(component).argmax()))
        groups = component[asking], component
        found = index.nearest(X[asking], 1, limit=eps**2, groups=groups, progress=progress)[0][:, 0]
        hopeful[asking] = hit = found >= 0
        if not hit.any():
            return component
        component = connected(component.max() + 1, component[asking[hit]], component[found[hit]])[component]


@remembers_columns
def hdbscan(
    X: ArrayLike,
    *,
    min_cluster_size: int | None = None,
    min_samples: int | None = None,
    max_rows: int = 20_000,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Find dense groups of at least `min_cluster_size` rows, each at a radius of its own.

    Parameters
    ----------
    X, min_cluster_size : (rows, columns); by default the root of the number of rows, and at least 5.
    min_samples : a higher one calls more rows noise. By default `min_cluster_size` if that is given, or 5.
    max_rows : a longer table is fitted on a sample, for which both counts shrink in proportion.
    seed, progress : fixes that sample; is called with the share done.

    Returns
    -------
    A `Clustering` with -1 for noise, and both counts in `chosen`. It may have no clusters.

    References
    ----------
    Campello, Moulavi and Sander (2013).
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
