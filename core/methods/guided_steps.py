"""The steps of label-guided k-means. `pins` holds each labelled row's cluster, and -1 for the other rows."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Ints, Progress, cluster_means, no_progress, sample_rows
from ..distances import Points
from ..metrics.internal import squares_to_centers

TOLERANCE = 1e-5
TRIAL_RANKS = (0, 0.01, 0.02, 0.05, 0.1)
TRIAL_ITERATIONS = 50
TRIAL_SAMPLE = 10_000
MOST_NEW_GROUPS = 10
SIGNIFICANCE = 0.02
# Halving a bell curve removes 64% of its variance along the cut, and halving a flat spread 75%.
GAP_SHARE = 0.8


class PinnedRun(NamedTuple):
    path: Floats  # (steps, clusters, columns)
    inertias: Floats
    converged: bool


def column_weights(Z: Floats, pins: Ints) -> Floats | None:
    """Weights summing to 1 from standardized labelled rows, or None if they are too few to tell."""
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
    # Any part of a found group lacks labels too, so dividing one takes a gap as well.
    parent = np.bincount(before[inside]).argmax()
    return bool(parent < n_classes) or _has_gap(points.X[inside], points.X[after == parent])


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


def _has_gap(A: Floats, B: Floats) -> bool:
    """Whether two sets of rows are tighter, along the line between them, than two halves of one group."""
    if len(B) == 0:
        return False
    axis = A.mean(axis=0) - B.mean(axis=0)
    a, b = A @ axis, B @ axis
    within = (len(a) * a.var() + len(b) * b.var()) / (len(a) + len(b))
    return bool(within < (1 - GAP_SHARE) * np.concatenate([a, b]).var())
