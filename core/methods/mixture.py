"""Gaussian mixture, fitted by expectation-maximisation (Dempster, Laird and Rubin, 1977)."""

from dataclasses import replace
from functools import cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, Progress, no_progress, part_of, sample_rows
from ..checks import (
    InputError,
    check_choice,
    check_count,
    check_matrix,
    check_n_clusters,
    count_distinct_rows,
)
from ..gaussians import Frames, Gaussians, lay_out
from ..result import Clustering
from .kmeans import kmeans

Covariance = Literal["full", "tied", "diagonal"]

RIDGE = 1e-6
MOST_CLUSTERS = 30
SEARCH_ROWS = 10_000
PATIENCE = 3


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
    """Model the rows as `n_clusters` Gaussians, or with None as the number that has the lowest BIC.

    The fit starts from the labels in `init`, or else from k-means, and stops when the log-likelihood per
    row gains less than `tol`. The objective is the negative log-likelihood.
    """
    X = check_matrix(X)
    check_choice("covariance", covariance, get_args(Covariance))
    check_count("max_iter", max_iter)
    if not tol >= 0:
        raise InputError(f"tol must not be negative, but is {tol!r}")
    if n_clusters is not None:
        check_n_clusters(X, n_clusters)
    if init is not None:
        labels = _check_labels(init, len(X), n_clusters)
    elif n_clusters is not None:
        labels = kmeans(X, n_clusters, seed=seed, progress=part_of(progress, 0, 0.2)).labels
        progress = part_of(progress, 0.2, 1)
    else:
        labels = _labels_by_bic(X, covariance, max_iter, tol, seed, part_of(progress, 0, 0.8))
        progress = part_of(progress, 0.8, 1)
    return _fit(X, labels, covariance, max_iter, tol, progress).numbered_by_size()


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


def _labels_by_bic(
    X: Floats, covariance: Covariance, max_iter: int, tol: float, seed: int, progress: Progress
) -> Ints:
    """Try 1, 2, 3... clusters on a sample, until several counts in a row bring no lower BIC."""
    sample = X[sample_rows(len(X), SEARCH_ROWS, np.random.default_rng(seed))]
    rows_needed = X.shape[1] + 1 if covariance == "full" else 2
    most = count_distinct_rows(sample, enough=max(1, min(MOST_CLUSTERS, len(sample) // rows_needed)))
    best = None
    for count in range(1, most + 1):
        step = part_of(progress, 1 - 0.8 ** (count - 1), 1 - 0.8**count)
        fit = _fit(sample, kmeans(sample, count, seed=seed).labels, covariance, max_iter, tol, step)
        if best is None or (fit.chosen["bic"] < best.chosen["bic"] and fit.sizes.all()):
            best = fit
        elif count - best.n_clusters >= PATIENCE:
            break
    assert best is not None
    return best.rule.assign(X)


def _fit(
    X: Floats, labels: Ints, covariance: Covariance, max_iter: int, tol: float, progress: Progress
) -> Clustering:
    model = _start(X, labels, covariance)
    laid_out = cache(lambda dtype: lay_out(X, model.origin, model.unit, dtype))
    costs: list[float] = []
    centers, converged = [model.centers], False
    while len(costs) < max_iter and not converged:
        progress(max(len(costs) / max_iter, 1 - 0.95 ** len(costs)))
        frames = Frames(model)
        weights, means, covariances, log_likelihood = frames.refit(laid_out(frames.dtype))
        model = replace(model, weights=weights, means=means, covariances=_with_ridge(covariances))
        converged = bool(costs) and abs(costs[-1] + log_likelihood) < tol * len(X)
        costs.append(-log_likelihood)
        centers.append(model.centers)
    laid_out.cache_clear()
    memberships, log_likelihood = model.grade(X)
    progress(1.0)
    return Clustering(
        labels=memberships.argmax(axis=1),
        centers=model.centers,
        objective=-log_likelihood,
        n_iter=len(costs),
        converged=converged,
        rule=model,
        memberships=memberships,
        history=np.array([*costs[1:], -log_likelihood]),
        center_history=np.array(centers),
        chosen={"bic": float(model.n_parameters * np.log(len(X)) - 2 * log_likelihood)},
    )


def _start(X: Floats, labels: Ints, covariance: Covariance) -> Gaussians:
    """The Gaussians of the labelled groups."""
    origin, unit = _origin_and_unit(X)
    sizes = np.bincount(labels)
    means, scatters = [], []
    for cluster in range(len(sizes)):
        rows = lay_out(X.compress(labels == cluster, axis=0), origin, unit, np.float64)[:-1]
        means.append(rows.mean(axis=1))
        rows -= means[-1][:, None]
        scatters.append(np.einsum("ij,ij->i", rows, rows) if covariance == "diagonal" else rows @ rows.T)
    if covariance == "tied":
        covariances = np.sum(scatters, axis=0, keepdims=True) / len(X)
    else:
        covariances = np.array([scatter / size for scatter, size in zip(scatters, sizes, strict=True)])
    return Gaussians(origin, unit, sizes / len(X), np.array(means), _with_ridge(covariances))


def _origin_and_unit(X: Floats) -> tuple[Floats, Floats]:
    """Each column's middle and width, from some of its values.

    The width is the usual step between values times their number, unless the standard deviation is less.
    So neither an outlier nor the empty space between far groups can inflate it.
    """
    values = np.sort(X[:: len(X) // 1000 + 1].T, axis=1)
    steps = np.sort(np.diff(values, axis=1, prepend=values[:, :1]), axis=1)
    n_steps = np.count_nonzero(steps, axis=1)
    usual = steps[np.arange(len(steps)), -1 - n_steps // 2]
    unit = np.minimum(usual * n_steps, values.std(axis=1))
    flat = unit == 0
    unit[flat] = np.ptp(X[:, flat], axis=0)
    return values[:, values.shape[1] // 2], np.where(unit > 0, unit, 1)


def _with_ridge(covariances: Floats) -> Floats:
    """Widen each variance a little, in place, so that a flat cluster keeps a finite density."""
    variances = covariances if covariances.ndim == 2 else np.einsum("kii->ki", covariances)
    variances += RIDGE + 1e-12 * variances
    return covariances
