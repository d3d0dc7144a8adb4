"""Label-guided k-means, and its search for groups that nobody labelled.

A few labelled rows weigh the columns, start the centres and stay in their class.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import (
    Flags,
    Floats,
    Ints,
    Progress,
    cluster_means,
    cluster_sizes,
    no_progress,
    part_of,
    sample_rows,
)
from ..checks import InputError, check_count, check_matrix, check_share
from ..distances import Points
from ..metrics.internal import squares_to_centers
from ..result import Clustering, remembers_columns
from ..rules import NearestCenter, Projected, Rule

WARM_ROWS = 100_000
SCALE_SAMPLE = 20_000

TOLERANCE = 1e-5
TRIAL_RANKS = (0, 0.01, 0.02, 0.05, 0.1)
TRIAL_ITERATIONS = 50
TRIAL_SAMPLE = 10_000
MOST_NEW_GROUPS = 10
SIGNIFICANCE = 0.02
# Halving a bell curve removes 64% of its variance along the cut, and halving a flat spread 75%.
BETWEEN_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Clipped(Rule):
    """A rule that was fitted on values clipped between `low` and `high`."""

    kind = "clipped"
    low: Floats
    high: Floats
    inner: Rule

    def assign(self, X: Floats) -> Ints:
        return self.inner.assign(np.clip(X, self.low, self.high))

    def reordered(self, order: Ints) -> Self:
        return replace(self, inner=self.inner.reordered(order))


@remembers_columns
def guided_kmeans(
    X: ArrayLike,
    known: ArrayLike,
    *,
    find_new: bool = False,
    max_iter: int = 300,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """k-means with one cluster for each class in `known`, on columns weighted by the labelled rows.

    Parameters
    ----------
    X, known : (rows, columns) of finite numbers, and each row's class from 0, or -1 if it is unlabelled.
    find_new : also look for up to ten groups that nobody labelled.
    max_iter, seed, progress : the most Lloyd steps; fixes any samples; is called with the share done.

    Returns
    -------
    A `Clustering` with `classes` and `feature_weights`. Labelled rows keep their class in `labels`;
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
    if len(Z) > 2 * WARM_ROWS:  # centres may creep for dozens of steps, which a sample takes cheaply
        rows = sample_rows(len(Z), WARM_ROWS, rng)
        centers = pinned_lloyd(Points(Z[rows]), pins[rows], centers, max_iter).path[-1]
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
    """Hide most of the classes, to make the `known` of `guided_kmeans`.

    Parameters
    ----------
    classes : each row's class from 0, or -1 for none.
    share, seed : how much of each class to keep. With one seed, a larger share keeps all that a smaller does.

    Returns
    -------
    `classes` with all but a random `share` of each class set to -1. Every class keeps at least one row.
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


class PinnedRun(NamedTuple):
    path: Floats  # (steps, clusters, columns)
    inertias: Floats
    converged: bool


def column_weights(Z: Floats, pins: Ints) -> Floats | None:
    """Weights summing to 1 from standardised labelled rows, or None if they are too few to tell."""
    n_rows, n_classes = len(Z), int(pins.max()) + 1
    if not 2 <= n_classes < n_rows:
        return None
    Z = Z - Z[0]  # so that a column on which the labelled rows agree has exactly no variance
    within = ((Z - cluster_means(Z, pins, n_classes)[pins]) ** 2).sum(axis=0)
    total = Z.var(axis=0, ddof=1)
    unexplained = np.divide(within / (n_rows - n_classes), total, out=np.ones_like(total), where=total > 0)
    # Two imagined rows of variance 1 keep a column that is tight by luck from taking all the weight.
    weights = np.clip(1 - unexplained, 0, 1) / ((within + 2) / (n_rows - n_classes + 2))
    return weights / weights.sum() if weights.any() else None


def pinned_lloyd(
    points: Points, pins: Ints, centers: Floats, max_iter: int, progress: Progress = no_progress
) -> PinnedRun:
    """Lloyd's algorithm in which labelled rows never change cluster."""
    pinned = np.flatnonzero(pins >= 0)
    pinned_rows, numbers = points.X[pinned], np.arange(len(centers))[:, None]
    still = TOLERANCE * points.total_squares / points.n_rows
    path, inertias, settled = [centers], [], False
    while True:
        progress(len(path) / (len(path) + 20))
        labels, squares = points.nearest(path[-1])
        labels[pinned] = pins[pinned]
        squares[pinned] = squares_to_centers(pinned_rows, pins[pinned], path[-1])
        inertias.append(squares.sum(dtype=np.float64))
        if settled or len(path) > max_iter:
            return PinnedRun(np.array(path), np.array(inertias), settled)
        sums = [
            points.weighted_sums(rows, (labels[rows] == numbers) * points.weights_of(rows))
            for rows in points.blocks(len(numbers))
        ]
        path.append(points.means(np.sum(sums, axis=0), path[-1]))
        settled = bool(((path[-1] - path[-2]) ** 2).sum() <= still)


def add_unlabelled_groups(
    Z: Floats, pins: Ints, centers: Floats, rng: np.random.Generator, progress: Progress
) -> Floats:
    """The classes' centres, followed by those of groups that hold too few labelled rows to be chance."""
    if (pins >= 0).all():
        return centers
    strata = np.flatnonzero(pins >= 0), np.flatnonzero(pins < 0)
    rows = np.concatenate([stratum[sample_rows(len(stratum), TRIAL_SAMPLE, rng)] for stratum in strata])
    points, pins, class_means = Points(Z[rows]), pins[rows], centers
    unlabelled, n_classes = np.flatnonzero(pins < 0), len(centers)
    for n_found in range(MOST_NEW_GROUPS):
        progress(n_found / MOST_NEW_GROUPS)
        # Classes start afresh from their labelled rows, as Lloyd lets them drift into unlabelled groups.
        start = np.vstack([class_means, centers[n_classes:]])
        before, squares = points.nearest(start)
        farthest_first = unlabelled[np.argsort(-squares[unlabelled], kind="stable")]
        tried = np.unique([farthest_first[int(rank * len(unlabelled))] for rank in TRIAL_RANKS])
        runs = [
            pinned_lloyd(points, pins, np.vstack([start, row]), TRIAL_ITERATIONS) for row in points.X[tried]
        ]
        passed = [run for run in runs if _adds_group(points, pins, before, run.path[-1], n_classes)]
        if not passed:
            break
        centers = min(passed, key=lambda run: run.inertias[-1]).path[-1]
    return centers


def _adds_group(points: Points, pins: Ints, before: Ints, centers: Floats, n_classes: int) -> bool:
    """Whether the last centre stands for a group of its own, given the labels `before` it was added."""
    after = points.nearest(centers)[0]
    inside = after == len(centers) - 1
    if not _lacks_labels(inside, pins >= 0):
        return False
    # Any part of a found group lacks labels too, so dividing one takes a clear separation as well.
    parent = np.bincount(before[inside]).argmax()
    return bool(parent < n_classes) or _are_separated(points.X[inside], points.X[after == parent])


def _lacks_labels(inside: Flags, labelled: Flags) -> bool:
    """Whether a group holds under half its share of the labelled rows, and significantly so."""
    n_rows, size, n_labelled = len(inside), int(inside.sum()), int(labelled.sum())
    count = int((inside & labelled).sum())
    if 2 * count * n_rows >= size * n_labelled:
        return False
    ways = (_log_choose(n_labelled, i) + _log_choose(n_rows - n_labelled, size - i) for i in range(count + 1))
    return sum(math.exp(way - _log_choose(n_rows, size)) for way in ways) < SIGNIFICANCE


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) if k <= n else -math.inf


def _are_separated(A: Floats, B: Floats) -> bool:
    """Whether two sets of rows are tighter, along the line between them, than two halves of one group."""
    if len(B) == 0:
        return False
    axis = A.mean(axis=0) - B.mean(axis=0)
    a, b = A @ axis, B @ axis
    within = (len(a) * a.var() + len(b) * b.var()) / (len(a) + len(b))
    return bool(within < (1 - BETWEEN_SHARE) * np.concatenate([a, b]).var())
