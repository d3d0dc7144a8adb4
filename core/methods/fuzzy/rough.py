"""Rough-set suppressed fuzzy c-means (RS-SFC; Zhang, Wu and Leng, 2019)."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Flags, Floats, Ints, Progress, no_progress, part_of
from ...checks import InputError, check_matrix
from ...distances import Points, smallest, squared_distances
from ...result import Caveat, Clustering, remembers_columns
from ..fixed_point import iterate
from . import has_collapsed
from .iteration import (
    FuzzyRule,
    center_step,
    check_options,
    fuzzy_memberships,
    path_fields,
    starting_centers,
    suppress,
)


@remembers_columns
def rough_fuzzy_cmeans(
    X: ArrayLike,
    n_clusters: int,
    *,
    m: float = 2.0,
    suppression: float = 0.5,
    threshold: float = 0.2,
    published: bool = False,
    init: Literal["k-means", "random"] | ArrayLike = "k-means",
    max_iter: int = 300,
    tol: float = 1e-6,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Split the rows into cores, which count in full, and a boundary, which counts by its memberships.

    Parameters
    ----------
    X, n_clusters, init, max_iter, tol, seed, progress : as for `fuzzy_cmeans`.
    m, suppression : the fuzzifier, above 1 and at most 10; from 0 (winner takes all) to 1 (no suppression).
    threshold : the boundary's width as a share of the way between two centres.
    published : weigh core against boundary by their row counts, which often cycles.

    Returns
    -------
    A `Clustering` with `boundary` and the suppressed `memberships`. A cycle puts "cycled" in `caveats`.

    References
    ----------
    Zhang, Wu and Leng (2019).
    """
    X = check_matrix(X)
    check_options(X, n_clusters, m, max_iter, tol)
    for name, share in (("suppression", suppression), ("threshold", threshold)):
        if not 0 <= share <= 1:
            raise InputError(f"{name} must be from 0 to 1, not {share!r}")
    m, suppression = float(m), float(suppression)
    start = starting_centers(X, n_clusters, init, seed, part_of(progress, 0, 0.2))
    update = partial(_update, m=m, suppression=suppression, threshold=threshold, published=published)
    path = iterate(
        center_step(X, update, tol),
        start,
        max_iter=max_iter,
        accelerate=False,
        progress=part_of(progress, 0.2, 1),
    )

    rule = FuzzyRule(path.states[-1], m, suppression)
    boundary = boundary_rows(X, rule.centers, threshold)
    labels, memberships = rule.graded(X)
    result = Clustering(
        labels=labels, memberships=memberships, boundary=boundary, rule=rule, **path_fields(path)
    )
    caveats: tuple[Caveat, ...] = ("cycled",) if path.cycled else ()
    caveats += ("collapsed",) if has_collapsed(X, result) else ()
    return replace(result, caveats=caveats).numbered_by_size()


def _update(
    points: Points, centers: Floats, *, m: float, suppression: float, threshold: float, published: bool
) -> tuple[Floats, float]:
    reach = _reach(points, centers, threshold)
    sums, edge_sums = np.zeros((2, len(centers), points.n_columns + 2))
    edge_counts, cost = np.zeros((len(centers), 1)), 0.0
    for rows, block in points.distance_blocks(centers):
        winners, touches, on_edge = _regions(block, reach)
        weights = suppress(fuzzy_memberships(block.copy(), m), winners, suppression)
        weights **= m
        np.maximum(weights, (~on_edge).astype(block.dtype), out=weights)  # a core row counts in full
        weights *= touches
        sums += points.weighted_sums(rows, weights)
        cost += float(np.vdot(weights, block))
        if published:
            edge_sums += points.weighted_sums(rows, weights * on_edge)
            edge_counts += (touches & on_edge).sum(axis=1, keepdims=True)
    if published:
        # The boundary's mean keeps its place, but pulls with the weight of its row count.
        mass = edge_sums[:, -2:-1]
        sums += edge_sums * (edge_counts / np.where(mass > 0, mass, 1) - 1)
    return points.means(sums, centers), max(cost, 0)


def _reach(points: Points, centers: Floats, threshold: float) -> Floats:
    """How much farther than its nearest centre (across) a row may be from another (down) and touch it."""
    return (threshold * squared_distances(centers, centers)).astype(points.data.dtype)


def _regions(squares: Floats, reach: Floats) -> tuple[Ints, Flags, Flags]:
    """Each row's nearest centre, the clusters that it touches, and whether those are several."""
    winners = smallest(squares.copy())[0]
    limits = reach.take(winners, axis=1)
    limits += squares.min(axis=0)
    touches = squares <= limits
    return winners, touches, touches.sum(axis=0, dtype=np.uint16) > 1


def boundary_rows(X: Floats, centers: Floats, threshold: float) -> Flags:
    """The rows that touch more than one cluster."""
    points = Points(X, precise=True)
    reach = _reach(points, centers, threshold)
    return np.concatenate([_regions(block, reach)[2] for _, block in points.distance_blocks(centers)])
