"""UK-means, UFCM and I-UFCM (Xiao, He, Wan and Li, 2015), which work with expected squared distances."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Ints, Progress, no_progress, part_of, sample_rows
from ...distances import BLOCK_CELLS, Points, runs, smallest, squared_lengths
from ...result import remembers_columns
from ...uncertain import UncertainClustering, UncertainObjects, UncertainRule, check_objects
from ..fixed_point import Step, iterate
from ..kmeans import kmeans
from . import fit_apart
from .iteration import (
    Blocks,
    Distances,
    FuzzyRule,
    center_step,
    check_options,
    fuzzy_memberships,
    fuzzy_weights,
    path_fields,
    random_centers,
    saturate,
    starting_centers,
    weighted_means,
)
from .uncertain_centers import centroids_and_spreads, first_state, uncertain_center_step

RANDOM_STARTS = 9
START_SAMPLE = 3000
# A row this many times the median squared distance from the middle is left out of beta.
FAR = 100


@remembers_columns
def uk_means(
    objects: UncertainObjects | ArrayLike,
    n_clusters: int,
    *,
    by_sample: bool = False,
    init: Literal["k-means", "random"] | ArrayLike = "k-means",
    max_iter: int = 300,
    tol: float = 1e-6,
    seed: int = 0,
    progress: Progress = no_progress,
) -> UncertainClustering:
    """Give each object to the centre at the least expected squared distance.

    An object's spread adds the same to all its distances, so this is k-means on the centroids.

    Parameters
    ----------
    objects : `UncertainObjects`, or a plain matrix as objects with no error.
    by_sample : sum over every sample in every iteration, as the paper timed it, for the same answer.
    init, tol : as for `fuzzy_cmeans`, but "k-means" is already the answer: it ignores `tol`, and is no use
        for timing `by_sample`.
    n_clusters, max_iter, seed, progress : as for `fuzzy_cmeans`.

    Returns
    -------
    A `Clustering` with `memberships` of 0 or 1. Its objective sums the expected squared distances.

    References
    ----------
    Xiao, He, Wan and Li (2015).
    """
    objects = check_objects(objects)
    X = objects.values
    check_options(X, n_clusters, None, max_iter, tol)
    step = center_step(X, weighted_means(_winner_takes_all, _expected_distances(objects, by_sample)), tol)
    if isinstance(init, str) and init == "k-means":
        # That start is already the answer, and only its cost is left to add up.
        fit = kmeans(X, n_clusters, max_iter=max_iter, seed=seed, progress=progress)
        fields: dict[str, Any] = vars(fit) | {
            "objective": step(fit.centers).cost,
            "converged": bool(fit.converged),
        }
        if fit.history is not None:
            fields["history"] = fit.history + objects.spreads.sum()
    else:
        start = starting_centers(X, n_clusters, init, seed, progress)
        fields = path_fields(iterate(step, start, max_iter=max_iter, accelerate=False, progress=progress))
    del step  # its copy of the table makes room for the memberships
    rule = FuzzyRule(fields["centers"], m=2.0, suppression=0.0)
    labels, memberships = rule.graded(X)
    fields |= {"labels": labels, "memberships": memberships, "rule": rule}
    return UncertainClustering(**fields).numbered_by_size()


@remembers_columns
def ufcm(
    objects: UncertainObjects | ArrayLike,
    n_clusters: int,
    *,
    m: float | None = None,
    published: bool = False,
    by_sample: bool = False,
    init: Literal["k-means", "random"] | ArrayLike = "k-means",
    accelerate: bool = True,
    max_iter: int = 300,
    tol: float = 1e-6,
    seed: int = 0,
    progress: Progress = no_progress,
) -> UncertainClustering:
    """Fuzzy c-means on expected squared distances: the wider an object, the flatter its memberships.

    Parameters
    ----------
    objects, by_sample : as for `uk_means`.
    published : make the centres uncertain objects, as the paper does, instead of points. That takes plain
        steps whatever `accelerate` says, and leaves the centres' spreads in `rule.center_spreads`.
    n_clusters, m, init, accelerate, max_iter, tol, seed, progress : as for `fuzzy_cmeans`.

    Returns
    -------
    A `Clustering` with `memberships` and `chosen["m"]`, whose `predict` also takes uncertain objects.

    References
    ----------
    Xiao, He, Wan and Li (2015).
    """
    objects = check_objects(objects)
    X = objects.values
    check_options(X, n_clusters, m, max_iter, tol)
    start = starting_centers(X, n_clusters, init, seed, part_of(progress, 0, 0.2))
    distances = _expected_distances(objects, by_sample)

    def fit(m: float, progress: Progress) -> UncertainClustering:
        update = weighted_means(partial(fuzzy_weights, m=m), distances)
        path = iterate(
            center_step(X, update, tol), start, max_iter=max_iter, accelerate=accelerate, progress=progress
        )
        rule = ExpectedFuzzyRule(FuzzyRule(path.states[-1], m))
        labels, memberships = rule.assign_objects(objects)
        return UncertainClustering(labels=labels, memberships=memberships, rule=rule, **path_fields(path))

    def fit_as_published(m: float, progress: Progress) -> UncertainClustering:
        step = uncertain_center_step(objects, distances, m, tol)
        # A step may raise the cost, so the cost cannot tell a good leap from a bad one.
        path = iterate(
            step, first_state(objects, start), max_iter=max_iter, accelerate=False, progress=progress
        )
        centers, spreads = centroids_and_spreads(path.states[-1])
        rule = ExpectedFuzzyRule(FuzzyRule(centers, m), spreads)
        labels, memberships = rule.assign_objects(objects)
        fields = path_fields(path._replace(states=path.states[..., :-1]))
        return UncertainClustering(labels=labels, memberships=memberships, rule=rule, **fields)

    return fit_apart(fit_as_published if published else fit, X, m, part_of(progress, 0.2, 1))


@remembers_columns
def iufcm(
    objects: UncertainObjects | ArrayLike,
    n_clusters: int,
    *,
    m: float | None = None,
    init: Literal["several", "k-means", "random"] | ArrayLike = "several",
    accelerate: bool = True,
    max_iter: int = 300,
    tol: float = 1e-6,
    seed: int = 0,
    progress: Progress = no_progress,
) -> UncertainClustering:
    """Fuzzy c-means on the centroids with a distance that saturates, so that outliers stop pulling.

    Parameters
    ----------
    objects : `UncertainObjects`, whose errors are not used, or a plain matrix.
    init : also "several": k-means spends centres on outliers, so nine sets of random rows compete with it.
    n_clusters, m, accelerate, max_iter, tol, seed, progress : as for `fuzzy_cmeans`, like the other `init`s.

    Returns
    -------
    A `Clustering` with `memberships`. `chosen` holds m, and the beta of the distance 1 - exp(-beta D).

    References
    ----------
    Xiao, He, Wan and Li (2015).
    """
    X = check_objects(objects).values
    check_options(X, n_clusters, m, max_iter, tol)
    several = isinstance(init, str) and init == "several"
    starts = [
        starting_centers(X, n_clusters, "k-means" if several else init, seed, part_of(progress, 0, 0.2))
    ]
    rng, beta = np.random.default_rng(seed), _beta(X)
    if several:
        starts += [random_centers(X, n_clusters, rng) for _ in range(RANDOM_STARTS)]
    sample = X[sample_rows(len(X), START_SAMPLE, rng)]

    def fit(m: float, progress: Progress) -> UncertainClustering:
        update = weighted_means(partial(_saturated_weights, m=m, beta=beta))
        start = _best_start(center_step(sample, update, 1e-3), starts, part_of(progress, 0, 0.3))
        path = iterate(
            center_step(X, update, tol),
            start,
            max_iter=max_iter,
            accelerate=accelerate,
            progress=part_of(progress, 0.3, 1),
        )
        rule = FuzzyRule(path.states[-1], m, beta=beta)
        labels, memberships = rule.graded(X)
        fields = path_fields(path._replace(costs=beta * path.costs))
        return UncertainClustering(
            labels=labels, memberships=memberships, rule=rule, chosen={"beta": beta}, **fields
        )

    return fit_apart(fit, X, m, part_of(progress, 0.2, 1))


@dataclass(frozen=True, eq=False)
class ExpectedFuzzyRule(UncertainRule):
    kind = "expected_fuzzy"
    inner: FuzzyRule
    center_spreads: Floats | None = None  # None if the centres are points

    def assign_objects(self, objects: UncertainObjects) -> tuple[Ints, Floats]:
        if self.center_spreads is None:
            return self.inner.graded(objects.values, objects.spreads)
        centers = self.inner.centers
        labels, memberships = np.empty(len(objects), np.intp), np.empty((len(objects), len(centers)))
        for rows in runs(len(objects), max(256, BLOCK_CELLS // max(centers.shape))):
            squares = Points(objects.values[rows], precise=True).distances(centers)
            squares += self.center_spreads[:, None]
            labels[rows] = squares.argmin(axis=0)
            memberships[rows] = fuzzy_memberships(squares + objects.spreads[rows], self.inner.m).T
        return labels, memberships

    def reordered(self, order: Ints) -> Self:
        spreads = None if self.center_spreads is None else self.center_spreads[order]
        return replace(self, inner=self.inner.reordered(order), center_spreads=spreads)


def _expected_distances(objects: UncertainObjects, by_sample: bool) -> Distances:
    """The closed form, or the sum over the samples if that is asked for and there are any."""
    if not by_sample or objects.samples is None or objects.owners is None or objects.weights is None:
        return partial(_with_spreads, spreads=objects.spreads)
    samples, weights = Points(objects.samples, precise=True), objects.weights
    bounds = np.searchsorted(objects.owners, np.arange(len(objects) + 1))
    most_samples = int(np.diff(bounds).max())

    def summed(points: Points, centers: Floats) -> Blocks:
        probes = samples.probes(centers)
        step = max(1, BLOCK_CELLS // (len(centers) * most_samples))
        for first in range(0, len(objects), step):
            edges = bounds[first : first + step + 1]
            block = probes @ samples.data[:, edges[0] : edges[-1]]
            block *= weights[edges[0] : edges[-1]]
            yield slice(first, first + step), np.add.reduceat(block, edges[:-1] - edges[0], axis=1)

    return summed


def _with_spreads(points: Points, centers: Floats, spreads: Floats) -> Blocks:
    for rows, block in points.distance_blocks(centers):
        block += spreads[rows].astype(block.dtype)
        yield rows, block


def _winner_takes_all(squares: Floats) -> tuple[Floats, float]:
    winners, nearest = smallest(squares)
    weights = (winners == np.arange(len(squares))[:, None]).astype(squares.dtype)
    return weights, float(nearest.sum(dtype=np.float64))


def _saturated_weights(squares: Floats, m: float, beta: float) -> tuple[Floats, float]:
    """u^m exp(-beta D), and the cost over beta, which puts it in squared units like the others."""
    saturated = saturate(squares, beta)
    pulls = 1 - saturated
    weights, cost = fuzzy_weights(saturated, m)
    weights *= pulls
    return weights, cost / beta


def _beta(X: Floats) -> float:
    """One over the total variance of the rows that are not far out."""
    middle = np.median(X[sample_rows(len(X), START_SAMPLE, np.random.default_rng(0))], axis=0)
    offsets = X - middle
    squares = squared_lengths(offsets)
    if not squares.any():
        return 1.0
    near = squares <= FAR * np.median(squares[squares > 0])
    mean = near @ offsets / near.sum()
    return float(1 / (squares[near].mean() - mean @ mean))


def _best_start(step: Step, starts: list[Floats], progress: Progress) -> Floats:
    """The start that ends at the lowest cost after a short run."""
    if len(starts) == 1:
        return starts[0]
    paths = []
    for done, start in enumerate(starts):
        progress(done / len(starts))
        paths.append(iterate(step, start, max_iter=30, accelerate=True))
    best: Floats = min(paths, key=lambda path: path.costs[-1]).states[-1]
    return best
