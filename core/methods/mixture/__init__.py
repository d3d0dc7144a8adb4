"""Gaussian mixture, fitted by expectation-maximisation (Dempster, Laird and Rubin, 1977)."""

from dataclasses import replace
from functools import cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Ints, Progress, no_progress, part_of, sample_rows
from ...checks import (
    InputError,
    check_choice,
    check_matrix,
    check_n_clusters,
    check_stopping,
    count_distinct_rows,
)
from ...result import Clustering, remembers_columns
from ..kmeans import kmeans
from .gaussians import Gaussians, lay_out, step_for, variances_of

Covariance = Literal["full", "tied", "diagonal"]

RIDGE = 1e-6
MOST_CLUSTERS = 30
SEARCH_ROWS = 10_000
PATIENCE = 3
MOST_ENTRIES = 12_000_000  # of all clusters' covariances


@remembers_columns
def gaussian_mixture(
    X: ArrayLike,
    n_clusters: int | None = None,
    *,
    covariance: Covariance = "full",
    init: ArrayLike | None = None,
    max_iter: int = 200,
    tol: float = 1e-4,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Model the rows as `n_clusters` Gaussians, fitted by expectation-maximisation.

    Parameters
    ----------
    X, n_clusters : (rows, columns), and the count; None takes it from `init`, or else by BIC, up to 30.
    covariance : "full" for one per cluster, "tied" for a shared one, or "diagonal".
    init : a starting cluster for each row, from 0. None starts from k-means.
    max_iter, tol : stop then, or once the log-likelihood per row, or every parameter, changes by under `tol`.
    seed, progress : fixes the start and the search by BIC; is called with the share done.

    Returns
    -------
    A `Clustering` whose `memberships` are probabilities. Its objective is the negative log-likelihood.

    References
    ----------
    Dempster, Laird and Rubin (1977).
    """
    X = check_matrix(X)
    check_choice("covariance", covariance, get_args(Covariance))
    check_stopping(max_iter, tol)
    if n_clusters is not None:
        check_n_clusters(X, n_clusters)
    _check_size(X, n_clusters or 1, covariance)
    if init is not None:
        labels = _check_labels(init, len(X), n_clusters)
        return _fit(X, labels, covariance, max_iter, tol, progress).numbered_by_size()
    count = n_clusters
    if count is None:
        count = _count_by_bic(X, covariance, max_iter, tol, seed, part_of(progress, 0, 0.7))
        progress = part_of(progress, 0.7, 1)
    labels = kmeans(X, count, seed=seed, progress=part_of(progress, 0, 0.2)).labels
    result = _fit(X, labels, covariance, max_iter, tol, part_of(progress, 0.2, 1)).numbered_by_size()
    return (
        replace(result, caveats=("most_clusters",))
        if n_clusters is None and count == MOST_CLUSTERS
        else result
    )


def _most_clusters(X: Floats, covariance: Covariance) -> int:
    """A step holds a dozen arrays of this size."""
    return MOST_ENTRIES // int(X.shape[1] if covariance == "diagonal" else X.shape[1] ** 2)


def _check_size(X: Floats, n_clusters: int, covariance: Covariance) -> None:
    if n_clusters > _most_clusters(X, covariance):
        raise InputError(
            f"with k = {n_clusters} and {X.shape[1]:,} columns, the covariances would have over "
            f'{MOST_ENTRIES:,} entries. Use covariance "diagonal", or fewer columns or clusters'
        )


def _check_labels(init: ArrayLike, n_rows: int, n_clusters: int | None) -> Ints:
    labels = np.asarray(init)
    if (
        labels.shape != (n_rows,)
        or labels.dtype.kind not in "iu"
        or not 0 <= labels.min() <= labels.max() < n_rows
    ):
        raise InputError("init must hold one cluster number for each row, counted from 0")
    sizes = np.bincount(labels)
    if not sizes.all() or n_clusters not in (None, len(sizes)):
        raise InputError("init must use every cluster number below n_clusters, and no other")
    return labels


def _count_by_bic(
    X: Floats, covariance: Covariance, max_iter: int, tol: float, seed: int, progress: Progress
) -> int:
    """Try 1, 2, 3... clusters on a sample, until several counts in a row bring no lower BIC."""
    rng = np.random.default_rng(seed)
    sample = X[sample_rows(len(X), SEARCH_ROWS, rng)]
    rows_needed = X.shape[1] + 1 if covariance == "full" else 2
    most = count_distinct_rows(
        sample, enough=max(1, min(MOST_CLUSTERS, len(sample) // rows_needed, _most_clusters(X, covariance)))
    )
    # Ratings and flags are jittered by their step, or a spike on each value would always pay for itself.
    sample += rng.uniform(-0.5, 0.5, sample.shape) * _column_scales(sample)[2]
    best = None
    for count in range(1, most + 1):
        stage = part_of(progress, 1 - 0.8 ** (count - 1), 1 - 0.8**count)
        fit = _fit(sample, kmeans(sample, count, seed=seed).labels, covariance, max_iter, tol, stage)
        if best is None or fit.chosen["bic"] < best.chosen["bic"]:
            best = fit
        elif count - best.n_clusters >= PATIENCE:
            break
    assert best is not None
    return best.n_clusters


def _fit(
    X: Floats, labels: Ints, covariance: Covariance, max_iter: int, tol: float, progress: Progress
) -> Clustering:
    _check_size(X, int(labels.max()) + 1, covariance)
    model = _start(X, labels, covariance)
    laid_out = cache(lambda dtype: lay_out(X, model.origin, model.unit, dtype))
    costs: list[float] = []
    centers, converged = [model.centers], False
    while len(costs) < max_iter and not converged:
        progress(max(len(costs) / max_iter, 1 - 0.95 ** len(costs)))
        step = step_for(model.weights, model.means, model.covariances, tol)
        weights, means, covariances, log_likelihood = step.refit(laid_out(step.dtype))
        old, model = model, replace(model, weights=weights, means=means, covariances=_with_ridge(covariances))
        gain = abs(costs[-1] + log_likelihood) / len(X) if costs else np.inf
        converged = bool(gain < tol or _largest_move(old, model) < tol)
        costs.append(-log_likelihood)
        centers.append(model.centers)
    laid_out.cache_clear()
    labels, memberships, log_likelihood = model.grade(X)
    progress(1.0)
    return Clustering(
        labels=labels,
        centers=model.centers,
        objective=-log_likelihood,
        n_iter=len(costs),
        converged=converged,
        rule=model,
        memberships=memberships,
        history=np.append(np.add(costs[1:], len(X) * np.log(model.unit).sum()), -log_likelihood),
        center_history=np.array(centers),
        chosen={"bic": float(model.n_parameters * np.log(len(X)) - 2 * log_likelihood)},
    )


def _largest_move(old: Gaussians, new: Gaussians) -> float:
    """The largest change of a weight, mean or variance, relative to the cluster's own size or width."""
    variances = variances_of(old.covariances)
    moves = (
        new.weights / old.weights - 1,
        (new.means - old.means) / np.sqrt(variances),
        variances_of(new.covariances) / variances - 1,
    )
    return max(float(np.abs(move).max()) for move in moves)


def _start(X: Floats, labels: Ints, covariance: Covariance) -> Gaussians:
    """The Gaussians of the labelled groups."""
    origin, unit, _ = _column_scales(X)
    sizes = np.bincount(labels)
    means, scatters = [], []
    for cluster in range(len(sizes)):
        rows = X.take(np.flatnonzero(labels == cluster), axis=0)
        mean = np.ones(len(rows)) @ rows / len(rows)
        rows -= mean
        means.append((mean - origin) / unit)
        if covariance == "diagonal":
            scatters.append(np.einsum("ij,ij->j", rows, rows) / unit**2)
        else:
            scatters.append(rows.T @ rows / np.outer(unit, unit))
    if covariance == "tied":
        covariances = np.sum(scatters, axis=0, keepdims=True) / len(X)
    else:
        covariances = np.array([scatter / size for scatter, size in zip(scatters, sizes, strict=True)])
    return Gaussians(origin, unit, sizes / len(X), np.array(means), _with_ridge(covariances))


def _column_scales(X: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's middle, width and usual step between values, from some of its rows.

    The width is the usual step times the number of steps, unless the standard deviation is less.
    So neither an outlier nor the empty space between far groups can inflate it.
    """
    values = np.sort(X[:: len(X) // 1000 + 1].T, axis=1)
    steps = np.sort(np.diff(values, axis=1, prepend=values[:, :1]), axis=1)
    n_steps = np.count_nonzero(steps, axis=1)
    usual = steps[np.arange(len(steps)), -1 - n_steps // 2]
    unit = np.minimum(usual * n_steps, values.std(axis=1))
    flat = unit == 0
    unit[flat] = np.ptp(X[:, flat], axis=0)
    return values[:, values.shape[1] // 2], np.where(unit > 0, unit, 1), usual


def _with_ridge(covariances: Floats) -> Floats:
    """Widen each variance a little, in place, so that a flat cluster keeps a finite density."""
    variances = variances_of(covariances)
    variances += RIDGE + 1e-12 * variances
    return covariances
