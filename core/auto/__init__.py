"""The automatic answer: which columns, which method, how many clusters, and whether they are real."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints, Progress, cluster_means, cluster_sizes, no_progress
from ..checks import check_choice, check_matrix, check_n_clusters, count_distinct_rows
from ..distances import runs
from ..metrics.internal import squares_to_centers
from ..result import Clustering, remembers_columns
from .choice import Alternative, AutoClustering, Choice, Family, Reason, Verdict
from .mixtures import MOST_CLUSTERS
from .search import Search
from .segments import segments_with_count
from .separation import judge
from .subspaces import SearchSample, whole_view

__all__ = [
    "Alternative",
    "AutoClustering",
    "Family",
    "Reason",
    "Verdict",
    "auto_cluster",
    "judge",
    "refit_like",
]

SAMPLE_ROWS = 8000
ASSIGNED_AT_ONCE = 100_000


@remembers_columns
def auto_cluster(
    X: ArrayLike,
    n_clusters: int | None = None,
    *,
    family: Literal["any", "kmeans", "mixture", "shapes"] = "any",
    select_columns: bool = True,
    categorical: Flags | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> AutoClustering:
    """Choose the columns, the method and the number of clusters, and judge the result.

    Parameters
    ----------
    X, n_clusters : (rows, columns) of finite numbers, and the number of clusters; None chooses it.
    family : "any", "kmeans", "mixture" (Gaussian) or "shapes" (nearest-neighbour graph clustering).
    select_columns : False clusters on every column. Dropped ones have 0 in `feature_weights`.
    categorical : a flag per column, true for one-hot columns, which are never evidence of separation.
    seed, progress : fixes the sample of up to 8,000 rows and the starts; is called with the share done.

    Returns
    -------
    An `AutoClustering` without noise. Its objective is the sum of squared distances to the cluster means.
    """
    X = check_matrix(X)
    check_choice("family", family, ("any", *get_args(Family)))
    if n_clusters is not None:
        check_n_clusters(X, n_clusters)
    sample = SearchSample(X, SAMPLE_ROWS, categorical, seed)
    search = Search(sample, None if select_columns else sample.varying, seed, _creeping(progress))
    choice, fit = _fit(X, search, n_clusters, family)
    used = choice.view.columns | ~sample.varying
    result = AutoClustering(
        **vars(replace(fit, feature_weights=None if used.all() else used.astype(np.float64))),
        verdict=search.verdict(fit.labels[sample.rows]),
        family=choice.family,
        reason="family_given" if choice.family == family else "count_given" if n_clusters else choice.reason,
        alternatives=tuple(other for other in choice.alternatives if _can_fill(X, other.n_clusters)),
    )
    progress(1.0)
    return result


def refit_like(result: AutoClustering, *, seed: int = 0) -> Callable[[Floats], Clustering]:
    """A fit of other rows with the result's method, count and columns, for `cluster_stability`."""

    def refit(X: Floats) -> Clustering:
        check_n_clusters(X, result.n_clusters)
        sample = SearchSample(X, SAMPLE_ROWS, None, seed)
        columns = np.ones(X.shape[1], bool) if result.feature_weights is None else result.feature_weights > 0
        return _fit(X, Search(sample, columns, seed), result.n_clusters, result.family)[1]

    return refit


def _creeping(progress: Progress) -> Progress:
    """How many stages the search needs is not known ahead, so each report covers a part of what is left."""
    reports = itertools.count(1)
    return lambda _: progress(1 - 0.99 ** next(reports))


def _fit(X: Floats, search: Search, n_clusters: int | None, family: str) -> tuple[Choice, Clustering]:
    """The search's answer, or k-means on all the rows where the sample cannot give that many clusters."""
    count = count_distinct_rows(X, enough=2) if n_clusters is None else n_clusters
    if 1 < count <= MOST_CLUSTERS and _can_fill(search.sample.values, count + 1):
        choice = search.best(family) if n_clusters is None else search.with_count(n_clusters, family)
        labels = _assign(X, choice, search.progress)
        if cluster_sizes(labels, choice.n_clusters).all():
            size = search.sample.size
            return choice, replace(
                _clustering(X, choice, labels), sample_size=size if size < len(X) else None
            )
        count = choice.n_clusters
    choice = segments_with_count(whole_view(X), count, search.seed, search.progress)
    return choice, _clustering(X, choice, _assign(X, choice, search.progress))


def _can_fill(X: Floats, n_clusters: int) -> bool:
    return count_distinct_rows(X, enough=n_clusters) == n_clusters


def _assign(X: Floats, choice: Choice, progress: Progress) -> Ints:
    rule, labels = choice.view.rule(choice.rule), np.empty(len(X), np.intp)
    for rows in runs(len(X), ASSIGNED_AT_ONCE):
        labels[rows] = rule.assign(X[rows])
        progress(min(rows.stop / len(X), 1))
    return labels


def _clustering(X: Floats, choice: Choice, labels: Ints) -> Clustering:
    centers = cluster_means(X, labels, choice.n_clusters)
    return Clustering(
        labels=labels,
        centers=centers,
        objective=float(squares_to_centers(X, labels, centers).sum()),
        n_iter=1,
        converged=True,
        rule=choice.view.rule(choice.rule),
    ).numbered_by_size()
