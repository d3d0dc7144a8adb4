"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996): connected dense regions are clusters, the rest is noise."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, Progress, no_progress, part_of, sample_rows
from ..checks import InputError, check_count, check_matrix
from ..merges import connected
from ..neighbours import NearestRow, core_squares, distinct_rows, first_copies
from ..result import Clustering
from ..row_index import RowIndex
from ..sampled import clustering_from_rows, rows_to_fit, scaled_count

PROBE_ROWS = 2_000
LISTED_NEIGHBOURS = 16
# At the knee itself, thin groups fall into pieces and fringes break off as tiny clusters.
KNEE_MARGIN = 1.5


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

    Any other row takes the cluster of the nearest core row within `eps`, or is noise. With no `eps`, the
    radius is `suggest_radius(k_distances(X, min_samples))`. Both settings describe the whole table: for a
    sample they are converted to `chosen["sample_eps"]` and `chosen["sample_min_samples"]`.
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
    """The radius at which each row becomes a core row, in rising order.

    Of a longer table 2,000 random rows are reported, each measured against all rows.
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
    labels = np.full(len(firsts), -1)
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
        component = connected(core.sum(), row, (np.cumsum(core) - 1)[neighbours[row, place]])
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
