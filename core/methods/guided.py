"""Label-guided k-means: a few labelled rows weigh the columns, start the centres and stay in their class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, Progress, cluster_means, cluster_sizes, no_progress, part_of, sample_rows
from ..checks import InputError, check_count, check_matrix, check_share
from ..distances import Points
from ..metrics.internal import squares_to_centers
from ..result import Clustering
from ..rules import NearestCenter, Projected, Rule
from .guided_steps import add_unlabelled_groups, column_weights, pinned_lloyd

SCALE_SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Clipped(Rule):
    """A rule that was fitted on values held between `low` and `high`."""

    kind = "clipped"
    low: Floats
    high: Floats
    inner: Rule

    def assign(self, X: Floats) -> Ints:
        return self.inner.assign(np.clip(X, self.low, self.high))

    def reordered(self, order: Ints) -> Self:
        return replace(self, inner=self.inner.reordered(order))


def guided_kmeans(
    X: ArrayLike,
    known: ArrayLike,
    *,
    find_new: bool = False,
    max_iter: int = 300,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """One cluster for each class in `known`, which holds a whole number per row, or -1 if it is unlabelled.

    `find_new` also looks for groups that nobody labelled. Labelled rows keep their class in `labels`;
    `contradicted` marks those that lie nearer to another centre, and only there does `predict` differ.
    """
    X = check_matrix(X)
    check_count("max_iter", max_iter)
    classes, pins = _number_classes(_check_classes("known", known), len(X))
    rng = np.random.default_rng(seed)
    labelled = pins >= 0

    low, high = _fences(X, pins, rng)
    origin = (low + high) / 2
    deviations = np.array([_deviation_within(*parts) for parts in zip(X.T, low, high, strict=True)])
    scales = 1 / np.where(deviations > 0, deviations, 1)
    learned = column_weights((np.clip(X[labelled], low, high) - origin) * scales, pins[labelled])
    usable = (deviations > 0) | (not deviations.any())
    weights = usable / usable.sum() if learned is None else learned
    axes, used = scales * np.sqrt(weights), weights > 0
    Z = X.compress(used, axis=1)
    np.clip(Z, low[used], high[used], out=Z)
    Z -= origin[used]
    Z *= axes[used]

    centers = cluster_means(Z[labelled], pins[labelled], len(classes))
    if find_new:
        centers = add_unlabelled_groups(Z, pins, centers, rng, part_of(progress, 0, 0.5))
    points = Points(Z)
    run = pinned_lloyd(points, pins, centers, max_iter, part_of(progress, 0.5 * find_new, 1))

    free = points.nearest(run.path[-1])[0]
    labels = np.where(labelled, pins, free)
    filled = np.flatnonzero(cluster_sizes(labels))
    labels = np.searchsorted(filled, labels)
    centers, path = cluster_means(X, labels, len(filled)), run.path[:, filled]
    center_history = np.repeat(centers[None], len(path), axis=0)
    center_history[..., used] += (path - path[-1]) / axes[used]
    progress(1.0)
    return Clustering(
        labels=labels,
        centers=centers,
        objective=float(squares_to_centers(Z, labels, path[-1]).sum()),
        n_iter=len(path) - 1,
        converged=run.converged,
        rule=Clipped(low, high, Projected(origin, axes, NearestCenter(path[-1]))),
        feature_weights=weights,
        classes=np.append(classes, np.full(len(filled) - len(classes), -1)),
        contradicted=labelled & (free != pins),
        history=run.inertias,
        center_history=center_history,
        caveats=("few_labels",) if learned is None else (),
    ).numbered_by_size()


def keep_share(classes: ArrayLike, share: float, *, seed: int = 0) -> Ints:
    """`classes` with all but a random `share` of each class set to -1. Every class keeps at least one row.

    With one seed, a larger share keeps all the rows that a smaller one does.
    """
    classes = _check_classes("classes", classes)
    check_share("share", share)
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    _, firsts, sizes = np.unique(classes[by_class], return_index=True, return_counts=True)
    ends = firsts + np.maximum(1, np.round(share * sizes))
    kept = by_class[np.arange(len(classes)) < np.repeat(ends, sizes)]
    known = np.full(len(classes), -1)
    known[kept] = classes[kept]
    return known


def _check_classes(name: str, values: ArrayLike) -> Ints:
    classes = np.asarray(values)
    if classes.ndim != 1 or classes.dtype.kind not in "iu" or (classes < -1).any():
        raise InputError(f"{name} must hold a whole number per row: its class from 0, or -1 for none")
    return classes.astype(np.intp)


def _number_classes(known: Ints, n_rows: int) -> tuple[Ints, Ints]:
    """The distinct classes, and each row's place among them or -1."""
    if len(known) != n_rows:
        raise InputError(f"known has {len(known)} values, but X has {n_rows} rows")
    classes = np.unique(known[known >= 0])
    if len(classes) == 0:
        raise InputError("known must give the class of at least one row")
    return classes, np.where(known >= 0, np.searchsorted(classes, known), -1)


def _fences(X: Floats, pins: Ints, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Limits well outside the bulk and every class, so that one wild value cannot flatten its column."""
    sample = X[sample_rows(len(X), SCALE_SAMPLE, rng)]
    rows, row_pins = X[pins >= 0], pins[pins >= 0]
    medians = [np.median(rows[row_pins == pin], axis=0) for pin in range(row_pins.max() + 1)]
    landmarks = np.vstack([np.quantile(sample, [0.05, 0.95], axis=0, method="nearest"), medians])
    low, high = landmarks.min(axis=0), landmarks.max(axis=0)
    margins = np.where(high > low, high - low, np.ptp(X, axis=0))
    return low - margins, high + margins


def _deviation_within(column: Floats, low: float, high: float) -> float:
    """The standard deviation of the values between the fences; exactly 0 for a constant column."""
    return float((column[(low <= column) & (column <= high)] - low).std())
