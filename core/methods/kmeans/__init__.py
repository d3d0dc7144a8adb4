"""k-means: the split of the rows with the least sum of squared distances to the clusters' means."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Progress, no_progress, part_of
from ...checks import InputError, check_choice, check_count, check_matrix, check_n_clusters, check_stopping
from ...distances import Points
from ...result import Clustering, remembers_columns
from ...rules import NearestCenter
from .lloyd import LloydRun, lloyd, plus_plus, random_rows
from .refinement import CenterSearch

SEEDINGS = {"k-means++": plus_plus, "random": random_rows}


@remembers_columns
def kmeans(
    X: ArrayLike,
    n_clusters: int,
    *,
    init: Literal["k-means++", "random"] | ArrayLike = "k-means++",
    n_init: int = 10,
    max_iter: int = 300,
    tol: float = 1e-4,
    weights: ArrayLike | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Split the rows into `n_clusters` groups with the least sum of squared distances to their means.

    Parameters
    ----------
    X, n_clusters : (rows, columns) of finite numbers, and the number of clusters.
    init, n_init : "k-means++" runs a search whose effort grows with `n_init`, "random" is the best of
        `n_init` plain Lloyd runs from random rows, and an array of centres is one plain run from there.
    max_iter, tol : the most steps of the winning run. A plain run stops once its centres' squared moves sum
        to at most `tol` times the mean column variance; the search, once a step gains under `tol / 2` of the
        inertia, or on up to 2,000 rows once no row moves.
    weights : how many times each row counts. Rows of weight 0 are labelled but not fitted.
    seed, progress : fixes the starts and samples; is called with the share done.

    Returns
    -------
    A `Clustering` with no empty cluster. Its objective is that sum, the inertia.
    """
    X = check_matrix(X)
    start = _check_options(init, n_clusters, X.shape[1], n_init, max_iter, tol)
    weights, unit = _check_weights(weights, len(X))
    counted = slice(None) if weights is None or weights.all() else weights > 0
    check_n_clusters(X[counted], n_clusters)
    points = Points(X[counted], weights=None if weights is None else weights[counted])
    rng = np.random.default_rng(seed)
    if not isinstance(start, str):
        run = lloyd(points, start, max_iter=max_iter, tol=tol, progress=progress)
    elif start == "k-means++" and max_iter > 1:
        run = CenterSearch(points, n_clusters, n_init, max_iter, tol, rng).run(progress)
    else:
        starts = (SEEDINGS[start](points, n_clusters, rng)[0] for _ in range(n_init))
        stages = (part_of(progress, i / n_init, (i + 1) / n_init) for i in range(n_init))
        runs = (
            lloyd(points, centers, max_iter=max_iter, tol=tol, progress=stage)
            for centers, stage in zip(starts, stages, strict=True)
        )
        run = min(runs, key=lambda run: run.end.inertia)
    del points  # numbering the clusters needs the room
    fit = _clustering(run, unit)
    if len(fit.labels) < len(X):
        fit = replace(fit, labels=fit.rule.assign(X))
    progress(1.0)
    return fit.numbered_by_size()


def _clustering(run: LloydRun, unit: float) -> Clustering:
    return Clustering(
        labels=run.end.labels,
        centers=run.end.centers,
        objective=run.end.inertia * unit,
        n_iter=len(run.path) - 1,
        converged=run.converged,
        rule=NearestCenter(run.end.centers),
        history=run.inertias[1:] * unit,
        center_history=run.path,
    )


def _check_options(
    init: str | ArrayLike, n_clusters: int, n_columns: int, n_init: int, max_iter: int, tol: float
) -> str | Floats:
    """Refuse bad options, and give `init` as a name or a matrix."""
    check_count("n_init", n_init)
    check_stopping(max_iter, tol)
    if isinstance(init, str):
        check_choice("init", init, tuple(SEEDINGS))
        return init
    try:
        centers = check_matrix(init, n_columns=n_columns)
    except InputError:
        raise InputError(f"init must be a name, or rows of {n_columns} finite numbers") from None
    if len(centers) != n_clusters:
        raise InputError(f"init has {len(centers)} centres, but n_clusters is {n_clusters}")
    return centers


def _check_weights(weights: ArrayLike | None, n_rows: int) -> tuple[Floats | None, float]:
    """The weights as shares of the largest, which float32 can hold, and that largest."""
    if weights is None:
        return None, 1.0
    given = np.asarray(weights)
    if given.shape != (n_rows,) or given.dtype.kind not in "biuf":
        raise InputError(f"weights must be {n_rows} numbers, one for each row")
    if not (given.min() >= 0 and 0 < given.max() < np.inf):
        raise InputError("weights must be finite, not negative, and not all zero")
    return given / np.float64(given.max()), float(given.max())
