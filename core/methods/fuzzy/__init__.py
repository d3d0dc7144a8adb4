"""Fuzzy c-means, with a fuzzifier that keeps the centres apart on wide tables."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Progress, no_progress, part_of, sample_rows
from ...checks import check_matrix
from ...distances import squared_distances, squared_lengths
from ...result import Clustering, remembers_columns
from ..fixed_point import iterate
from .iteration import (
    FuzzyRule,
    center_step,
    check_options,
    fuzzy_weights,
    path_fields,
    starting_centers,
    weighted_means,
)

# Two centres have merged if they are closer than this share of their rows' typical distance to them.
MERGED = 0.1
MOST_REFITS = 6


@remembers_columns
def fuzzy_cmeans(
    X: ArrayLike,
    n_clusters: int,
    *,
    m: float | None = None,
    init: Literal["k-means", "random"] | ArrayLike = "k-means",
    accelerate: bool = True,
    max_iter: int = 300,
    tol: float = 1e-6,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Give every row a membership of every cluster.

    Parameters
    ----------
    X, n_clusters : (rows, columns) of finite numbers, and the number of clusters.
    m : the fuzzifier, above 1 and at most 10: the larger, the more evenly rows are shared. None chooses it
        from the table's shape, and lowers it if centres merge.
    init, accelerate : "k-means", "random" rows or an array of centres; False takes the textbook's steps.
    max_iter, tol : stop then, or once no centre moves by over `tol` times a row's typical distance to it.
    seed, progress : fixes the start; is called with the share done.

    Returns
    -------
    A `Clustering` with `memberships` u and `chosen["m"]`. Its objective sums u^m times squared distance.

    References
    ----------
    Schwämmle and Jensen (2010), for the default m.
    """
    X = check_matrix(X)
    check_options(X, n_clusters, m, max_iter, tol)
    start = starting_centers(X, n_clusters, init, seed, part_of(progress, 0, 0.2))

    def fit(m: float, progress: Progress) -> Clustering:
        update = weighted_means(partial(fuzzy_weights, m=m))
        path = iterate(
            center_step(X, update, tol), start, max_iter=max_iter, accelerate=accelerate, progress=progress
        )
        rule = FuzzyRule(path.states[-1], m)
        labels, memberships = rule.graded(X)
        return Clustering(labels=labels, memberships=memberships, rule=rule, **path_fields(path))

    return fit_apart(fit, X, m, part_of(progress, 0.2, 1))


def default_fuzzifier(n_rows: int, n_columns: int) -> float:
    """Schwämmle and Jensen's (2010) estimate of the best m, but no more than the usual 2."""
    power = -0.0406 * math.log(n_rows) - 0.1134
    narrow = (1418 / n_rows + 22.05) / n_columns**2
    return min(2.0, 1 + narrow + (12.33 / n_rows + 0.243) * math.pow(n_columns, power))


def fit_apart[Fit: Clustering](
    fit: Callable[[float, Progress], Fit], X: Floats, m: float | None, progress: Progress
) -> Fit:
    """Fit with the given m, or with the default one, halving m - 1 for as long as centres merge."""
    fuzzifier = default_fuzzifier(*X.shape) if m is None else float(m)
    for refits in range(MOST_REFITS + 1):
        result = fit(fuzzifier, part_of(progress, 1 - 0.3**refits, 1 - 0.3 ** (refits + 1)))
        collapsed = has_collapsed(X, result)
        if not collapsed or m is not None or refits == MOST_REFITS:
            break
        fuzzifier = 1 + (fuzzifier - 1) / 2
    progress(1.0)
    chosen = {"m": fuzzifier, **result.chosen}
    return replace(result, chosen=chosen, caveats=("collapsed",) if collapsed else ()).numbered_by_size()


def has_collapsed(X: Floats, result: Clustering) -> bool:
    """Whether two centres have merged.

    The yardstick is the pair's own rows, as the spread of the whole table may be that of far-off groups.
    """
    rows = sample_rows(len(X), np.clip(2_000_000 // X.shape[1], 200, 5000), np.random.default_rng(0))
    labels, centers = result.labels[rows], result.centers
    squares = squared_lengths(X[rows] - centers[labels])
    typical = [np.median(squares[labels == i]) if i in labels else 0 for i in range(len(centers))]
    merged = squared_distances(centers, centers) <= MERGED**2 * np.array(typical)
    np.fill_diagonal(merged, False)
    return bool(merged.any())
